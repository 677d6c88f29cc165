"""The process around a serving yard: its signals, and what it tells the operator."""

import asyncio
import gc
import os
import signal
import sys

from botyard.common.logs import get_logger
from botyard.models.contract import Progress
from botyard.service.console import links
from botyard.service.http.site import Site
from botyard.store.records import Event
from botyard.yard import Yard

log = get_logger(__name__)


async def serve(yard: Yard, *, prints_link: bool = True) -> None:
    stopping = asyncio.Event()

    def stop() -> None:
        if stopping.is_set():
            os._exit(1)  # As safe as any crash.
        log.info("Stopping once the running turns have finished. Signal again to stop now.")
        stopping.set()
        yard.store.stop_waiting()

    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))

    gc.set_threshold(20_000)
    _skip_the_command_line_of_httpx()
    with yard.store.subscribed(_on_event):
        async with yard.serving(), Site(yard).running() as address:
            links.note_address(yard, address)
            if prints_link:  # Not logged, as a log may be kept where others can read it.
                link = await links.sign_in_link(yard)
                print(f"Console (the link works once, within an hour): {link}", flush=True)
            else:
                log.info("Console at %s. `botyard console` prints a link to sign in.", address)
            for warning in yard.warnings:
                log.warning("%s", warning)
            bots = yard.setup().bots
            log.info("Serving %s from %s", ", ".join(bots), yard.store.database)
            if not any(bot.is_on(channel) for bot in bots.values() for channel in bot.channels):
                log.warning("No channel is on. Put a platform's tokens in .env; no restart is needed.")
            warming = asyncio.create_task(_warm_up(yard))
            await stopping.wait()
            warming.cancel()
    log.info("Stopped")


class _LoggedProgress(Progress):
    def status(self, line: str) -> None:
        log.info("%s", line)


async def _warm_up(yard: Yard) -> None:
    """Load the models of the bots that people can reach, before the first message has to wait for one."""
    for bot in yard.setup().bots.values():
        if any(map(bot.is_on, bot.channels)) and (
            notice := await yard.warm_up(yard.scope(bot.id), _LoggedProgress())
        ):
            log.warning("%s: %s", bot.id, notice)
    _spare_the_collector()


def _skip_the_command_line_of_httpx() -> None:
    """httpx loads it, with rich, pygments and click, unless that fails. They take 4 MB."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def _spare_the_collector() -> None:
    """The SDKs' classes last for good, and each full collection would stall every chat to walk them."""
    gc.collect()
    gc.freeze()


def _on_event(event: Event) -> None:
    details = event.details
    if event.kind == "channel.ready":
        _spare_the_collector()
    elif event.kind == "pairing.requested":
        log.info(
            "%s: %s asks to be let in: botyard pending approve %s",
            event.bot,
            details["principal"],
            details["code"],
        )
    elif event.kind == "wait.opened" and details["of"] == "approval":
        log.info("%s: request %s needs approval. See: botyard pending", event.bot, details["wait"])
    elif event.kind == "input.set_aside":
        log.error("%s: input %s failed repeatedly and was set aside", event.bot, details["input"])
    else:
        log.debug("%s %s %s %s", event.kind, event.bot, event.conversation_id or "", details)
