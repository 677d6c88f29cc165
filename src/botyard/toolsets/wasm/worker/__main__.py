"""Reads a job as a line of JSON and writes how it ended. On the way it may ask the yard for things."""

import json
import os
import signal
import sys
from typing import Any

from .engine import Failed
from .loading import describe
from .running import call


def _tell(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _ask(function: str, arguments: list[Any]) -> Any:
    _tell(asks=function, arguments=arguments)
    return json.loads(sys.stdin.readline())


def main() -> None:
    job = json.loads(sys.stdin.readline())
    signal.alarm(job["lifetime_s"])  # In case the yard dies first.
    try:
        _tell(result=call(_ask, **job["call"]) if "call" in job else describe(**job["describe"]))
    except Failed as failure:
        _tell(error=str(failure))
    os._exit(0)  # wasmtime's threads must not call back into an interpreter that is shutting down.


main()
