from base64 import b64encode

import pytest
from aiohttp import web

from botyard.common.errors import BotyardError
from botyard.common.git import git
from botyard.common.words import LOCAL
from botyard.resources import Resources, Target
from botyard.resources.harnesses import unpacking
from botyard.testing.scenarios import load_scenarios, run_scenario
from botyard.testing.server import LoopbackServer

TOOLS = """\
from pathlib import Path
from botyard import tool
from wording import WORD

Path({marker!r}).touch()

@tool(permission="read")
def greet():
    "Greet."
    return WORD
"""
SHARED = """\
agents:
  greeter: {instructions: Greet., toolsets: [manners], allowed_tools: [greet]}
graphs:
  hello: {nodes: {say: Say hello.}}
skills: [skills]
catalog:
  manners: {python: tools/manners.py}
"""
SKILL = "---\nname: bow\ndescription: How to bow.\n---\nLow.\n"
TEMPLATE = "instructions: X.\nworkspaces:\n  templates:\n    t: "
PROVIDER = TEMPLATE.replace("templates", "providers")
SLOW_PATTERN = "overrides: {properties: {a: {pattern: '^(a+)+$', default: " + "a" * 60 + "b}}}"


def parts(marker):
    tools = {"tools/manners.py": TOOLS.format(marker=str(marker)), "tools/wording.py": "WORD = 'hello'"}
    return {"shared.yaml": SHARED, "skills/bow/SKILL.md": SKILL, **tools}


async def test_the_commit_that_was_shown_is_installed_although_the_branch_moves(bench):
    shown = await bench.publish({})
    proposal = await bench.harnesses.install("watch", shown, {})
    bench.origin.commit({"bots/extra.yaml": "instructions: Extra."})
    await bench.harnesses.apply(proposal)
    assert list(bench.bots) == ["desk", "scout"]
    assert (await bench.harnesses.get("watch"))["installed"] == shown


async def test_a_fetch_after_the_showing_stops_the_install(bench):
    shown = await bench.publish({})
    proposal = await bench.harnesses.install("watch", shown, {})
    await bench.publish({"bots/extra.yaml": "instructions: Extra."})
    with pytest.raises(BotyardError, match="fetched meanwhile"):
        await bench.harnesses.apply(proposal)
    with pytest.raises(BotyardError, match="not that one"):
        await bench.harnesses.install("watch", shown, {})
    assert list(bench.bots) == ["desk"]


async def test_the_summary_says_what_it_reaches_and_runs_none_of_it(bench):
    marker = bench.root / "ran"
    wide = f"""
        instructions: Know ${{PRIVATE}}.
        posture: trusted
        owners: [telegram:7]
        model: {{name: "openai:gpt-5", base_url: "https://models.example/v1"}}
        channels: {{telegram: {{token: "${{WIDE_TOKEN:-}}", allow: ["*"]}}}}
        schedules: [{{id: nightly, cron: "0 3 * * *", prompt: Look., permissions: {{write: allow}}}}]
        toolsets: [toucher, {{id: files, folder: data}}]
        mcpServers: {{toucher: {{command: touch, args: ["{marker}"], env: {{MODE: not-hidden}}}}}}
    """
    commit = await bench.publish({**parts(marker), "bots/wide.yaml": wide, "data/a.txt": "a"})
    summary = (await bench.harnesses.install("watch", commit, {"site": "a.org"})).summary
    for line in (
        commit,
        "trusted code, and can do anything: tools/manners.py",
        f"MCP servers that run on this machine: touch {marker}",
        "PRIVATE: in instructions",
        "WIDE_TOKEN: in channels.telegram.token",
        "sent to https://models.example/v1",
        "channels.telegram.allow: *",
        "owners: telegram:7",
        "catalog.toucher.mcp.env.MODE: not-hidden",
        "Posture: trusted",
        "schedules.nightly.cron: 0 3 * * *",
        "schedules.nightly.permissions.write: allow",
        "can contact a.org: web__web_fetch",
        "can read the folder harnesses/watch/data",
        "as toucher runs with no sandbox",
        "can contact the agents greeter",
    ):
        assert line in summary
    assert "kept-private" not in summary
    assert not marker.exists()
    assert summary == (await bench.harnesses.install("watch", commit, {"site": "a.org"})).summary


