"""The file in which a yard records where a harness comes from, and how it is installed."""

import io
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from ruamel.yaml import YAML

from botyard.definitions.bundles.origin import Text
from botyard.definitions.fields import Id, Matching, Spec
from botyard.definitions.files import read_text
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Unreadable
from botyard.definitions.source import Source
from botyard.definitions.tree import Node
from botyard.definitions.validation import validate

S = TypeVar("S", bound=Spec)


class Lock(Spec):
    url: str
    ref: str | None = None
    """Default: the repository's own branch."""
    commit: Annotated[str, Matching(r"[0-9a-f]{40}", "is not a whole commit id")] | None = None
    """What is installed. Without it, the harness is only registered."""
    into: Id | None = None
    """The bot that its shared parts join."""
    overrides: dict[str, Text] = {}

    def as_text(self) -> str:
        yaml, text = YAML(pure=True), io.StringIO()
        yaml.width = 10_000
        yaml.dump(self.model_dump(exclude_defaults=True), text)
        return f"# Written by `botyard harness`. Commit it with the files beside it.\n{text.getvalue()}"


def read_spec(path: Path, model: type[S], source: Source, advice: str) -> tuple[S, Node] | None:
    """A small file in which `${` means nothing. `advice` is for one that is empty or no mapping."""
    before = len(source.problems)
    try:
        tree = parse(read_text(path), source, advice)
    except Unreadable as error:
        source.report(error.line, "", error.message)
        return None
    for key, entry in tree.entries.items():
        entry.where, entry.dropped = key, entry.value is None
        if key not in model.model_fields:
            source.refuse(entry, f"unknown key. The keys are: {', '.join(model.model_fields)}.")
    spec = validate(tree, cast(Any, model), source, stand_in="")
    return (cast(S, spec), tree) if spec and len(source.problems) == before else None


def read_lock(path: Path, source: Source) -> tuple[Lock, Node] | None:
    return read_spec(path, Lock, source, "the file needs at least 'url: ...'.")
