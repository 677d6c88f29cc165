"""What a bot says that it can reach."""

from secrets import token_hex

from botyard.policy.binding import Binder
from botyard.policy.reach import Reach, reach_of
from harness import OWNER, STRANGER, WHOAMI

BOT = """
toolsets:
  - {id: system, tools: [call_tool]}
  - {id: web, tools: [web_fetch, http_request], hosts: [docs.example.com], ask_first: true}
  - {id: files, tools: [read_file], folder: notes}
discover: [kit]
permissions: {http_request.delete: deny}
catalog: {kit: {python: kit.py}}
channels: {mem: {allow: '*'}}
"""
EXPECTED = """\
**desk**

It can read:
- what is on `docs.example.com` (each host must first be allowed): `web__web_fetch`, `web__http_request`
- the folder `notes` (read only): `files__read_file`

It can change:
- what is on `docs.example.com` (each host must first be allowed): `web__http_request` (asks first)
- anything, as `kit.py` is trusted code: `kit__poke` (through call_tool, asks first)

It can contact:
- `docs.example.com` (each host must first be allowed): `web__web_fetch`, `web__http_request`"""


async def test_reach_names_each_thing_with_its_tool_and_is_closed_to_guests(serve):
    bot = await serve(BOT, {"kit.py": WHOAMI, "notes/a.md": "A"})
    assert await bot.say("/reach", by=OWNER) == [EXPECTED]
    assert await bot.say("/reach", by=STRANGER) == ["Guests cannot use /reach."]


async def test_every_built_in_tool_that_changes_things_or_looks_outside_is_described(serve):
    bot = await serve(
        f"toolsets: all\nyard: {{http: {{port: 0}}}}\nmachines: {{laptop: {{token: {token_hex()}}}}}"
        "\ncontacts: scout",
        {"bots/scout.yaml": "instructions: scout"},
    )
    scope, catalog = bot.yard.scope(), bot.yard.setup().catalog
    silent = {
        each.tool.id
        for each in Binder("desk", scope.agent, catalog).bound()
        if (each.tool.outside_content or set(each.tool.classes().values()) != {"read"})
        and reach_of(each, scope, catalog) == Reach()
    }
    assert silent == {"search__request_tool"}  # What it can add is listed tool by tool.
