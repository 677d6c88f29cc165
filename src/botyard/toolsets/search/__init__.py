"""The `search` toolset."""

from dataclasses import replace

from botyard.definitions.search import SearchSpec
from botyard.tools import Toolset
from botyard.toolsets.search import manual, registry, tools

toolset = Toolset([*registry.toolset, *tools.toolset, *manual.toolset])


def under(spec: SearchSpec, bound: Toolset) -> Toolset:
    """The toolset as the yard's settings leave it."""
    off = "the search index is switched off by yard.search.enabled"
    return Toolset(
        each if spec.enabled or not each.name.startswith("search_") else replace(each, withheld=lambda _: off)
        for each in bound
    )
