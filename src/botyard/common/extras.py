"""Importing the heavy optional parts."""

import importlib
import shlex
import sys
import threading
from types import ModuleType

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread

# Two threads that import packages with shared dependencies can see each other's half-made modules.
_one_import_at_a_time = threading.Lock()


class MissingExtra(BotyardError):
    def __init__(self, extra: str) -> None:
        command = f'{shlex.quote(sys.executable)} -m pip install "botyard[{extra}]"'
        super().__init__(f"The {extra} extra is not installed. Install it with: {command}")


async def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an extra, off the event loop: some SDKs take seconds."""

    def load() -> ModuleType:
        with _one_import_at_a_time:
            return importlib.import_module(module)

    try:
        return await in_thread(load)
    except ImportError as error:
        raise MissingExtra(extra) from error