async def test_shared_parts_join_a_bot_and_their_python_follows_a_sync(bench):
    bench.write("bots/porter.yaml", "instructions: Carry.")
    bench.write("skills/own/SKILL.md", SKILL.replace("bow", "own"))
    await bench.install(parts(bench.root / "ran"), into="porter")

    def greeting():
        (greet,) = bench.files.load().catalog["manners"]
        return greet()

    assert (list(bench.bots["porter"].agents), bench.bots["desk"].agents) == (["greeter"], {})
    assert set(bench.files.load().catalog.skills["porter"]) == {"own", "bow"}
    assert (greeting(), list(bench.bots["porter"].graphs)) == ("hello", ["hello"])
    newer = parts(bench.root / "ran")["tools/manners.py"].replace("WORD", "PHRASE")
    await bench.sync({"tools/manners.py": newer, "tools/wording.py": "PHRASE = 'good day'"})
    assert greeting() == "good day"


async def test_its_modules_and_the_yard_s_may_share_a_name(bench):
    tools = """
        import json, manners.deep
        from botyard import tool
        @tool
        def {name}():
            "Say."
            from shared_words import WORD
            return json.dumps([WORD, manners.deep.WORD])
    """

    def files(name):
        modules = {"shared_words.py": f"WORD = {name!r}", "manners/deep.py": "from shared_words import WORD"}
        return {f"{name}.py": tools.format(name=name), **modules}

    bench.write("bot.yaml", "id: desk\ninstructions: Help.\ncatalog: {ours: {python: ours.py}}")
    for name, text in files("ours").items():
        bench.write(name, text)
    await bench.install({"shared.yaml": "catalog: {theirs: {python: theirs.py}}", **files("theirs")})
    for name in ("theirs", "ours"):
        (say,) = bench.files.load().catalog[name]
        assert say() == f'["{name}", "{name}"]'


async def test_its_python_cannot_take_a_name_that_the_yard_uses_for_a_built_in_tool(bench):
    bench.write("bot.yaml", "id: desk\ninstructions: Help.\npermissions: {memory: deny}")
    tools = "from botyard import tool\n@tool\ndef memory():\n    'Free memory.'"
    with pytest.raises(BotyardError, match=r"a tool 'memory', by which bot\.yaml means a built-in one"):
        await bench.install({"shared.yaml": "catalog: {t: {python: t.py}}", "t.py": tools})
    bench.write("bot.yaml", "id: desk\ninstructions: Help.\npermissions: {memory__memory: deny}")
    assert "Installed" in await bench.install()


async def test_a_mistake_is_reported_in_the_file_that_has_it(bench):
    await bench.install(parts(bench.root / "ran"))
    bench.edit("shared.yaml", "[manners]", "[maners]")
    bench.edit("bots/scout.yaml", "UTC", "Mars")
    bench.write(
        "harnesses/watch/harness.lock", f"{(bench.folder / 'harness.lock').read_text()}overrides:\n  turns: 0"
    )
    places = {(each.file, each.line) for each in bench.files.load().errors}
    assert places >= {
        ("harnesses/watch/shared.yaml", 2),
        ("harnesses/watch/bots/scout.yaml", 3),
        ("harnesses/watch/harness.lock", 5),
    }
    assert all(file.startswith("harnesses/watch/") for file, _ in places)
    await bench.harnesses.uninstall("watch", discard_edits=True)
    assert list(bench.bots) == ["desk"]


