"""What stands in for served toolsets. A scenario starts no server and connects to none."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from botyard.common.errors import BotyardError
from botyard.common.words import PermissionClass
from botyard.runtime.servers import Servers
from botyard.tools import AnyTool, Arguments, Catalog, Listing, Mount
from botyard.tools.catalog import served_name
from botyard.tools.signature import SchemaSignature
from botyard.toolsets.served import serve, served_tool

_NAME = r"^[A-Za-z0-9_-]+$"


class Card(BaseModel):
    name: str = Field(pattern=_NAME)
    description: str = Field("A tool that only the scenario knows.", min_length=1)
    permission: PermissionClass = "write"
    parameters: dict[str, Any] = {}


Cards: TypeAlias = Mapping[str, list[Card]]
"""By toolset id."""

_Snapshot = TypeAdapter(list[Card])


def save_snapshot(root: Path, toolset: str, tools: Iterable[AnyTool]) -> Path:
    cards = [
        Card(
            name=each.name,
            description=each.description,
            permission=each.permission,
            parameters=each.signature.schema,
        )
        for each in tools
    ]
    file = _snapshot_file(root, toolset)
    file.write_bytes(_Snapshot.dump_json(cards, indent=2) + b"\n")
    return file


def find_cards(root: Path, catalog: Catalog, stubbed: Collection[str]) -> Cards:
    """From each toolset's snapshot. One that has none has the tools that are stubbed by their full ids."""
    cards = {}
    for toolset, entry in catalog.served.items():
        file, start = _snapshot_file(root, toolset), f"{served_name(toolset, entry)}__"
        names = [name.removeprefix(start) for name in stubbed if name.startswith(start) and len(name) <= 64]
        try:
            cards[toolset] = (
                _Snapshot.validate_json(file.read_bytes())
                if file.exists()
                else [Card(name=name) for name in dict.fromkeys(names) if re.match(_NAME, name)]
            )
        except (OSError, ValidationError):
            raise BotyardError(
                f"{file.name} cannot be read. Save it again with: botyard mcp snapshot {toolset}"
            ) from None
    return cards


def stand_ins(cards: Cards, catalog: Catalog) -> list[AnyTool]:
    mounts = [Mount("", toolset, entry, entry) for toolset, entry in catalog.served.items()]
    return [tool for mount in mounts for tool in StandInServers(cards).listing(mount).tools]


class StandInServers(Servers):
    def __init__(self, cards: Cards) -> None:
        super().__init__(serve)
        self._cards = cards

    def listing(self, mount: Mount) -> Listing:
        if mount.entry.mcp and mount.entry.mcp.disabled:
            return Listing(problem="it is disabled")
        return Listing([_stand_in(card, mount) for card in self._cards[mount.toolset]])

    def are_ready(self, mounts: Collection[Mount]) -> bool:
        return True


def _snapshot_file(root: Path, toolset: str) -> Path:
    return root / f"{toolset}.tools.json"


def _stand_in(card: Card, mount: Mount) -> AnyTool:
    def unstubbed(**_: object) -> NoReturn:
        raise AssertionError("A stub answers in its place.")

    signature = StandInSignature(card.parameters)
    return served_tool(
        mount, unstubbed, signature, name=card.name, description=card.description, permission=card.permission
    )


class StandInSignature(SchemaSignature):
    """A scenario's values are all text, so they are read as the types that the schema asks for."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        super().__init__(schema)
        self.takes_anything = not schema

    def validate(self, arguments: str) -> Arguments:
        with suppress(ValueError):
            arguments = json.dumps(_typed(json.loads(arguments), self.schema))
        return super().validate(arguments)


def _typed(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    choices = [each for each in (schema, *schema.get("anyOf", ())) if isinstance(each, dict)]
    if isinstance(value, dict):
        properties = {name: each for choice in choices for name, each in choice.get("properties", {}).items()}
        return {name: _typed(each, properties.get(name)) for name, each in value.items()}
    if isinstance(value, list):
        return [_typed(each, next((c["items"] for c in choices if "items" in c), None)) for each in value]
    kinds = [choice["type"] for choice in choices if "type" in choice]
    if isinstance(value, str) and kinds and not any("string" in kind for kind in kinds):
        with suppress(ValueError):
            return json.loads(value)
    return value
