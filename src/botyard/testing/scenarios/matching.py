"""Comparing what a scenario says with what happened."""

import re
from typing import Any

from pydantic_core import to_json

_LETTER = r"[^\W_\u0e00-\U0010ffff]"
"""Or digit, in the alphabets that come before Thai in Unicode."""


def plain(text: str) -> str:
    """Without what platforms change: bold and code marks, and the kind and amount of space."""
    return " ".join(re.sub(r"[*`]", "", text).split())


def contains(text: str, words: str) -> bool:
    return plain(words).casefold() in plain(text).casefold()


def says(text: str, words: str) -> bool:
    """Whole words and numbers only. Scripts that put no space between words match anywhere."""
    wanted = plain(words).casefold()
    before = rf"(?<!{_LETTER})" if re.match(_LETTER, wanted) else ""
    after = rf"(?!{_LETTER})" if re.match(_LETTER, wanted[-1:]) else ""
    return re.search(before + re.escape(wanted) + after, plain(text).casefold()) is not None


def fits(actual: Any, expected: Any) -> bool:
    """A mapping may have more keys than are expected. A file's scalars are all text, so 5 fits "5"."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(fits(actual.get(key), each) for key, each in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(fits, actual, expected))
    if isinstance(actual, float) and actual.is_integer() and expected == str(int(actual)):
        return True
    return bool(expected == (actual if actual is None or isinstance(actual, str) else as_json(actual)))


def as_json(value: Any) -> str:
    return to_json(value, fallback=str).decode()
