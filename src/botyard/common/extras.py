"""Importing the heavy optional parts."""

import importlib
import re
import shlex
import sys
import threading
from functools import cache
from types import ModuleType

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread

# Two threads that import packages with shared dependencies can see each other's half-made modules.
_one_import_at_a_time = threading.Lock()


class MissingExtra(BotyardError):
    def __init__(self, extra: str) -> None:
        # Its packages, and not `botyard[EXTRA]`: a package of that name on a public index is not ours.
        command = shlex.join([sys.executable, "-m", "pip", "install", *packages_of(extra)])
        super().__init__(f"The {extra} extra is not installed. Install it with: {command}")


@cache
def packages_of(extra: str) -> tuple[str, ...]:
    from importlib.metadata import requires

    requirements = (each.partition(";") for each in requires("botyard") or ())
    marker = re.compile(rf"""extra == ['"]{re.escape(extra)}['"]""")
    return tuple(package.strip() for package, _, condition in requirements if marker.search(condition))


async def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an extra, off the event loop: some SDKs take seconds."""

    def load() -> ModuleType:
        with _one_import_at_a_time:
            return importlib.import_module(module)

    try:
        return await in_thread(load)
    except ImportError as error:
        if not packages_of(extra):  # The module is a plug-in's.
            raise BotyardError(f"{module} cannot be imported: {error}. Install what it needs.") from error
        raise MissingExtra(extra) from error
