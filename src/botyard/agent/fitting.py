"""Which part of a history a model is shown whole, and shortening what is still too long."""

from collections.abc import Sequence
from dataclasses import dataclass

from botyard.models.messages import Message, Reply
from botyard.models.window import size_of, start_of, tokens_in

SHORTEST_TEXT = 100
"""Tokens. No text is cut to less."""
_MARK = "\n[{:,} characters are left out here, to fit the model's context window.]\n"


@dataclass(slots=True)
class Passage:
    """A prompt, or a reply with the results of its calls. A history is cut only between passages."""

    id: int
    messages: list[Message]
    size: int
    is_input: bool
    """A prompt that a turn answers, and not a note."""


def first_kept(passages: Sequence[Passage], tokens: int, most: int) -> int:
    """Where the latest passages begin that fit both limits, at an input if there is one among them."""
    start = len(passages)
    while start and len(passages) - start < most and (tokens := tokens - passages[start - 1].size) >= 0:
        start -= 1
    at_an_input = (at for at in range(start, len(passages)) if passages[at].is_input)
    return next(at_an_input, start)


def clipped(text: str, tokens: int) -> str:
    """Its start and its end, where a question or the way to read on may be."""
    if tokens_in(text) <= tokens:
        return text
    tokens = max(tokens, SHORTEST_TEXT) - tokens_in(_MARK) - 2
    start, end = start_of(text, tokens * 2 // 3), start_of(text[::-1], tokens // 3)[::-1]
    left_out = len(text) - len(start) - len(end)
    return f"{start}{_MARK.format(left_out)}{end}" if left_out > len(_MARK) else text


def squeezed(history: Sequence[Message], tokens: int) -> list[Message]:
    """The same messages, with the longest texts cut short and, if that is not enough, without images."""
    shorter = _with_texts_clipped(history, tokens)
    if size_of(shorter) <= tokens:
        return shorter
    why = "the model's context window has no room for it"
    return _with_texts_clipped(
        [each if isinstance(each, Reply) else each.without_images(why) for each in history], tokens
    )


def _with_texts_clipped(history: Sequence[Message], tokens: int) -> list[Message]:
    """A reply is signed, so it stays as it is. The other texts get equal shares of what it leaves."""
    sizes = sorted(tokens_in(each.text) for each in history if not isinstance(each, Reply))
    left = tokens - (size_of(history) - sum(sizes))
    while len(sizes) > 1 and sizes[0] * len(sizes) <= left:
        left -= sizes.pop(0)
    share = left // len(sizes)
    return [
        each if isinstance(each, Reply) else each.model_copy(update={"text": clipped(each.text, share)})
        for each in history
    ]
