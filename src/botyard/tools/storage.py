"""A toolset's private key-value store, as its tools see it."""

from typing import Any

from botyard.common.errors import BotyardError


class Storage:
    """One for each bot, holding whatever JSON can. The base class stands for a toolset that has none."""

    async def get(self, key: str, default: Any = None) -> Any:
        raise _not_granted()

    async def set(self, key: str, value: Any) -> None:
        raise _not_granted()

    async def delete(self, key: str) -> None:
        raise _not_granted()

    async def keys(self) -> list[str]:
        raise _not_granted()


def _not_granted() -> BotyardError:
    return BotyardError("This toolset has no storage. Its entry in the catalog needs `storage: true`.")
