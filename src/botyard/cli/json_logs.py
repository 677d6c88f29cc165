"""A log of one JSON object a line, which nothing else in the process can break."""

import json
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from time import monotonic

from botyard.cli.logs import install
from botyard.common import observing
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger

_IDS = ("bot", "channel", "conversation_id", "turn_id", "call_id", "trace_id")
_FACTS = "botyard_facts"
_STANDARD_OUTPUTS = (1, 2)

log = get_logger(__name__)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(line | getattr(record, _FACTS, _ids_of(observing.current())))


def _ids_of(work: observing.Work | None) -> dict[str, observing.Fact]:
    if work is None:
        return {}
    return _ids_of(work.parent) | {name: work.facts[name] for name in _IDS if name in work.facts}


@contextmanager
def _logged_at_its_end(work: observing.Work) -> Iterator[None]:
    began = monotonic()
    try:
        yield
    finally:
        facts = _ids_of(work) | work.facts | {"work": work.kind, "seconds": round(monotonic() - began, 3)}
        level = logging.INFO if work.kind == "turn" else logging.DEBUG
        log.log(level, "%s ended: %s", work.kind, facts["outcome"], extra={_FACTS: facts})


@contextmanager
def logging_json(*, verbose: bool) -> Iterator[None]:
    """To standard error. The error that ends the process is a line too."""
    handler = logging.StreamHandler(os.fdopen(os.dup(2), "w"))
    install(handler, logging.DEBUG if verbose else logging.INFO, JsonFormatter())
    observing.observers.append(_logged_at_its_end)
    with _stray_output_logged():
        try:
            yield
        except Exception as error:
            log.critical("%s", error, exc_info=not isinstance(error, BotyardError))
            raise SystemExit(1) from None
        finally:
            observing.observers.remove(_logged_at_its_end)


@contextmanager
def _stray_output_logged() -> Iterator[None]:
    """By descriptor, since native libraries and child processes write there as well as `print`."""
    reading, writing = os.pipe()

    def relay() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            for line in filter(str.strip, lines):
                get_logger("botyard.output").info("%s", line)

    relaying = threading.Thread(target=relay, name="output", daemon=True)
    relaying.start()
    originals = {number: os.dup(number) for number in _STANDARD_OUTPUTS}
    for number in originals:
        os.dup2(writing, number)
    os.close(writing)
    printing, sys.stdout = sys.stdout, sys.stderr  # Which is flushed at each line.
    try:
        yield
    finally:
        sys.stderr.flush()
        sys.stdout = printing
        for number, original in originals.items():
            os.dup2(original, number)
            os.close(original)
        relaying.join(1)  # A child that lives on may hold the pipe open.
