"""From text to the terms that keywords match by."""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from botyard.definitions.search import Language

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
"""Thai, Lao, Japanese, Chinese and Korean, where spaces do not mark off the words."""
_FILLER = """
    a about again all also am an and any are as at be been but by can could d did do does for from had has
    have he hello her hi him his how i if in into is it its just ll m me more much my no not now of ok okay on
    or our please re s she should so some t than thank thanks that the their them then there these they this
    those to too us ve very was we were what when where which who why will with would yes you your
"""
_STOP_WORDS = frozenset(_FILLER.split())


@lru_cache(4096)
def spaced(name: str) -> str:
    """An identifier as words."""
    return _CAMEL_HUMP.sub(" ", name).replace("_", " ")


def content_words(text: str, language: Language) -> list[str]:
    # Not `\w`, which breaks a word at each combining mark, and so shreds Hindi.
    text = unicodedata.normalize("NFKC", text)
    words = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text).split()
    return [word for word in words if language != "english" or word.lower() not in _STOP_WORDS]


def terms(text: str, language: Language) -> list[str]:
    words = " ".join(content_words(text, language))
    # A word with humps counts whole too, so that "github" finds "GitHub".
    parts = [spaced(word) for word in words.split() if _CAMEL_HUMP.search(word)]
    words = _UNSPACED.sub(lambda run: f" {_pairs(run[0])} ", " ".join([words, *parts]).casefold())
    stems: list[str] = SnowballStemmer(language).stem_words(words.split())
    return stems


def _pairs(run: str) -> str:
    return " ".join(run[at : at + 2] for at in range(max(len(run) - 1, 1)))
