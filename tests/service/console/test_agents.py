"""The agents' pages, and that an edit there grants and takes only what was asked."""

import json

import pytest

from botyard.common.words import LOCAL, Surface
from botyard.policy.binding import CORE_PRESET
from botyard.resources import Target
from botyard.store.records import ANYONE, Grant
from mcp_servers import plain
from operating import head, operating, written

TOOLS = "/agents/desk/desk/tools"


def toolbox(bot, agent=None, surface=Surface.CHAT):
    return bot.yard.setup().toolbox(bot.yard.scope(None, agent, surface))


def offered(bot, *where):
    return set(toolbox(bot, *where).offered)


async def create(bot, kind, name, **fields):
    target = Target(LOCAL, "desk", kind, name)
    await bot.yard.store.write(lambda tx: bot.yard.facilities.resources.create(tx, target, fields))


async def test_an_agent_is_shown_with_what_it_inherits_and_why_tools_are_withheld(serve):
    yaml = """\
        posture: trusted
        permissions: {web_fetch: deny}
        agents:
          billing: {instructions: <b>Refund</b>., toolsets: [web, workspace_ext]}
    """
    async with operating(serve, yaml) as (_, page):
        assert "/agents/desk/billing" in (await page("/agents")).html
        profile = (await page("/agents/desk/billing")).text
        for fact in ("<b>Refund</b>.", "Posture trusted", "web_fetch deny", "bot.yaml:10"):
            assert fact in profile
        _, chat, session = (await page("/agents/desk/billing/tools")).text.split("In a ")
        assert "denied by the posture or permissions web__web_fetch" in chat
        assert "workspace_ext__sleep" in chat.partition("suppressed on a chat")[2]
        assert "workspace_ext__sleep" in session.partition("Withheld")[0]
        assert "denied to guests" in (await page("/agents/desk/billing/tools?role=guest")).text
        assert "Did you mean" in (await page("/agents/desk/biling", 404)).text


async def test_ticks_keep_comments_and_other_settings_and_none_is_not_all(serve):
    yaml = """\
toolsets:
  - misc  # sums
  - id: web
    search: {provider: brave, api_key: literal-key-123456}  # paid for
    tools: [web_search, web__web_fetch]
"""
    async with operating(serve, yaml) as (bot, page):
        drawn = await page(TOOLS)
        assert "literal-key" not in drawn.html
        assert "at least one" in await drawn.form("/choose", "web").send(400, tool=[])
        assert written(bot) == yaml
        await drawn.form("/choose", "web").send(tool=["web__web_fetch", "web__http_request"])
        assert written(bot) == yaml.replace("web_search, web__web_fetch", "web__web_fetch, http_request")
        await drawn.form("/choose", "misc").send(tool=["misc__hash"])
        assert offered(bot) == {"misc__hash", "web__web_fetch", "web__http_request"}
        assert "# sums" in written(bot)
        await (await page(TOOLS)).form("/choose-all", "misc").send()
        assert ("misc__calculate" in offered(bot), "# sums" in written(bot)) == (True, True)


async def test_binding_every_tool_keeps_the_comment_on_the_binding(serve):
    async with operating(serve, "toolsets:\n  - id: web  # for links\n    tools: [web_fetch]\n") as (
        bot,
        page,
    ):
        await (await page(TOOLS)).form("/choose-all").send()
        assert written(bot) == "toolsets:\n  - id: web  # for links\n"


@pytest.mark.parametrize("agent", ["desk", "aide"])
async def test_a_first_change_keeps_the_core_preset(serve, agent):
    async with operating(serve, "agents: {aide: {instructions: Aid.}}\n") as (bot, page):
        before, url = offered(bot, agent), f"/agents/desk/{agent}/tools"
        assert len(before & set(CORE_PRESET)) > 5
        await (await page(url)).form("/bind").send(toolset="files")
        assert {each for each in offered(bot, agent) if not each.startswith("files__")} == before
        assert "files__read_file" in offered(bot, agent)

        bot.write("bot.yaml", head() + "agents: {aide: {instructions: Aid.}}\n")
        await (await page(url)).form("/choose", "web").send(tool=["web__web_fetch"])
        assert offered(bot, agent) == before - {"web__web_search"}


async def test_a_first_change_keeps_the_allowed_tools_and_a_sessions_workspace(serve):
    async with operating(serve, "allowed_tools: [hash, web_fetch, workspace__read]\n") as (bot, page):
        before = offered(bot, None, Surface.SESSION)
        await (await page(TOOLS)).form("/unbind", "web").send()
        assert offered(bot, None, Surface.SESSION) == before - {"web__web_fetch"}


@pytest.mark.parametrize("toolsets", ["misc", "[misc]", "\n  - misc"])
async def test_unbinding_the_last_toolset_leaves_none(serve, toolsets):
    async with operating(serve, f"toolsets: {toolsets}\n") as (bot, page):
        await (await page(TOOLS)).form("/unbind").send()
        assert offered(bot) == set()
        await (await page(TOOLS)).form("/bind").send(toolset="web")
        assert "web__web_fetch" in offered(bot)


async def test_one_tool_is_taken_from_all_and_an_overlapping_toolset_keeps_its_hosts(serve):
    yaml = "toolsets: all\ncatalog: {research: {tools: [web_fetch]}}\n"
    async with operating(serve, yaml) as (bot, page):
        before, drawn = offered(bot), await page(TOOLS)
        assert "already" in await drawn.form("/bind").send(400, toolset="web")
        form = drawn.form("/choose")
        await form.send()
        assert written(bot) == yaml
        await form.send(tool=[each for each in form.fields["tool"] if each != "misc__hash"])
        assert offered(bot) == before - {"misc__hash"}

        bot.write("bot.yaml", head() + yaml.replace("all", "{id: all, hosts: [a.example]}"))
        await (await page(TOOLS)).form("/bind").send(toolset="research")
        assert toolbox(bot).offered["web__web_fetch"].binding.hosts == ["a.example"]
        assert "also come through research" in (await page(TOOLS)).text


