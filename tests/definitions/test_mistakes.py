"""Files that can be read but say something wrong."""

import pytest

from botyard.definitions import DefinitionError, Problem

HI = "instructions: Hi\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("modle: a", "unknown key 'modle'. Did you mean 'model'?"),
        ("approvals: {inn: pigeon:1}", "approvals: unknown key 'inn'. Did you mean 'in'?"),
        ("channels: {pidgeon: {}}", "channels: unknown channel 'pidgeon'. Did you mean 'pigeon'?"),
        ("channels: {pigeon: {tokn: a}}", "channels.pigeon: unknown key 'tokn'. Did you mean 'token'?"),
        ("channels: {radio: }", "channels.radio: 'frequency' is missing."),
        ("channels: [pigeon]", "channels: must be a mapping"),
        ("channels: {pigeon: {pairing: maybe}}", "channels.pigeon.pairing: must be true or false."),
        ("posture: gaurded", "posture: 'gaurded' is not one of the choices. Did you mean 'guarded'?"),
        ("permissions: {pay: }", "permissions.pay: needs a value."),
        ("limits: {handoffs: -1}", "limits.handoffs: must be at least 0."),
        ("limits: {handoffs: few}", "limits.handoffs: must be a whole number"),
        ("limits: {usd_per_day: nan}", "limits.usd_per_day: must be a number"),
        ("limits: {model_retry: 30}", "limits.model_retry: '30' is not a duration."),
        ("timezone: oslo", "timezone: 'oslo' is not an IANA time zone. Did you mean 'Europe/Oslo'?"),
        ("model: []", "model: cannot be empty."),
        ("model: {base_url: a}", "model: 'name' is missing."),
        ("description: [a]", "description: must be one value"),
        ("owners: [42]", "owners: '42' needs its channel in front"),
        ("owners: [pigeon: 42]", "owners: must be text, but YAML reads ': '"),
        ("owners: [pidgeon:42]", "owners: unknown channel 'pidgeon'. Did you mean 'pigeon'?"),
        ("approvals: {tools: {pay: {in: fax:1}}}", "approvals.tools.pay.in: unknown channel 'fax'."),
        ("catalog: {a: }", "catalog.a: needs exactly one of"),
        ("catalog: {a: {python: [b]}}", "catalog.a.python: must be one value"),
        ("agents: {a b: {instructions: x}}", "agents.a b: 'a b' is not an id"),
        ("agents: {a: {instructions: }}", "agents.a.instructions: needs a value."),
        ("agents: {bot: {instructions: x}}", "agents.bot: this is the bot's own id."),
        ("handoffs: [bot, bott]", "handoffs: unknown agent 'bott'. Did you mean 'bot'?"),
        ("instructions: Again", "'instructions' is set on lines 1 and 2. Keep one."),
        ("id: a.\nhandoffs: a", "id: 'a.' is not an id"),
        ("agents: [a]\nhandoffs: a", "agents: must be a mapping"),
        ("agents: {a: text}\nhandoffs: a", "agents.a: must be a mapping"),
        ("agnets: {a: {instructions: x}}\nhandoffs: a", "unknown key 'agnets'."),
    ],
)
def test_one_mistake_is_one_problem_and_leaves_a_spec(load, line, message):
    loaded = load(HI + line)
    (problem,) = loaded.problems
    assert str(problem).startswith(f"bot.yaml:2: {message}")
    assert loaded.default.spec.instructions == "Hi"


def test_all_mistakes_are_listed_and_the_rest_is_kept(load):
    loaded = load("""\
        posture: lax
        agents:
          billing:
            instrutions: Refund.
            toolsets: [{tools: a}, web]
          silent:
            limits: {handoffs: x, bot_messages: 2}
        catalog:
          orders: {}
    """)
    assert [(problem.line, problem.message.split(". ")[0]) for problem in loaded.problems] == [
        (1, "'instructions' is missing."),
        (1, "posture: 'lax' is not one of the choices"),
        (4, "agents.billing: unknown key 'instrutions'"),
        (5, "agents.billing.toolsets: 'id' is missing."),
        (6, "agents.silent: 'instructions' is missing."),
        (7, "agents.silent.limits.handoffs: must be a whole number, in digits only."),
        (9, "catalog.orders: needs exactly one of 'python', 'tools', 'mcp' and 'wasm'."),
    ]
    bot = loaded.default
    billing, silent = bot.spec.agents.values()
    assert (billing.instructions, [binding.id for binding in billing.toolsets]) == ("Refund.", ["web"])
    assert silent.limits.bot_messages == 2
    assert (bot.spec.catalog, bot.written("catalog"), bot.written("guests")) == ({}, ["orders"], [])
    assert (bot.lost("catalog", "orders"), bot.lost("agents", "billing")) == (True, False)


@pytest.mark.parametrize(
    ("at", "place"),
    [
        (("model", 0, "name"), "2: model"),
        (("toolsets", 0, "id"), "5: toolsets"),
        (("toolsets", 1, "tools", 0), "7: toolsets.tools"),
        (("approvals", "room"), "10: approvals.in"),
        (("agents", "7", "toolsets", 0, "id"), "14: agents.7.toolsets"),
        (("agents", "7", "model", 0), "12: agents.7"),
    ],
)
def test_a_path_into_the_spec_finds_its_line(load, at, place):
    bot = load("""\
        instructions: Hi
        model: a:b
        toolsets:
          - {tools: lost}
          - system
          - id: web
            tools: fetch
        approvals:
          by: local
          in: pigeon:1
        agents:
          7:
            instructions: Hi
            toolsets: misc
    """).default
    assert str(bot.problem(at, "no.")) == f"bot.yaml:{place}: no."
    assert bot.problem(at, "no.", warning=True).warning


def test_the_error_lists_problems_in_order():
    problems = [Problem("bots/a.yaml", None, "c"), Problem("bot.yaml", 10, "b"), Problem("bot.yaml", 9, "a")]
    assert str(DefinitionError(problems)) == "bot.yaml:9: a\nbot.yaml:10: b\nbots/a.yaml: c"
