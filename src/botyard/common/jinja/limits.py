"""Bounds on a template's time and memory. Jinja's own sandbox only guards attributes."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from botyard.common.templates import TemplateError

LONGEST_SOURCE = 20_000
LONGEST_OUTPUT = 1_000_000
LONGEST_RANGE = 10_000
LARGEST_VALUE = 4_000_000
"""In characters, as is the next. An item of a list or mapping counts as a few."""
MOST_HANDLED = 30_000_000
MOST_BITS = 1024
CPU_SECONDS = 0.5
_ITEM = 8


class Meter:
    def __init__(self) -> None:
        self._deadline = time.thread_time() + CPU_SECONDS
        self._handled = 0
        self._sizes: dict[int, tuple[object, int]] = {}
        """Each container is held, so that its id is not used again."""

    def tick(self) -> None:
        if time.thread_time() > self._deadline or self._handled > MOST_HANDLED:
            raise TemplateError("The template does too much work. Loop over less.")

    def charge(self, value: Any) -> Any:
        self._handled += (size := self.size(value))
        expect(size)
        self.tick()
        return value

    def size(self, value: object) -> int:
        """A part that is there twice counts twice, as it would when written out."""
        if isinstance(value, str):
            return len(value)
        if isinstance(value, int):
            expect_bits(value.bit_length())
            return value.bit_length() // 3
        if not isinstance(value, dict | list | tuple):
            return 0
        if id(value) not in self._sizes:
            parts = [*value, *value.values()] if isinstance(value, Mapping) else value
            expect(_ITEM * len(parts))
            self._sizes[id(value)] = value, _ITEM * len(parts) + sum(map(self.size, parts))
        return self._sizes[id(value)][1]


meter: ContextVar[Meter] = ContextVar("meter")


@contextmanager
def metering() -> Iterator[None]:
    """Within another, it shares that one's allowance."""
    token = meter.set(meter.get(Meter()))
    try:
        yield
    finally:
        meter.reset(token)


def expect(size: int) -> None:
    """Refuse a value before it is made."""
    if size > LARGEST_VALUE:
        raise TemplateError(f"The template uses a value of over {LARGEST_VALUE:,} characters.")


def expect_bits(bits: int) -> None:
    if bits > MOST_BITS:
        raise TemplateError("The template uses a number that is too large.")
