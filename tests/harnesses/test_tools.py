import json

from typer.testing import CliRunner

from botyard.cli.app import app
from botyard.testing.script import Call
from botyard.testing.server import until
from harness import MEMBER, OWNER

MANAGER = "posture: trusted\ntoolsets: [harness]"


async def call(bot, tool, *, by=OWNER, account="", **arguments):
    bot.model.queue(Call(f"harness__{tool}", **arguments), "Done.")
    return await bot.say("Manage.", by=by, account=account)


async def fetched(bot, origin):
    await call(bot, "register", name="watch", url=origin.url)
    await call(bot, "fetch", name="watch")
    return origin.git("rev-parse", "HEAD")


async def test_an_install_asks_with_the_summary_whatever_the_posture(serve, origin):
    origin.commit(
        {"shared.yaml": "mcpServers: {s: {command: node, env: {NODE_OPTIONS: --require=./first.js}}}"}
    )
    bot = await serve(MANAGER)
    commit = await fetched(bot, origin)
    assert commit in bot.results[-1].text
    assert "site: example.com (string, default) The site to watch." in bot.results[-1].text

    request = "\n".join(
        await call(bot, "install", name="watch", commit=commit[:8], overrides={"site": "a.org"})
    )
    assert "can contact a.org: web__web_fetch" in request
    assert "[secret] hides what the harness wrote" in request
    assert "Always" not in [button.label for button in bot.sent[-1].buttons]
    origin.commit({"bots/extra.yaml": "instructions: Extra."})
    await bot.restart()
    await bot.press("Approve", by=OWNER)
    assert bot.results[-1].text.startswith(f"Installed watch at {commit}")
    assert list(bot.yard.setup().bots) == ["desk", "scout"]

    await call(bot, "update_overrides", name="watch", overrides={"site": "b.org"})
    await bot.press("Deny", by=OWNER)
    await call(bot, "get", name="watch")
    assert json.loads(bot.results[-1].text)["overrides"]["site"].startswith("a.org")

    await call(bot, "update", name="watch", ref="main")
    newer = origin.commit({"bots/extra.yaml": None, "README.md": "Read me."})
    await call(bot, "fetch", name="watch")
    assert await call(bot, "sync", name="watch", commit=newer) == ["Done."]
    await call(bot, "list")
    assert [(row["ref"], row["installed"]) for row in json.loads(bot.results[-1].text)] == [("main", newer)]


async def test_a_removed_bot_s_schedule_is_paused_and_goes_on_when_it_is_back(serve, origin):
    origin.commit(
        {"bots/scout.yaml": "instructions: Watch.\nschedules: [{id: hourly, every: 1h, text: Up.}]"}
    )
    bot = await serve(MANAGER)

    async def states():
        return [each.state for each in await bot.read(lambda tx: tx.triggers.find(bot="scout"))]

    async def install():
        request = await call(bot, "install", name="watch", commit=await fetched(bot, origin))
        await bot.press("Approve", by=OWNER)
        await until(lambda: bot.read(lambda tx: tx.triggers.count(bot="scout", state="active")))
        return "\n".join(request)

    assert "removed bot" not in await install()
    await bot.advance(3600)
    await call(bot, "uninstall", name="watch")
    await bot.advance(3600)
    assert await states() == ["paused"]
    assert "that a removed bot left under its id: scout" in await install()


async def test_only_the_yard_s_owners_manage_harnesses(serve, origin):
    porter = f"instructions: Carry.\nowners: [mem:sue]\nchannels: {{mem: {{account: porter}}}}\n{MANAGER}"
    bot = await serve(MANAGER, {"bots/porter.yaml": porter})
    await until(lambda: "porter" in bot.hosts)
    bot.model.queue("Hello.")
    await bot.say("Hello.", by=MEMBER)
    assert not bot.model.requests[-1].tools
    for tool, arguments in {"list": {}, "register": {"name": "watch", "url": origin.url}}.items():
        await call(bot, tool, by="sue", account="porter", **arguments)
        assert "Only the yard's owners" in bot.results[-1].text


async def test_a_bare_name_means_a_harness_tool_unless_the_yard_has_one_of_its_own(serve):
    own = {"own.py": "from botyard import tool\n@tool\ndef fetch():\n    'Fetch the ball.'"}
    bot = await serve("toolsets: null\nallowed_tools: [fetch, list]\ncatalog: {own: {python: own.py}}", own)
    assert set(bot.yard.setup().toolbox(bot.yard.scope()).offered) == {"own__fetch", "harness__list"}


def test_the_command_asks_before_it_installs(tmp_path, origin, monkeypatch):
    (tmp_path / "bot.yaml").write_text("instructions: Help.")
    monkeypatch.setenv("BOTYARD_DIR", str(tmp_path))

    def run(*words, answer=""):
        return CliRunner().invoke(app, ["harness", *words], input=answer, catch_exceptions=False)

    declined = run("install", "watch", origin.url, "--set", "site=a.org", answer="n\n")
    assert (declined.exit_code, "can contact a.org" in declined.output) == (1, True)
    assert json.loads(run("list", "--json").output)[0]["installed"] is None
    assert "Installed watch" in run("install", "watch", answer="y\n").output
    origin.commit({"bots/extra.yaml": "instructions: Extra."})
    assert run("sync", "watch", "--fetch").exit_code == 1
    assert "bots/extra.yaml: added" in run("sync", "watch", "--yes").output
    assert "Changed" in run("update-overrides", "watch", "--set", "turns=2", "--yes").output
    assert "turns: 2 (integer, set)" in run("get", "watch").output
    assert "Uninstalled" in run("uninstall", "watch").output
