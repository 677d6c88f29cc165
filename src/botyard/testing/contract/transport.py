"""Everything that the contract needs to know about a channel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from botyard.common.clock import Clock
from botyard.testing.platform import FakePlatform, Post

Feature: TypeAlias = Literal["buttons", "files", "typing", "quotes", "thread history"]


def markdown_styles(fake: FakePlatform, post: Post) -> list[tuple[str, str]]:
    found = []
    for node in SyntaxTreeNode(MarkdownIt().parse(post.text)).walk():
        match node.type:
            case "strong":
                found.append(("bold", node.children[0].content))
            case "link":
                found.append(("link", str(node.attrs["href"])))
            case "code_inline":
                found.append(("code", node.content))
            case "fence":
                # The parser forgives a block that is never closed, and the platforms do not.
                assert node.map and post.text.splitlines()[node.map[1] - 1] == node.markup
                found.append(("block", node.content.removesuffix("\n")))
    return found


@dataclass(frozen=True)
class Transport:
    name: str
    fake: Callable[[Clock, str], FakePlatform]
    """Is given the yard's clock, and the address under which the bot's webhooks are."""
    limit: int
    """The longest message, in characters."""
    pings: str
    """Each way to mention somebody, in the platform's markup."""
    styles: Callable[[FakePlatform, Post], list[tuple[str, str]]] = markdown_styles
    """What a post shows as `bold`, `code` or a code `block`, and the address of each `link`."""
    mention_opens_thread: bool = True
    sends_exactly_once: bool = True
    """The bot can find out whether a post arrived, so it never has to mark one as a possible repeat."""
    lacks: tuple[Feature, ...] = ()
    """The optional parts that the adapter leaves out. Their tests are skipped."""

    def needs(self, feature: Feature) -> None:
        if feature in self.lacks:
            pytest.skip(f"{self.name} has no {feature}")
