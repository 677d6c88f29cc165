import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(function: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but a call that never returns takes no pool's place and lets us exit."""
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except StopIteration as error:  # asyncio cannot carry this one.
                future.set_exception(RuntimeError(repr(error)))
            except Exception as error:
                future.set_exception(error)
            except SystemExit as error:
                future.set_exception(RuntimeError(f"exited with status {error.code}"))

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)
