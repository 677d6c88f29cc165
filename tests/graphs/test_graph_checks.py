"""Each mistake is reported once, on its line."""

from textwrap import indent

import pytest

from botyard.yard.files import Files

HEAD = """\
instructions: Help.
graphs:
  other: {inputs: {x: Any}, nodes: {a: Hi}}
  main:
    inputs: {topic: Any}
    nodes:
"""
FORK = "f: {fan_out: [a, b]}\n"


def problems(root, nodes):
    (root / "bot.yaml").write_text(HEAD + indent(nodes, " " * 6))
    return [problem for problem in Files(root, {}).load().problems if not problem.warning]


@pytest.mark.parametrize(
    ("nodes", "line", "expected"),
    [
        ("a: Hi\nb:\n  prompt: Hi\n  next: ed", 4, "there is no node 'ed'. Did you mean 'end'?"),
        ("a: {agent: bott, prompt: Hi}", 1, "unknown agent 'bott'. Did you mean 'bot'?"),
        ("a: {tool: calculat}", 1, "Did you mean 'calculate'?"),
        ("a: {prompt: Hi, tools: [hash, hsah]}", 1, "Did you mean 'hash'?"),
        ("a: {tool: calculate}", 1, "calculate needs 'expression' under 'with'"),
        ("a:\n  tool: calculate\n  with:\n    expresion: 1", 4, "Did you mean 'expression'?"),
        ("a: {graph: othr}", 1, "unknown graph 'othr'"),
        ("a: {graph: other}", 1, "other needs 'x'"),
        ("a: {graph: main, with: {topic: x}}", 1, "'main' runs itself"),
        ("a: {prompt: Hi, next: end}\nb: Hi", 2, "no path leads to this node"),
        ("a: Hi\nb: {prompt: Hi, cases: {yes: end, no: a}}", 1, "the cycle a → b → a has no bound"),
        ("a: {prompt: Hi, on_error: a}", 1, "has no bound"),
        ("a: {prompt: Hi, max_visits: 2, on_limit: a}", 1, "has no bound"),
        ("a: {prompt: Hi, max_visits: 2, next: a}", 1, "no path leads from here to 'end'"),
        (f"{FORK}a: Hi\nb: Hi", 1, "Add a node with 'fan_in: f'"),
        (f"{FORK}a: {{prompt: Hi, next: end}}\nb: Hi\nj: {{fan_in: f}}", 2, "'j' could never complete"),
        (f"s: {{prompt: Hi, on_error: j}}\n{FORK}a: Hi\nb: Hi\nj: {{fan_in: f}}", 1, "without passing 'f'"),
        (f"{FORK}a: Hi\nb: {{prompt: Hi, on_error: z}}\nj: {{fan_in: f}}\nz: Hi", 4, "inside and outside"),
        (f"{FORK}a: {{prompt: Hi, on_error: f}}\nb: Hi\nj: {{fan_in: f}}", 2, "inside and outside"),
        ("a: Hi\nj: {fan_in: a}", 2, "'a' is not a fan_out or for_each node"),
        ("a: 'Hi {{ topic '", 1, "unexpected end of template"),
        ("a: '{{ b }}'\nb: Hi", 1, "no input or earlier node gives 'b'"),
        ("a: '{{ topc }}'", 1, "Did you mean 'topic'?"),
        (f"{FORK}a: Hi\nb: '{{{{ a }}}}'\nj: {{fan_in: f}}", 3, "gives 'a'"),
        ("e: {for_each: topic}\na: Hi\nj: {fan_in: e}\nz: '{{ a }}'", 4, "gives 'a'"),
        ("a: Hi\nb:\n  prompt: {{ a }}", 3, "put the value in quotes"),
        ("a: Hi\nb:\n  question: {{ a }} or not?", 3, "put the value in quotes"),
        ("my-node: Hi\nb: {prompt: Hi, next: my-node}", 1, "cannot be used in a template"),
        ("topic: Hi", 1, "'topic' already means something else"),
        ("a:", 1, "a node needs one of: prompt, tool,"),
        ("a: {prompt: Hi, question: Hi}", 1, "both question and agent"),
        ("a: {question: Hi, at_once: 2}", 1, "not for a node of the kind 'question'"),
        ("a: {branch: topic}", 1, "needs 'cases'"),
        ("a: {prompt: Hi, cases: {yes: end, true: end}}", 1, "match the same result"),
        ("a: {prompt: Hi, max_visits: x, on_error: a}", 1, "must be a whole number"),
        ("- a: Hi", 0, "must be a mapping"),
    ],
)
def test_a_mistake(tmp_path, nodes, line, expected):
    (problem,) = problems(tmp_path, nodes)
    assert expected in problem.message
    assert problem.line == HEAD.count("\n") + line


def test_words_that_yaml_could_take_for_booleans_stay_names(tmp_path):
    nodes = "on: {question: Go?, choices: [yes, no], cases: {yes: off, no: end}}\noff: '{{ on }}'"
    assert problems(tmp_path, nodes) == []


@pytest.mark.parametrize(
    ("toolsets", "tool", "warns"),
    [("[web]", "calculate", True), ("[system]", "calculate", False), ("[workspace_ext]", "sleep", True)],
)
def test_a_tool_that_a_triggers_agent_lacks_is_warned_of(tmp_path, toolsets, tool, warns):
    (tmp_path / "bot.yaml").write_text(f"""
instructions: Help.
toolsets: {toolsets}
triggers: [{{id: t, delay: 1h, graph: outer}}]
graphs:
  outer: {{nodes: {{a: {{graph: inner}}}}}}
  inner: {{nodes: {{b: {{tool: {tool}}}}}}}
""")
    found = [each for each in Files(tmp_path, {}).load().problems if "'b' will fail" in each.message]
    assert [each.warning for each in found] == [True] * warns
