"""Mistakes that only the whole yard can see."""

import pytest

from botyard import BotyardError, Yard
from botyard.testing.script import ScriptedModel
from botyard.yard.files import Files

TOOL = 'from botyard import tool\n\n@tool\ndef {}():\n    """Does it."""\n'


def problems(root, yaml, **python_files):
    (root / "bot.yaml").write_text(f"instructions: Help.\n{yaml}")
    for name, source in python_files.items():
        (root / f"{name}.py").write_text(source)
    return [str(problem) for problem in Files(root, {}).load().problems]


@pytest.mark.parametrize(
    ("yaml", "expected"),
    [
        ("toolsets: sytem", "unknown toolset 'sytem'. Did you mean 'system'?"),
        ("toolsets: {id: misc, tools: [hsah]}", "There is no tool 'hsah'. Did you mean 'hash'?"),
        ("allowed_tools: [ask_usr]", "Did you mean 'ask_user'?"),
        ("permissions: {calculat: deny}", "Did you mean 'calculate'?"),
        ("permissions: {hash.go: deny}", "hash has no action 'go'"),
        ("model: antropic:claude", "Did you mean 'anthropic'?"),
        ("model: openai-compatible:m", "needs a base_url"),
        ("model: anthropic:claude", "warning: model: "),
        ("catalog: {kit: {tools: [hsah]}}", "Did you mean 'hash'?"),
        ("catalog: {kit: {python: none.py}}", "there is no file none.py"),
        ("yard: {database: 'mysql://x'}", "must be a SQLite file"),
        ("approvals: {in: 'slack:C1'}", "no slack channel"),
        ("contacts: nobdy\ntoolsets: bot", "unknown bot or group 'nobdy'"),
        ("schedules: {id: a, text: Hi, every: 5s}", "more often than limits.min_interval"),
        ("schedules: {id: a, text: Hi, cron: '0 25 * * *'}", "bad hour"),
        ("schedules: {id: a, prompt: Hi, every: 1h, agent: nobody}", "unknown agent 'nobody'"),
        ("schedules: {id: a, every: 1h}", "exactly one of 'prompt' and 'text'"),
        ("toolsets: {id: misc, hosts: example.com}", "warning: toolsets.hosts: this has no effect"),
        ("discover: misc", "warning: discover: this has no effect"),
        ("guests: {commands: tool}", "warning: guests: this has no effect"),
        ("agents: {a: {instructions: A, toolsets: misc, allowed_tools: sleep}}", "has 'sleep'"),
    ],
)
def test_one_mistake_is_one_problem_on_its_line(tmp_path, yaml, expected):
    (problem,) = problems(tmp_path, yaml)
    assert problem.startswith("bot.yaml:2: ")
    assert expected in problem


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1\nimport nowhere", "kit.py, line 2: ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("x = 1", "kit.py has no tools"),
        ("from botyard import tool\n@tool\ndef bare(): pass", "needs a docstring"),
        (TOOL.format("a" * 62), "at most 64"),
        (TOOL.format("go").replace("@tool", "@tool(permission='raed')"), "Did you mean 'read'?"),
    ],
)
def test_a_python_toolset_that_cannot_load_is_reported_once(tmp_path, source, expected):
    yaml = "catalog: {kit: {python: kit.py}}\ntoolsets: kit\nallowed_tools: go"
    (problem,) = problems(tmp_path, yaml, kit=source)
    assert expected in problem


def test_an_ambiguous_bare_name_is_refused(tmp_path):
    (problem,) = problems(
        tmp_path, "catalog: {kit: {python: kit.py}}\nallowed_tools: hash", kit=TOOL.format("hash")
    )
    assert "could mean misc__hash or kit__hash" in problem


def test_two_bots_cannot_share_an_account(tmp_path):
    channels = "channels: {telegram: {token: '1:abc'}}"
    (tmp_path / "bots").mkdir()
    (tmp_path / "bots/twin.yaml").write_text(f"instructions: Twin.\n{channels}")
    (problem,) = problems(tmp_path, channels)
    assert problem.startswith("bots/twin.yaml:2: channels.telegram: bot.yaml uses the same account")


async def test_a_program_can_ask_a_yard(tmp_path):
    (tmp_path / "bot.yaml").write_text("instructions: Help.")
    async with Yard(tmp_path, environ={}, models=ScriptedModel(lambda seen: "Hello")) as yard:
        assert await yard.ask("hi") == "Hello"


async def test_a_failure_to_take_up_the_turns_is_raised_to_whoever_asks(tmp_path):
    async def ask_as(yaml):
        (tmp_path / "bot.yaml").write_text(f"instructions: Help.\n{yaml}")
        async with Yard(tmp_path, environ={}, models=ScriptedModel()) as yard:
            await yard.ask("hi")

    await ask_as("id: old")
    await ask_as("id: new")
    with pytest.raises(BotyardError, match="cannot take over the data"):
        await ask_as("id: new\nrenamed_from: old")
