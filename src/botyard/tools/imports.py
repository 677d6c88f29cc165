"""Gives a toolset the modules beside it under names of their own, which nothing else can clash with."""

import builtins
import sys
from collections.abc import Mapping, Sequence
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_PREFIX = "botyard_beside_"


def import_apart(module: ModuleType, folder: Path) -> None:
    """Before the module is run. What an earlier version of it imported is read anew."""
    package = _PREFIX + module.__name__
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
        del sys.modules[name]
    invalidate_caches()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    spec = ModuleSpec(package, None)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[package] = module_from_spec(spec)

    def own_import(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not _is_beside(folder / top, importer=(globals or {}).get("__file__")):
            return __import__(name, globals, locals, fromlist, level)
        found = __import__(f"{package}.{name}", globals, locals, fromlist)
        return found if fromlist else sys.modules[f"{package}.{top}"]

    for each in (module, sys.modules[package]):
        vars(each)["__builtins__"] = vars(builtins) | {"__import__": own_import}


def _is_beside(place: Path, importer: str | None) -> bool:
    """A `github.py` that imports `github` means the library."""
    file = place.with_name(f"{place.name}.py")
    if place.name in sys.stdlib_module_names or str(file) == importer:
        return False
    return file.is_file() or any(place.rglob("*.py"))


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """From the source, so that no bytecode is left in the folder."""
        vars(module)["__builtins__"] = vars(sys.modules[self.name.partition(".")[0]])["__builtins__"]
        exec(self.source_to_code(self.get_data(self.path), self.path), vars(module))