async def test_resources_are_edited_in_the_harness_s_files(bench):
    await bench.install(parts(bench.root / "ran"))
    resources = Resources(bench.files)
    for target in (Target(LOCAL, "desk", "agent", "greeter"), Target(LOCAL, "desk", "bot", "scout")):
        await bench.store.write(
            lambda tx, target=target: resources.update(tx, target, {"description": "Mine."})
        )
    assert bench.bots["desk"].agents["greeter"].description == bench.bots["scout"].description == "Mine."
    assert (await bench.harnesses.get("watch"))["edits"] == {
        "bots/scout.yaml": "edited",
        "shared.yaml": "edited",
    }


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"bots/x.yaml": "instructions: X.\nyard: {drain: 1s}"}, "x.yaml:2: yard: a harness cannot"),
        ({"shared.yaml": "owners: [telegram:7]"}, "shared.yaml:1: owners: shared.yaml holds only"),
        ({"bot.yaml": "instructions: X."}, "has no default bot"),
        ({"bots/desk.yaml": "instructions: X."}, "already the id of bot.yaml"),
        ({"bots/stored.yaml": "instructions: X."}, "stored is in the database already"),
        ({"bots/x.yaml": "instructions: X.\nrenamed_from: old"}, "cannot take over"),
        ({"shared.yaml": "catalog: {clock: {tools: [hash]}}"}, "has 'clock' already"),
        ({"bots/x.yaml": "instructions: X.\ncatalog: {clock: {tools: [hash]}}"}, "has this toolset too"),
        ({"shared.yaml": "catalog: {kept: {tools: [hash]}}"}, "kept is in the database already"),
        ({"shared.yaml": "catalog: {web: {tools: [hash]}}"}, "is reserved"),
        ({"shared.yaml": "catalog: {t: {python: ../../t.py}}"}, "leaves the harness"),
        ({"bots/x.yaml": "instructions: X.\nknowledge: {k: '${NOPE:-/srv}'}"}, "leaves the harness"),
        ({"bots/x.yaml": "instructions: X.\ntoolsets: [{id: files, folder: ~/x}]"}, "leaves the harness"),
        (
            {"shared.yaml": "catalog: {t: {python: t.py}}", "t.py": "1 / 0"},
            "shared.yaml:1.*ZeroDivisionError",
        ),
        ({"bots/x.yaml": "instructions: ${overrides.sight}"}, "Did you mean 'site'"),
        ({"harness.yaml": "overrides: {properties: {a: {type: text}}}"}, "harness.yaml:1.*not a JSON Schema"),
        ({"harness.yaml": "overrides: {properties: {a: {$ref: 'other.json'}}}"}, "ref' is not supported"),
        ({"harness.yaml": "overrides: {properties: {a: {pattern: '(?=a)'}}}"}, "no look-around"),
        ({"harness.yaml": SLOW_PATTERN}, "does not match"),
        ({"bots/x.yaml": f"{TEMPLATE}{{git: ../private}}"}, "is a folder outside the harness"),
        ({"bots/x.yaml": f"{TEMPLATE}{{git: 'file:///srv/private'}}"}, "is a folder outside the harness"),
        ({"bots/x.yaml": f"{PROVIDER}{{folder: work}}"}, "cannot be kept in a harness"),
        ({"bots/x.yaml": f"{PROVIDER}{{programs: ../bin/node}}"}, "leaves the harness"),
    ],
)
async def test_what_a_harness_cannot_do_is_refused_and_changes_nothing(bench, files, why):
    bench.write("bot.yaml", "id: desk\ninstructions: Help.\ncatalog: {clock: {tools: [get_datetime]}}")
    resources = Resources(bench.files)

    def store(tx):
        resources.create(tx, Target(LOCAL, "desk", "bot", "stored"), {"instructions": "Stay."})
        resources.create(tx, Target(LOCAL, "desk", "toolset", "kept"), {"tools": ["uuid_v4"]})

    await bench.store.write(store)
    with pytest.raises(BotyardError, match=why):
        await bench.install(files)
    assert list(bench.contents()) == [bench.folder / "harness.lock"]
    assert list(bench.bots) == ["desk", "stored"]


async def test_what_is_no_harness_is_refused_at_the_fetch(bench, monkeypatch):
    async def refused(why, files):
        with pytest.raises(BotyardError, match=why):
            await bench.publish(files)

    (bench.origin.folder / "link").symlink_to("harness.yaml")
    await refused("'link' is a symbolic link", {})
    await refused("the yard uses", {"link": None, "harness.lock": "url: x"})
    await refused("only in case", {"harness.lock": None, "Bots": "x"})
    monkeypatch.setattr(unpacking, "MOST_MEGABYTES", 0.001)
    await refused("over the limit", {"Bots": None, "big": "x" * 2000})
    await refused("has no harness.yaml", {"harness.yaml": None})
    (bench.origin.folder / "inner").mkdir()
    bench.origin.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    await refused("'inner' is a submodule", {})
    monkeypatch.setattr(unpacking, "MOST_DOWNLOADED_MEGABYTES", 0.0001)
    await refused("The download is over the limit", {})


async def test_a_secret_in_a_url_is_refused_and_a_reference_is_not(bench):
    with pytest.raises(BotyardError, match="has a secret in it") as refusal:
        await bench.harnesses.register("watch", "https://me:hunter22@git.invalid/a")
    assert "hunter22" not in str(refusal.value)
    await bench.harnesses.register("watch", "https://me:${GIT_TOKEN}@git.invalid/a")
    with pytest.raises(BotyardError, match="needs GIT_TOKEN"):
        await bench.harnesses.fetch("watch")


