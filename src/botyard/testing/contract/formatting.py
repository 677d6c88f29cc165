"""On every channel: how the model's words are shown."""

from botyard.testing.contract.stage import texts
from botyard.testing.script import Call


async def test_markdown_arrives_in_the_form_that_the_platform_shows(transport, chat, fake):
    (post,) = await chat.shown("🙂 **Done**: see `a_b` and [the log](https://example.com/log).")
    assert transport.styles(fake, post) == [
        ("bold", "Done"),
        ("code", "a_b"),
        ("link", "https://example.com/log"),
    ]


async def test_the_models_words_ping_nobody(transport, chat):
    posts = await chat.shown(f"Hello {transport.pings}", room=1)
    posts += await chat.shown(Call("system__ask_user", prompt=transport.pings, choices=["Yes"]), room=1)
    assert [post.pings for post in posts] == [False, False]


async def test_a_long_question_is_split_in_order_with_its_buttons_on_the_last_part(transport, chat):
    words = [f"word{number:05}" for number in range(transport.limit // 4)]
    parts = await chat.shown(Call("system__ask_user", prompt=" ".join(words), choices=["Yes"]))
    has_buttons = "buttons" not in transport.lacks
    assert " ".join(texts(parts)).split() == words + ([] if has_buttons else ["-", "Yes"])
    assert max(map(len, texts(parts))) <= transport.limit
    assert [len(part.buttons) for part in parts] == [0, 0, has_buttons]


async def test_a_code_block_across_the_limit_is_well_formed_in_each_part_and_whole(transport, chat, fake):
    code = "\n".join(f"    row[{number:05}] = a * b * c  # <&>" for number in range(transport.limit // 20))
    parts = await chat.shown(f"Before\n\n```python\n{code}\n```\n\nAfter")
    kinds, blocks = zip(*(style for part in parts for style in transport.styles(fake, part)), strict=True)
    assert len(blocks) > 1
    assert set(kinds) == {"block"}
    assert "\n".join(blocks) == code
    assert parts[0].text.startswith("Before")
    assert parts[-1].text.endswith("After")


async def test_a_three_column_table_is_aligned_or_if_too_wide_listed(transport, chat, fake):
    header = "| Item | Qty | Note |\n|---|--:|---|\n"
    (narrow,) = await chat.shown(header + "| Tea | 5 | green |\n| Coffee | 120 | dark |")
    aligned = "Item    Qty  Note\n------  ---  -----\nTea       5  green\nCoffee  120  dark"
    assert transport.styles(fake, narrow) == [("block", aligned)]

    remark = "a remark that is a good deal too long for the screen of a phone"
    (wide,) = await chat.shown(header + f"| Tea | 5 | {remark} |")
    lines = [line.lstrip("-• ").replace("**", "") for line in wide.text.splitlines() if line]
    assert lines == ["Item: Tea", "Qty: 5", f"Note: {remark}"]
