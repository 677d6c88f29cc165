"""The one record of what this process is doing, which logs, metrics and traces all draw on.

It is process-wide because logging is. It holds ids, names and numbers, and never anybody's words.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import Literal, TypeAlias

from botyard.common.tally import Tally

Kind: TypeAlias = Literal["turn", "model_request", "tool_call", "delivery"]
Fact: TypeAlias = str | int | float


@dataclass
class Work:
    kind: Kind
    facts: dict[str, Fact]
    parent: "Work | None"
    is_over: bool = False


tally = Tally()
observers: list[Callable[[Work], AbstractContextManager[object]]] = []
"""Each is entered when a piece of work begins, and left once its outcome is known."""

_current: ContextVar[Work | None] = ContextVar("work", default=None)


def current() -> Work | None:
    """A task that a turn started, such as a server's, may outlive it."""
    work = _current.get()
    return None if work is None or work.is_over else work


def note(**facts: Fact) -> None:
    if work := current():
        work.facts.update(facts)


@contextmanager
def observed(kind: Kind, /, **facts: Fact) -> Iterator[None]:
    """Its `outcome` is `ok`, `error` or `stopped`, unless another is noted."""
    work = Work(kind, facts, None if kind in ("turn", "delivery") else current())
    began, token = monotonic(), _current.set(work)
    with ExitStack() as watching:
        for observer in observers:
            watching.enter_context(observer(work))
        try:
            yield
        except asyncio.CancelledError:
            facts["outcome"] = "stopped"
            raise
        except Exception as error:
            facts.update(outcome="error", error=type(error).__name__)
            raise
        finally:
            facts.setdefault("outcome", "ok")
            work.is_over = True
            _current.reset(token)
            tally.add(kind, facts, monotonic() - began)
