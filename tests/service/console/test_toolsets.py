import json

from mcp_servers import plain
from operating import head, operating, written


async def test_a_named_toolset_is_created_edited_and_deleted(serve):
    async with operating(serve, "toolsets: [misc]\n") as (bot, page):
        form = (await page("/toolsets/_new")).form("/toolsets")
        assert "at least one" in await form.send(400, name="sums")
        assert "web" in await form.send(400, name="web", tool=["misc__hash"])
        assert "not an id" in await form.send(400, name="a/b", tool=["misc__hash"])
        await form.send(name="sums", description="Costs in ${USD}", tool=["misc__hash"])
        await (await page("/toolsets/sums/edit")).form("/edit").send(tool=["misc__calculate"])
        await (await page("/agents/desk/desk/tools")).form("/bind").send(toolset="sums")

        shown = await page("/toolsets/sums")
        for fact in (
            "Costs in ${USD}",
            "Bound by desk",
            "misc__calculate read",
            '"properties"',
            "Version 2 by local",
        ):
            assert fact in shown.text
        assert "used by desk" in await shown.form("/delete").send(400)
        await (await page("/agents/desk/desk/tools")).form("/unbind", "sums").send()
        await shown.form("/delete").send()
        await page("/toolsets/sums", 404)
        assert written(bot) == "toolsets: [misc]\n"


async def test_one_in_a_file_keeps_its_comments_and_an_edit_by_hand(serve):
    yaml = "catalog:\n  sums:\n    add: never\n    tools:\n      - hash  # for receipts\n      - uuid_v4\n"
    async with operating(serve, yaml) as (bot, page):
        form = (await page("/toolsets/sums/edit")).form("/edit")
        await form.send(tool=["misc__hash", "misc__calculate"])
        assert written(bot) == yaml.replace("uuid_v4", "misc__calculate")
        bot.write("bot.yaml", head() + yaml.replace("uuid_v4", "web_fetch"))
        assert "edited meanwhile" in await form.send(400)


async def test_a_served_toolset_shows_its_state_and_no_secret(serve):
    catalog = {
        "s": {"mcp": plain(env={"API_TOKEN": "literal-token-123456"})},
        "broken": {"mcp": {"command": "no-such-program"}},
    }
    async with operating(serve, f"toolsets: [s, broken]\ncatalog: {json.dumps(catalog)}\n") as (_, page):
        await (await page("/toolsets/s")).form("/start").send()
        shown = await page("/toolsets/s")
        assert ("mcp__s__about read" in shown.text, "literal-token" in shown.html) == (True, False)
        assert "no-such-program" in await (await page("/toolsets/broken")).form("/start").send(400)
        listed = (await page("/toolsets")).text
        assert ("s MCP server running" in listed, "broken MCP server not running" in listed) == (True, True)
        assert "mcp__s__about" in (await page("/toolsets/_new")).form("/toolsets").boxes
        await page("/toolsets/s/edit", 400)
