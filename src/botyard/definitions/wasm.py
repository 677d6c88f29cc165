"""What a bot file may say about a WebAssembly component."""

from botyard.definitions.fields import Spec


class WasmSpec(Spec):
    file: str | None = None
    """A component, relative to the yard."""
