import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from botyard.channel import split_markdown, tables_as_text, utf16_length

PARSER = MarkdownIt("js-default")
seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)


def tokens(parts, kind):
    return [token for part in parts for token in PARSER.parse(part) if token.type == kind]


def inline(parts):
    return [child for token in tokens(parts, "inline") for child in token.children]


def code(parts):
    return "".join(fence.content for fence in tokens(parts, "fence"))


def nested(block, first, margin):
    return first + block.replace("\n", "\n" + margin)


def test_text_that_fits_is_untouched_and_blank_text_has_no_parts():
    assert split_markdown("Hello *there*\n", 100) == ["Hello *there*\n"]
    assert split_markdown(" \n\n", 100) == []


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("one two three\n\nfour\nfive. six seven eight nine", "one two three"),
        ("one two three\nfour. five six seven eight nine", "one two three"),
        ("one two three. Four five six seven eight nine", "one two three."),
        ("one two three four five six seven eight nine", "one two three four five six"),
        ("Hi.\n\none two three four five six seven eight", "Hi.\n\none two three four five"),
        ("one two three\n\n# Title\n\nfour five six seven", "one two three"),
        ("one two three four five six - seven eight", "one two three four five"),
    ],
)
def test_the_best_boundary_is_taken(text, first):
    assert split_markdown(text, 29)[0] == first


@pytest.mark.parametrize("span", ["`a b c d e`", "[a b c](http://x.y)", "**a b. c d**", "_a b c d e_"])
def test_a_span_is_kept_whole(span):
    assert split_markdown(f"one two three four {span} end", 26) == ["one two three four", f"{span} end"]


@pytest.mark.parametrize("fence", ["```", "~~~", "`````"])
@pytest.mark.parametrize(
    ("first", "margin"),
    [("", ""), ("- ", "  "), ("1. a\n   - b\n     ", "     "), ("> ", "> "), ("- a\n\t- b\n\t  ", "\t  ")],
)
def test_a_long_code_block_is_closed_and_reopened(fence, first, margin):
    body = "".join(f"if x{n}:\n    print('```')\n\n" for n in range(30))
    parts = split_markdown(nested(f"{fence}python\n{body}{fence}", first, margin) + "\n\nDone.", 150)
    assert code(parts) == body
    assert {(token.markup, token.info) for token in tokens(parts, "fence")} == {(fence, "python")}
    assert all(part.count(fence + "\n") + part.endswith(fence) == 1 for part in parts if "print" in part)
    assert inline(parts)[-1].content == "Done."


def test_a_code_block_that_fits_a_part_is_not_cut():
    block = "```\n" + "line\n" * 18 + "```"
    assert split_markdown(f"Run this:\n\n{block}", 100) == ["Run this:", block]


def test_one_endless_line_of_code_stays_code():
    parts = split_markdown(f"```\n{'x' * 1000}\n```", 100)
    assert code(parts).replace("\n", "") == "x" * 1000
    assert all(fence.content.strip() for fence in tokens(parts, "fence"))


def test_a_long_table_repeats_its_header():
    header, rows = "| n | square |\n|---|---|\n", [f"| {n} | {n * n} |" for n in range(50)]
    parts = split_markdown(header + "\n".join(rows), 120)
    assert all(part.startswith(header) for part in parts)
    assert [row for part in parts for row in part.splitlines()[2:]] == rows


def test_a_long_quote_stays_a_quote():
    assert all(part.startswith("> word") for part in split_markdown("> " + "word " * 100, 60))


@pytest.mark.parametrize("grapheme", ["😀", "👨‍👩‍👧", "🇳🇴", "e\u0301", "👍🏽"])
def test_graphemes_are_kept_whole(grapheme):
    parts = split_markdown(grapheme * 50, 21, utf16_length)
    assert "".join(parts) == grapheme * 50
    assert all(not part.replace(grapheme, "") and utf16_length(part) <= 21 for part in parts)


def test_a_limit_that_holds_no_letter_is_refused():
    with pytest.raises(ValueError, match="limit of 1 is too small"):
        split_markdown("😀", 1, utf16_length)


