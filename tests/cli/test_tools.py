import json
from textwrap import dedent

from many_tools import kit


async def test_tools_shows_the_selection_for_a_message(botyard):
    (botyard.root / "kit.py").write_text(dedent(kit()["kit.py"]))
    botyard.write_bot("""
        toolsets: {id: kit, aliases: {forecast: sky}}
        catalog: {kit: {python: kit.py}}
        yard: {search: {embeddings: false}}
    """)
    listed = json.loads((await botyard("tools", "--for", "How is the weather?", "--json")).out)
    aliases = {each["id"]: each["alias"] for each in listed["offered"]}
    assert len(aliases) == 16
    assert (aliases["kit__forecast"], aliases["search__load_tools"]) == ("sky", "")
    assert {each["id"]: each["reason"] for each in listed["withheld"]}["kit__refund"].startswith("deferred")
