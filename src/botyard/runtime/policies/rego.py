"""Rego as an approval policy.

regopy runs in a process of its own: it cannot be interrupted, and a regular expression on a long text can
crash it.
"""

import asyncio
import json
import os
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from botyard.common.extras import MissingExtra
from botyard.policy.policies import Opinion, failure
from botyard.runtime.facilities import Facilities

TIMEOUT_S = 10

_WORKER = (sys.executable, "-P", str(Path(__file__).with_name("rego_worker.py")))


def missing_extra() -> str | None:
    return None if find_spec("regopy") else str(MissingExtra("rego"))


@lru_cache
def mistakes(source: str) -> list[tuple[int | None, str]]:
    """Each with its line, if it has one."""
    try:
        ran = subprocess.run(
            _WORKER,
            input=_job(source),
            capture_output=True,
            env=_environment(),
            timeout=TIMEOUT_S,
            check=True,
        )
    except subprocess.SubprocessError:
        return [(None, "regopy crashed or hung on these rules")]
    return [(line, message) for line, message in json.loads(ran.stdout)]


class Rego:
    """The yard's one worker, started on first use and again after a failure."""

    def __init__(self, facilities: Facilities) -> None:
        self._worker: Process | None = None
        self._in_use = asyncio.Lock()

    async def opinion(self, source: str, call: dict[str, Any]) -> Opinion:
        if missing_extra():
            return failure("The rego extra is not installed.")
        async with self._in_use:
            try:
                async with asyncio.timeout(TIMEOUT_S):
                    return await self._ask(_job(source, input=call))
            except TimeoutError:
                return failure(f"The rules took more than {TIMEOUT_S} s.")
            except (OSError, ValueError):
                return failure("The rules crashed on this call.")

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker and worker.returncode is None:
            worker.kill()
            await worker.wait()

    async def _ask(self, job: bytes) -> Opinion:
        if self._worker is None or self._worker.returncode is not None:
            self._worker = await asyncio.create_subprocess_exec(
                *_WORKER, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=_environment(), start_new_session=True
            )
        assert self._worker.stdin and self._worker.stdout
        try:
            self._worker.stdin.write(job)
            return Opinion(**json.loads(await self._worker.stdout.readline()))
        except BaseException:
            await self.close()  # Or else its late answer would be taken for the next call's.
            raise


def _job(source: str, **more: Any) -> bytes:
    return f"{json.dumps({'source': source, **more})}\n".encode()


def _environment() -> dict[str, str]:
    """Only what Python needs to start, since `opa.runtime()` shows it to the rules."""
    return {name: value for name, value in os.environ.items() if name in ("PYTHONPATH", "LD_LIBRARY_PATH")}
