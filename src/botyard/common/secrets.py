"""The secrets that this process has seen, so that no text we keep or show contains one.

The set is process-wide because logging is.
"""

MASK = "[secret]"
SHORTEST = 6
"""Masking a shorter value, such as a placeholder key, would garble ordinary words."""

_known: tuple[str, ...] = ()


def remember(secret: str) -> None:
    global _known
    if len(secret) >= SHORTEST and secret not in _known:
        # Longest first, so that a secret which contains another is masked whole.
        _known = tuple(sorted((*_known, secret), key=len, reverse=True))


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return text