@pytest.mark.parametrize("unit", ["word ", "x", "A line.\n", "- item\n", "*a [b `c ", "😀"])
@pytest.mark.parametrize("frame", ["{}", "```\n{}\n```"])
def test_measuring_is_linear(unit, frame):
    text, measured = frame.format(unit * (50_000 // len(unit))), []

    def measure(part):
        measured.append(len(part))
        return utf16_length(part)

    assert len(split_markdown(text, 2000, measure)) < 2 * utf16_length(text) / 2000
    assert sum(measured) < 5 * len(text)


MEASURES = [len, utf16_length, lambda text: len(PARSER.render(text)) // 8 + len(text.replace("*", ""))]
SCRAPS = ["```", "~~~", "\n", "\n\n", "\r\n", " ", "    ", "\t", "> ", "- ", "1. ", "# ", "|", "|-|-|", "*"]
SCRAPS += ["`", "[", "](", ")", "word", ". ", "😀", "e\u0301", "\\", "x" * 30]


@seeded
@given(
    st.lists(st.sampled_from(SCRAPS), min_size=20, max_size=120).map("".join),
    st.integers(12, 90),
    st.sampled_from(MEASURES),
)
def test_any_text_fits_and_loses_nothing(text, limit, measure):
    parts = split_markdown(text, limit, measure)
    assert all(part.strip() and measure(part) <= limit for part in parts)
    sent = iter("".join(parts))
    assert all(letter in sent for letter in re.sub(r"\s", "", text))


words = st.lists(
    st.sampled_from(["ab", "cde.", "**f g**", "`h i`", "[j k](l)", "😀"]), min_size=1, max_size=30
)
fences = st.builds(
    lambda mark, lines: "\n".join([f"{mark}sh", *lines, mark]),
    st.sampled_from(["~~~", "````"]),
    st.lists(st.sampled_from(["x = 1", "    y()", "```", "# z", "- w"]), min_size=1, max_size=30),
)
documents = st.recursive(
    words.map(" ".join) | fences,
    lambda inner: st.builds(
        lambda blocks, marks: nested("\n\n".join(blocks), *marks),
        st.lists(inner, min_size=1, max_size=3),
        st.sampled_from([("", ""), ("- ", "  "), ("10. ", "    ")]),
    ),
    max_leaves=6,
)


@seeded
@given(documents, st.integers(120, 300))
def test_the_parts_of_a_document_show_what_it_shows(text, limit):
    def shown(parts):
        return [(word, token.type) for token in inline(parts) for word in token.content.split()]

    parts = split_markdown(text, limit)
    assert max(map(len, parts)) <= limit
    assert code(parts) == code([text])
    assert shown(parts) == shown([text])


def test_a_narrow_table_is_aligned():
    table = "Stock:\n\n| Item | Qty | Note |\n|---|--:|---|\n| **Tea** | 5 | a\\|b |\n| 抹茶 | 120 |\n\nEnd"
    assert tables_as_text(table) == (
        "Stock:\n\n```\nItem  Qty  Note\n----  ---  ----\nTea     5  a|b\n抹茶  120\n```\n\nEnd"
    )


def test_a_wide_table_becomes_a_record_a_row():
    long = "a remark that is a good deal too long for a phone"
    table = f"| Name | Role | Note |\n|-|-|-|\n| Ada | *lead* | {long} |\n| Bo | | ok | extra |"
    assert tables_as_text(table) == (
        f"**Name**: Ada\n- Role: *lead*\n- Note: {long}\n\n**Name**: Bo\n- Note: ok\n- extra"
    )


def test_a_table_keeps_its_links():
    assert tables_as_text("| a | b |\n|-|-|\n| 1 | [x](http://y.z) |") == "**a**: 1\n- b: [x](http://y.z)"


def test_a_table_stays_in_its_quote():
    assert tables_as_text("> | a |\n> |-|\n> | 1 |") == "> ```\n> a\n> -\n> 1\n> ```"


def test_what_only_looks_like_a_table_is_untouched():
    text = "a | b\r\n\r\n```\n| a | b |\n|-|-|\n```\n"
    assert tables_as_text(text) == text
