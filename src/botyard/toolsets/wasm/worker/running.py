"""One call of a component, in a fresh instance that has only what it is handed."""

import json
import os
import resource
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from wasmtime import Engine, Store, WasiConfig, WasmtimeError
from wasmtime import component as wit

from .engine import Failed, cause_of, new_engine
from .values import from_json, to_json

MB = 2**20
OWN_MEMORY_MB = 256
LAST_WORDS = 1000

Ask: TypeAlias = Callable[[str, list[Any]], Any]


def call(
    ask: Ask,
    *,
    compiled: str,
    path: list[str],
    arguments: dict[str, Any],
    offered: list[str],
    environment: dict[str, str],
    folder: str | None,
    writable: bool,
    fuel: int,
    memory_mb: int,
) -> dict[str, Any]:
    """Gives text or None, under "ok" or "err". `offered` names the imports that the yard answers."""
    os.environ["TOKIO_WORKER_THREADS"] = "1"  # Or WASI's stacks, one for each core, would fill the limit.
    # wasmtime's limit is for each memory. This one is for them all, with tables and values in transit.
    resource.setrlimit(resource.RLIMIT_DATA, ((memory_mb + OWN_MEMORY_MB) * MB,) * 2)
    engine, stderr = new_engine(), bytearray()
    store = Store(engine)
    store.set_fuel(fuel)
    store.set_limits(memory_size=memory_mb * MB)
    instance = None
    try:
        store.set_wasi(_wasi(environment, folder, writable, stderr))
        component = wit.Component.deserialize_file(engine, compiled)
        instance = _linker(engine, component, offered, ask).instantiate(store, component)
        return _invoke(store, instance, path, arguments)
    except WasmtimeError as error:
        if store.get_fuel() == 0:
            raise Failed(f"The component was stopped, having used up its `fuel` of {fuel:,}.") from None
        if instance is None:
            raise Failed(f"The component could not be started: {cause_of(error)}") from None
        # One that is refused memory is only told so, and what it does then looks like any other crash.
        raise Failed(
            f"The component crashed, by a fault of its own or for needing more than its {memory_mb} MB "
            f"of memory (`memory_mb`): {cause_of(error)}\n{stderr.decode(errors='replace')}".strip()
        ) from None


def _wasi(environment: dict[str, str], folder: str | None, writable: bool, stderr: bytearray) -> WasiConfig:
    """With no network, no arguments, an empty stdin and a stdout that goes nowhere."""

    def keep_the_end(written: bytes) -> None:
        stderr.extend(written)
        del stderr[:-LAST_WORDS]

    wasi = WasiConfig()
    wasi.env = environment.items()
    wasi.stderr_custom = keep_the_end
    if folder:
        wasi.preopen_dir(folder, "/", writable)
    return wasi


def _linker(engine: Engine, component: wit.Component, offered: list[str], ask: Ask) -> wit.Linker:
    def relay(name: str, kind: wit.FuncType, _store: object, *values: Any) -> Any:
        arguments = [to_json(each, value) for (_, each), value in zip(kind.params, values, strict=True)]
        return from_json(kind.result, ask(name, arguments))

    linker = wit.Linker(engine)
    linker.add_wasip2()
    imports: dict[str, Any] = component.type.imports(engine)
    for interface in offered:
        with linker.root() as root, root.add_instance(interface) as instance:
            for name, export in imports[interface].ty.exports(engine).items():
                if isinstance(kind := export.ty, wit.FuncType):
                    instance.add_func(name, partial(relay, f"{interface.partition('@')[0]}.{name}", kind))
    return linker


def _invoke(
    store: Store, instance: wit.Instance, path: list[str], arguments: dict[str, Any]
) -> dict[str, Any]:
    index = None
    for name in path:
        index = instance.get_export_index(store, name, index)
    function = index and instance.get_func(store, index)
    assert function
    kind = function.type(store)
    value = function(store, *(from_json(each, arguments.get(name)) for name, each in kind.params))
    result, ending = kind.result, "ok"
    if isinstance(result, wit.ResultType):
        ending, value = value.tag, value.payload
        result = result.ok if ending == "ok" else result.err
    if result is None:
        return {ending: None}
    shown = to_json(result, value)
    return {ending: shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)}