async def test_an_edit_by_hand_is_never_overwritten(serve):
    async with operating(serve, "toolsets: [misc, web]\n") as (bot, page):
        drawn, by_hand = await page(TOOLS), "toolsets: [files, {id: web, tools: [web_fetch]}, misc]\n"
        bot.write("bot.yaml", head() + by_hand)
        assert "edited meanwhile" in await drawn.form("/choose", "web").send(400, tool=["web__http_request"])
        await drawn.form("/unbind", "misc").send()
        assert written(bot) == by_hand.replace(", misc", "")

        await page(TOOLS)
        bot.write("bot.yaml", head() + "toolsets: [fils]\n")
        assert "unknown toolset 'fils'" in (await page(TOOLS)).text
        assert "unknown toolset 'fils'" in await drawn.form("/bind").send(400, toolset="misc")


async def test_an_edit_that_would_break_the_yard_is_refused_in_the_loaders_words(serve):
    yaml = "toolsets: [&shared {id: web}]\nagents: {aide: {instructions: Aid., toolsets: [*shared]}}\n"
    async with operating(serve, yaml) as (bot, page):
        assert "anchor" in await (await page(TOOLS)).form("/choose").send(400, tool=["web__web_fetch"])
        yaml = "toolsets: [{id: web, aliases: {web_fetch: grab}}]\npermissions: {grab: deny}\n"
        bot.write("bot.yaml", head() + yaml)
        assert "no tool 'grab'" in await (await page(TOOLS)).form("/unbind").send(400)
        assert written(bot) == yaml


async def test_what_lives_in_the_database_is_changed_there(serve):
    async with operating(serve, "toolsets: []\n") as (bot, page):
        await create(bot, "agent", "aide", instructions="Aid.")
        await create(bot, "binding", "misc")
        aide = await page("/agents/desk/aide/tools")
        assert "Saved in the database" in aide.text
        await aide.form("/bind").send(toolset="misc")
        await (await page(TOOLS)).form("/choose").send(tool=["misc__hash"])
        assert (offered(bot), "misc__calculate" in offered(bot, "aide")) == ({"misc__hash"}, True)
        assert written(bot) == "toolsets: []\n"

        bot.write("bot.yaml", head())
        await (await page(TOOLS)).form("/unbind").send()
        assert offered(bot) == set()


async def test_the_second_of_two_bindings_of_a_toolset_is_changed_alone(serve):
    async with operating(serve, "toolsets: [{id: web, tools: [web_search]}, web]\n") as (bot, page):
        await (await page(TOOLS)).form("/choose", "web-1").send(tool=["web__web_fetch"])
        assert offered(bot) == {"web__web_search", "web__web_fetch"}


async def test_a_servers_ticks_are_kept_until_it_has_started(serve):
    yaml = (
        f"toolsets: [{{id: s, tools: [about, read, gone]}}]\ncatalog: {json.dumps({'s': {'mcp': plain()}})}\n"
    )
    async with operating(serve, yaml) as (bot, page):
        drawn = await page(TOOLS)
        assert ("not started" in drawn.text, drawn.form("/choose").boxes) == (True, ["about", "read", "gone"])
        await drawn.form("/choose").send(tool=["about", "gone"])
        await drawn.form("/start").send()
        form = (await page(TOOLS)).form("/choose")
        await form.send(tool=[*form.fields["tool"], "mcp__s__write"])
        assert "tools: [about, gone, write]" in written(bot)
        assert offered(bot) == {"mcp__s__about", "mcp__s__write"}


async def test_revoking_a_host_or_a_folder_never_widens_a_binding(serve):
    yaml = f"""\
        toolsets:
          - {{id: web, hosts: [a.example, b.example]}}
          - {{id: files, folder: notes, access: edit_with_undo}}
          - {{id: s, folder: notes}}
        catalog: {json.dumps({"s": {"mcp": plain()}})}
    """
    async with operating(serve, yaml, {"notes/a.txt": "A"}) as (bot, page):
        for host, left in (("a.example", ["b.example"]), ("b.example", [])):
            await (await page(TOOLS)).form("/revoke-host", host=host).send()
            assert toolbox(bot).offered["web__web_fetch"].binding.hosts == left
        for _ in range(2):
            await (await page(TOOLS)).form("/revoke-folder").send()
        (mount,) = toolbox(bot).mounts
        assert ("notes" in written(bot), mount.grants.confines) == (False, True)


async def test_only_the_grants_that_an_agent_holds_are_listed_and_each_can_be_revoked(serve):
    async with operating(serve, "toolsets: [web]\n") as (bot, page):
        held = [("mem:mia", "web__http_request"), (ANYONE, "web__web_fetch"), ("mem:mia", "bot__browser")]

        def grant(tx):
            for at, (who, tool) in enumerate(held):
                given = {"host": "a.example", "granted_by": LOCAL, "created_at": tx.now}
                tx.grants.add(Grant(id=f"g{at}", bot="desk", principal=who, tool=tool, **given))

        await bot.yard.store.write(grant)
        for form in (await page(TOOLS)).forms:
            if form.action.endswith("/revoke-grant"):
                assert "asks again" in await form.send()
        assert [each.tool for each in await bot.read(lambda tx: tx.grants.find())] == ["bot__browser"]
