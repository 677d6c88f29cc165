"""Files that cannot be read at all."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

HI = "instructions: Hi\n"
BOMB = HI + "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25))

UNREADABLE = [
    (HI + "limits:\n\thandoffs: 1", 3, "a tab"),
    (HI + "discover: *\n", 2, "cannot start with '*'"),
    (HI + "discover: [*]", 2, "cannot start with '*'"),
    (HI + "description: *bold* text", 2, "put the value in quotes"),
    (HI + "owners: [@ann]", 2, "cannot start with '@'"),
    ("instructions: Note: be brief", 1, "contains ': '"),
    ('instructions: "Hi\nid: a\n', 1, "not closed"),
    ('instructions: "Hi\nid: a\nmodel: "b"\n', 1, "not closed"),
    ("instructions: 'It's me'", 1, "one pair of quotes"),
    (HI + 'description: "C:\\Users"', 2, "single quotes"),
    (HI + "owners: [local\nid: a", 2, "lacks its ']'"),
    (HI + "owners: [", 2, "ends inside"),
    (HI + "id:a\nmodel: b", 2, "space after the colon"),
    (HI + "id:a", 2, "space after the colon"),
    ("id:a\n" + HI, 1, "space after the colon"),
    ("id:\xa0a\n" + HI, 1, "no-break space"),
    (HI + "  id: a", 2, "indentation"),
    (HI + "limits:\n    handoffs: 1\n  bot_messages: 1", 4, "indentation"),
    ("```yaml\n" + HI + "```", 1, "code fence"),
    (HI + "---\n" + HI, 2, "second document"),
    ("", 1, "empty"),
    ("# soon\n", 1, "empty"),
    ("- a\n- b", 1, "'key: value'"),
    (HI.encode() + "description: café".encode("latin-1"), 2, "not UTF-8"),
    (HI.encode("utf-16"), 1, "not UTF-8"),
    (HI + "id: \x01", 2, "control character"),
    (HI + 'id: "\\UFFFFFFFF"', None, "escape"),
    (HI + "id: !env NAME", 2, "tags are not supported"),
    (HI + "id: !!python/name:os.getcwd", 2, "tags are not supported"),
    (HI + "[a]: b", 2, "a key cannot be"),
    (HI + "<<: text", 2, "merges mappings"),
    (HI + "owners: &a [*a]", 2, "never ends"),
    (BOMB, 14, "20,000 values"),
    (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 30}]", 2, "2,000,000 characters"),
    (HI + "a: " + "[" * 100 + "]" * 100, 2, "32 deep"),
    (f"a: &a {'[' * 20}{']' * 20}\nb: {'[' * 20}*a{']' * 20}", 2, "32 deep"),
    (HI + "#" * 300_000, None, "256 KiB"),
]


@pytest.mark.parametrize(("text", "line", "cause"), UNREADABLE, ids=[case[2] for case in UNREADABLE])
def test_the_line_and_the_cause_are_named(load, text, line, cause):
    loaded = load(text)
    (problem,) = loaded.problems
    assert (problem.file, problem.line, loaded.default) == ("bot.yaml", line, None)
    assert cause in problem.message


@pytest.mark.parametrize(
    "line",
    [
        'channels: {pigeon: {token: "hunter2}}',
        "channels: {pigeon: {token: *hunter2 }}",
        "channels: {pigeon: {token: !hunter2 }}",
        "channels: {pigeon: {token:hunter2}}",
        "channels: {pigeon: {token=hunter2}}",
        "channels: {pigeon: {token hunter2}}",
        "channels: {pigeon: {token: [hunter2]}}",
        "channels: {pigeon: {tokn: hunter2}}",
        "channels: {pigeon: hunter2}",
        "channels: {pigeon: {" + "hunter2" * 6 + "}}",
        "toolsets: {id: a, credentials: {TOKEN:hunter2}}",
    ],
)
def test_a_mistyped_secret_is_not_shown(problems_of, line):
    (problem,) = problems_of(HI + line)
    assert "hunter2" not in problem


PIECES = [
    *(
        "instructions",
        "agents",
        "channels",
        "pigeon",
        "radio",
        "model",
        "toolsets",
        "id",
        "catalog",
        "owners",
    ),
    *(": ", ": ", ":\n  ", "\n", "\n", "\n    ", "- ", "[", "]", "{", "}", ", ", '"', "'", "|", "\t", "? "),
    *("&a ", "*a", "<<: ", "${A}", "${B:-}", "${", "x", "7", "~", "---", "\\"),
]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_a_bot_or_a_problem(load, text):
    loaded = load(text.encode())
    assert loaded.default or loaded.problems
