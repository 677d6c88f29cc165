"""Compiling a component, and saying what it imports and exports."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wasmtime import Engine, WasmtimeError, wat2wasm
from wasmtime import component as wit

from .docs import embedded_docs
from .engine import Failed, cause_of, new_engine
from .values import object_schema, schema_of


def describe(source: str, compiled: str) -> dict[str, Any]:
    engine, content = new_engine(), Path(source).read_bytes()
    try:
        binary = content if content.startswith(b"\0") else bytes(wat2wasm(content))
        kind = _compiled(engine, binary, Path(compiled)).type
    except WasmtimeError as error:
        raise Failed(f"it is not a WebAssembly component: {cause_of(error)}") from None
    docs = embedded_docs(binary)
    return {
        "imports": [name for name, each in kind.imports(engine).items() if _needs_a_host(engine, each.ty)],
        "functions": [
            each | {"docs": docs.get((each["interface"], each["path"][-1]), "")}
            for each in _functions(engine, kind.exports(engine), [])
        ],
    }


def _compiled(engine: Engine, binary: bytes, compiled: Path) -> wit.Component:
    with suppress(WasmtimeError):  # It is not there, or another release of wasmtime made it.
        return wit.Component.deserialize_file(engine, str(compiled))
    component = wit.Component(engine, binary)
    partial = compiled.with_suffix(f".{os.getpid()}")
    with partial.open("wb") as file:
        file.write(component.serialize())
        os.fsync(file.fileno())  # It is machine code, and is not checked again.
    partial.replace(compiled)
    return component


def _needs_a_host(engine: Engine, item: wit.ComponentItem) -> bool:
    if isinstance(item, wit.ComponentInstanceType):
        return any(_needs_a_host(engine, each.ty) for each in item.exports(engine).values())
    return not isinstance(item, wit.ValType | wit.ResourceType)


def _functions(engine: Engine, exports: Mapping[str, Any], within: list[str]) -> Iterator[dict[str, Any]]:
    """Those that take and give only plain values."""
    interface = within[-1].rpartition("/")[2].partition("@")[0] if within else ""
    for name, export in exports.items():
        item, path = export.ty, [*within, name]
        if isinstance(item, wit.ComponentInstanceType):
            yield from _functions(engine, item.exports(engine), path)
        elif isinstance(item, wit.FuncType) and not name.startswith("["):  # A resource's own function.
            with suppress(TypeError):
                if item.result:
                    schema_of(item.result)
                yield {"path": path, "interface": interface, "schema": object_schema(item.params)}
