"""Fitting Markdown to a platform."""

from collections.abc import Callable


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def tables_as_text(markdown: str) -> str:
    """Rewrite tables so that they read well where Markdown tables are not shown."""
    raise NotImplementedError


def split_markdown(markdown: str, limit: int, measure: Callable[[str], int] = len) -> list[str]:
    """Cut text into well-formed parts that each measure at most `limit`, losing nothing."""
    raise NotImplementedError
