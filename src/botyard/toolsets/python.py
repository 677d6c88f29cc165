"""Runs a model's Python in Monty: an interpreter with no way out, in a process that lasts for one call."""

import ast
import asyncio
from datetime import datetime
from importlib.util import find_spec
from typing import Annotated

from pydantic import StringConstraints

from botyard.common.extras import MissingExtra, import_extra
from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.runtime.facilities import Facilities
from botyard.tools import ToolError, Toolset

TIME_LIMIT_S = 10
MEMORY_MIB = 256
DEEPEST = 1000
LONGEST_CODE = 100_000
LONGEST_OUTPUT = 100_000
LONGEST_TRACEBACK = 2000
AT_ONCE = 2

MODULES = """asyncio base64 binascii bisect collections colorsys copy csv dataclasses datetime decimal fnmatch
functools hashlib itertools json keyword math os pathlib posixpath random re stat statistics sys time tomllib
typing unicodedata""".split()  # noqa: SIM905

_NO_FILES = "There are no files and no network here. Put the data in the code."
_ADVICE: dict[type[BaseException], str] = {
    ModuleNotFoundError: f"Nothing can be installed. There are parts of: {', '.join(MODULES)}.",
    ImportError: "The modules here have only their commonest names. Do without this one.",
    NotImplementedError: "This is a subset of Python. Write it in a plainer way.",
    PermissionError: _NO_FILES,
    TimeoutError: f"The limit is {TIME_LIMIT_S} s.",
    MemoryError: f"The limits are {MEMORY_MIB} MiB of memory, and {LONGEST_OUTPUT:,} bytes of printing.",
}

toolset = Toolset()


class _Interpreters:
    """However many calls there are, only a few take the machine's cores and memory."""

    def __init__(self, facilities: Facilities) -> None:
        self.room = asyncio.Semaphore(AT_ONCE)

    async def close(self) -> None:
        """Each process ends with its call."""


@toolset.tool(
    permission="read",
    guests={"": False},  # It reaches nothing, but it does spend the machine's time.
    withheld=lambda scope: None if find_spec("pydantic_monty") else str(MissingExtra("python")),
)
async def run_python(
    context: CallContext, code: Annotated[str, StringConstraints(max_length=LONGEST_CODE)]
) -> str:
    """Run Python for calculations and data, and get what it prints and its last expression.

    It has no files, network or packages, and keeps nothing between calls.
    """
    await import_extra("pydantic_monty", "python")
    code = await in_thread(lambda: _keeping_last_value(code))
    async with context.facilities.get(_Interpreters).room:
        return await _run(code, context.now)


async def _run(code: str, now: datetime) -> str:
    import pydantic_monty as monty

    limits = monty.ResourceLimits(
        max_feed_duration_secs=TIME_LIMIT_S, max_memory=MEMORY_MIB * 2**20, max_recursion_depth=DEEPEST
    )
    policy = monty.OSPolicy(datetime=now, sleep="zero")
    printed = monty.CollectString(LONGEST_OUTPUT)
    try:
        async with monty.AsyncMonty() as pool, pool.checkout(limits=limits, os_policy=policy) as session:
            await session.feed_run(code, inputs={"_result": None}, print_callback=printed)
            # Only text comes out, as a value can be huge, or take for ever to spell.
            spell = f"'' if _result is None else repr(_result)[:{LONGEST_OUTPUT + 1}]"
            value: str = await session.feed_run(spell, print_callback=printed)
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        advice = _ADVICE.get(type(error.exception()), "")
        raise ToolError(_lines(printed.output, error.display()[-LONGEST_TRACEBACK:], advice)) from None
    except monty.MontyCrashedError as error:
        reason = _ADVICE[TimeoutError] if error.timed_out else str(error)
        raise ToolError(_lines(printed.output, f"The interpreter stopped. {reason}")) from None
    cut = f"[The value is cut off at {LONGEST_OUTPUT:,} characters.]" if len(value) > LONGEST_OUTPUT else ""
    return _lines(printed.output, value[:LONGEST_OUTPUT], cut) or "It ran, and printed nothing."


def _keeping_last_value(code: str) -> str:
    """Assign the last expression to `_result`, so that the value stays in the interpreter."""
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Monty will say what is wrong, unless it knows newer syntax than we do. Then the last line may do.
        above, _, last_line = code.rstrip().rpartition("\n")
        return f"{above}\n{_keeping_last_value(last_line)}" if above else f"{code}\npass"
    if not statements or not isinstance(last := statements[-1], ast.Expr):
        return code
    source = code.encode()  # Columns count bytes.
    start = sum(map(len, source.splitlines(keepends=True)[: last.lineno - 1])) + last.col_offset
    return (source[:start] + b"_result = " + source[start:]).decode()


def _lines(*parts: str) -> str:
    return "\n".join(part.removesuffix("\n") for part in parts if part)
