"""The secrets that this process has seen, so that no text we keep or show contains one.

The set is process-wide because logging is.
"""

import json
import re

MASK = "[secret]"
SHORTEST = 6
"""Masking a shorter value, such as a placeholder key, would garble ordinary words."""

PLACEHOLDERS = frozenset({"ollama", "lm-studio", "lmstudio", "not-needed", "unused", "sk-no-key-required"})
"""What local model servers' guides say to give as a key."""

_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(?<![A-Z])((API)?KEYS?|PASS|PAT|AUTH)(?![A-Z])",
    re.IGNORECASE,
)

TOKEN_PREFIX = "botyard_sk_"
"""The yard's own tokens are kept only as digests, so they are known by their shape."""
_TOKEN = re.compile(rf"{TOKEN_PREFIX}[\w-]+", re.ASCII)

_known: tuple[str, ...] = ()


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def remember(secret: str) -> None:
    global _known
    if len(secret) >= SHORTEST and secret not in _known and secret not in PLACEHOLDERS:
        # Also as it looks inside a tool's JSON result or an exception's repr.
        spellings = {
            secret,
            repr(secret)[1:-1],
            json.dumps(secret)[1:-1],
            json.dumps(secret, ensure_ascii=False)[1:-1],
        }
        # Longest first, so that a secret which contains another is masked whole.
        _known = tuple(sorted({*_known, *spellings}, key=len, reverse=True))


def is_ordinary(name: str, value: str) -> bool:
    """A plain word under a plain name, such as a database's, would be masked wherever anybody used it."""
    return not is_secret_name(name) and (value.isalpha() or len(value) < SHORTEST)


def remember_unless_ordinary(name: str, value: str) -> None:
    if not is_ordinary(name, value):
        remember(value)


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return _TOKEN.sub(MASK, text) if TOKEN_PREFIX in text else text


def redact_unfinished(text: str) -> str:
    """For a text that is still being written: also without an ending that may be the start of a secret."""
    end = len(text)
    # Each cut can fall within a whole secret, whose start must then go too.
    while cut := max((_begun(secret, text, end) for secret in _known), default=0):
        end -= cut
    return redact(text[:end])


def _begun(secret: str, text: str, end: int) -> int:
    """How much of a secret, short of all, the text has just before `end`."""
    sizes = range(min(len(secret) - 1, end), 0, -1)
    return next((size for size in sizes if text.endswith(secret[:size], 0, end)), 0)
