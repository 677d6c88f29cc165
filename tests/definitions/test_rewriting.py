from textwrap import dedent

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from botyard.definitions.parsing import parse
from botyard.definitions.problems import Unreadable
from botyard.definitions.rewriting import rewritten
from botyard.definitions.source import Source

FILE = """\
# The front desk.
id:   'desk'    # Lined up.
description:  # To do.
instructions: |  # Kept short.
    Be brief.
    Be kind.

# Who is in charge.
owners: [ "tg:1",  ${OWNER}, tg:3 ]
toolsets:
-   system   # Always.
# Then the web.
-   id: web
    hosts: ['*.a.org']
-   {id: bot, tools: [schedule]}
discover: misc
limits:
    # Money.
    usd_per_day: 5
contacts: [
  scout,  # Reads.
  clerk,
]
# The end.
"""


def read(text):
    return parse(text, Source("")).settle()


def changed(text, **changes):
    return rewritten(text, {key: value for key, value in (read(text) | changes).items() if value != ()})


SYSTEM, WEB, BOT = read(FILE)["toolsets"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"id": "it's"}, "'desk'", "'it''s'"),
        ({"description": "A: b"}, "description:", 'description: "A: b"'),
        ({"description": "A\nB"}, "description:  # To do.\n", "description: |-  # To do.\n  A\n  B\n"),
        ({"instructions": "Go.\n"}, "    Be brief.\n    Be kind.\n", "  Go.\n"),
        ({"owners": ["tg:1", "${OWNER}"]}, ", tg:3", ""),
        ({"owners": ["${OWNER}", "tg:3", "tg:4"]}, '"tg:1",  ${OWNER}, tg:3', '${OWNER}, tg:3, "tg:4"'),
        ({"toolsets": [WEB, BOT]}, "-   system   # Always.\n", ""),
        ({"toolsets": [SYSTEM, WEB, BOT, "misc"]}, "[schedule]}\n", "[schedule]}\n- misc\n"),
        ({"toolsets": [SYSTEM, WEB | {"priority": "2"}, BOT]}, "org']\n", "org']\n    priority: 2\n"),
        ({"toolsets": [SYSTEM, WEB, {"id": "bot"}]}, ", tools: [schedule]", ""),
        ({"discover": ["misc", "web"]}, "discover: misc", "discover: [misc, web]"),
        ({"discover": ()}, "discover: misc\n", ""),
        ({"limits": {}}, "limits:\n    # Money.\n    usd_per_day: 5\n", "limits: {}\n    # Money.\n"),
        ({"contacts": ["scout", "clerk", "cook"]}, "clerk,", "clerk, cook,"),
        ({"posture": "careful"}, "]\n# The end", "]\nposture: careful\n# The end"),
    ],
)
def test_only_what_differs_is_touched(changes, old, new, newline):
    assert changed(FILE.replace("\n", newline), **changes) == FILE.replace(old, new).replace("\n", newline)


def test_a_file_with_no_last_line_ending_gets_none():
    assert changed("a: 1", b="2") == "a: 1\nb: 2"


def test_a_change_does_not_spread_through_an_anchor():
    text = dedent("""\
        a: &shared {x: 1}
        b: *shared  # The same.
        """)
    assert changed(text, b={"x": "2"}) == text.replace("*shared", "{x: 2}")
    with pytest.raises(Unreadable, match="anchor"):
        changed(text, a={"x": "2"})


TEXTS = st.text("ab1 \n\t:#-,[]{}'\"\\$|&*é\x85\u2028😀", max_size=6) | st.sampled_from(
    ["null", "${A}", "x" * 90]
)
KEYS = st.sampled_from(["id", "hosts", "tools", "usd_per_day", "a b", "c: d"])
VALUES = st.recursive(
    TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=5
)


@settings(max_examples=40, phases=[Phase.generate])  # Shrinking takes minutes.
@given(st.data())
def test_any_series_of_changes_reads_back_and_keeps_the_comments_between_keys(data):
    def varied(value):
        how = data.draw(st.integers(0, 9))
        if how == 0:
            return data.draw(VALUES)
        if how < 5 or not isinstance(value, list | dict):
            return value
        if isinstance(value, list):
            kept = [varied(item) for item in value if data.draw(st.integers(0, 3))]
            at = data.draw(st.integers(0, len(kept)))
            return [*kept[:at], *data.draw(st.lists(VALUES, max_size=1)), *kept[at:]]
        kept = {key: varied(each) for key, each in value.items() if data.draw(st.integers(0, 3))}
        return kept | data.draw(st.dictionaries(KEYS, VALUES, max_size=1))

    text = FILE
    for _ in range(2):
        wanted = {key: varied(value) for key, value in read(text).items()}
        text = rewritten(text, wanted)
        assert read(text) == wanted
    for comment in ("The front desk", "Lined up", "Who is in charge", "Then the web", "Money", "The end"):
        assert f"# {comment}." in text
