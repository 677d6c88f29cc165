"""The doc comments that a component may carry, in the `package-docs` sections of wasm-tools."""

import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

_HEADER = 8
_SECTION = b"\x0cpackage-docs"


def embedded_docs(binary: bytes) -> dict[tuple[str, str], str]:
    """By interface, which is empty at the top level, and function."""
    docs: dict[tuple[str, str], str] = {}
    for section in _custom_sections(binary):
        if section.startswith(_SECTION):
            with suppress(ValueError, AttributeError, TypeError):  # A component runs as well without them.
                docs |= _documented(json.loads(section[len(_SECTION) + 1 :]))  # After a version byte.
    return docs


def _documented(holder: dict[str, Any], interface: str = "") -> dict[tuple[str, str], str]:
    """A package, a world and an interface are laid out alike."""
    docs = {}
    for name, notes in (holder.get("funcs", {}) | holder.get("func_exports", {})).items():
        docs[interface, name] = str(notes.get("docs") or "") if isinstance(notes, dict) else str(notes or "")
    for world in holder.get("worlds", {}).values():
        docs |= _documented(world)
    for name, inner in (holder.get("interfaces", {}) | holder.get("interface_exports", {})).items():
        docs |= _documented(inner, name)
    return docs


def _custom_sections(binary: bytes) -> Iterator[bytes]:
    stream = BytesIO(binary[_HEADER:])
    while kind := stream.read(1):
        content = stream.read(_leb128(stream))
        if kind == b"\0":
            yield content


def _leb128(stream: BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (_leb128(stream) << 7)