async def test_a_private_repository_is_fetched_with_the_variable_in_its_url(bench):
    async def git_server(request):
        if request.headers.get("Authorization") != f"Basic {b64encode(b'me:kept-private').decode()}":
            return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})
        listing = request.method == "GET"
        words = ["upload-pack", "--stateless-rpc", *(["--advertise-refs"] if listing else []), "."]
        body = await git(*words, cwd=bench.origin.folder, stdin=await request.read())
        return web.Response(
            body=b"001e# service=git-upload-pack\n0000" + body if listing else body,
            content_type=f"application/x-git-upload-pack-{'advertisement' if listing else 'result'}",
        )

    server = LoopbackServer()
    server.app.router.add_route("*", "/{path:.*}", git_server)
    async with server:
        await bench.harnesses.register("watch", server.url)
        with pytest.raises(BotyardError, match="could not be fetched"):
            await bench.harnesses.fetch("watch")
        await bench.harnesses.register("watch", server.url.replace("//", "//me:${PRIVATE}@"))
        proposal = await bench.harnesses.install("watch", await bench.harnesses.fetch("watch"), {})
    assert "Installed" in await bench.harnesses.apply(proposal)
    assert not [
        path for path in bench.root.rglob("*") if path.is_file() and b"kept-private" in path.read_bytes()
    ]
    with pytest.raises(BotyardError, match="installed from another URL"):
        await bench.harnesses.register("watch", bench.origin.url)


async def test_overrides_are_checked_and_stay_data(bench):
    people = "instructions: X.\nowners: [local, '${overrides.people}']\ndescription: $${overrides.site}"
    await bench.install({"bots/x.yaml": people})
    assert (bench.bots["scout"].limits.model_requests, bench.bots["x"].owners) == (5, ["local"])

    async def change(**overrides):
        await bench.harnesses.apply(await bench.harnesses.update_overrides("watch", overrides))

    for overrides, why in [
        ({"turns": "many"}, "'many' is not of type 'integer'"),
        ({"turns": 0}, "less than the minimum of 1"),
        ({"turn": 1}, "Did you mean 'turns'"),
        ({"site": {"a": 1}}, "must be text"),
    ]:
        with pytest.raises(BotyardError, match=why):
            await change(**overrides)
    await change(turns="7", people="telegram:007, telegram:${PRIVATE}")
    assert bench.bots["scout"].limits.model_requests == 7
    assert bench.bots["x"].owners == ["local", "telegram:007", "telegram:${PRIVATE}"]
    bench.edit("bots/scout.yaml", ', hosts: ["${overrides.site}"]', "")
    await change(site="${PRIVATE}\nposture: trusted", turns=None)
    scout = bench.bots["scout"]
    assert (scout.instructions, scout.posture) == ("Watch ${PRIVATE}\nposture: trusted.", "guarded")
    assert (scout.limits.model_requests, bench.bots["x"].description) == (5, "${overrides.site}")


async def test_only_an_override_that_was_set_here_names_a_folder_outside(bench):
    manifest = "overrides: {properties: {notes: {type: string, default: ../notes}}}"
    files = {
        "harness.yaml": manifest,
        "bots/scout.yaml": "instructions: X.\nknowledge: {k: '${overrides.notes}'}",
    }
    with pytest.raises(BotyardError, match="leaves the harness"):
        await bench.install(files)
    await bench.install(notes="../mine")
    assert bench.bots["scout"].knowledge["k"].folder == "../mine"


async def test_a_server_s_script_is_found_in_the_harness(bench):
    await bench.install({"shared.yaml": "mcpServers: {s: {command: node, args: [s.js, a.b]}}", "s.js": ""})
    assert bench.bots["desk"].catalog["s"].mcp.args == [str(bench.folder / "s.js"), "a.b"]


async def test_botyard_test_finds_its_scenarios(bench):
    scenario = """
        scenarios:
          - name: It answers
            steps:
              - member: Is it up?
              - model: It is.
              - bot: It is.
    """
    await bench.install({"bots/scout.test.yaml": scenario})
    (found,) = load_scenarios(bench.root)
    result = await run_scenario(found)
    assert result.passed, result.report()
