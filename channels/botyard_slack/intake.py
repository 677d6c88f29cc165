"""Committing what Slack delivers, in order, and fetching what it has given up delivering."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from botyard.channel import Host, Incoming, Place, RateLimited, Unavailable, Undeliverable, backoff
from botyard_slack.api import Api, Json, MissingScope
from botyard_slack.cursors import Cursors
from botyard_slack.reader import Reader, written_in
from botyard_slack.rendering import key_of
from botyard_slack.settings import SlackSettings

MOST_IN_A_COMMIT = 100


@dataclass
class _Heard:
    incoming: Incoming
    written: Place | None
    """Where, if it is a message."""
    ts: str
    is_settled: bool = False
    error: Exception | None = None


class Intake:
    def __init__(
        self, settings: SlackSettings, host: Host, api: Api, reader: Reader, cursors: Cursors
    ) -> None:
        self._settings = settings
        self._host = host
        self._api = api
        self._reader = reader
        self._cursors = cursors
        self._waiting: list[_Heard] = []
        self._joining = asyncio.Lock()
        self._committing = asyncio.Lock()

    async def take(self, payload: Json) -> None:
        """Commit whatever the payload holds for the yard. Once this returns, it may be acknowledged."""
        event = payload.get("event", {})
        # In a room shared with outsiders, these fields may name our workspace whoever wrote.
        team = None if payload.get("is_ext_shared_channel") else event.get("team", payload.get("team_id"))
        if event.get("subtype") == "message_changed" and key_of(event.get("message", {})):
            # Another Botyard bot has finished a reply, whose previews were passed over.
            await self._take_message(event["channel"], event["message"], team)
        elif event.get("type") in ("message", "app_mention"):
            await self._take_message(event["channel"], event, team)
        elif event.get("type") == "agent_session_stopped":
            place = Place(event["channel"], event.get("thread_ts", ""))
            ts = max(event.get("streaming_message_ts") or [event["event_ts"]])
            await self._commit(self._reader.stop(place, event["user"], ts, team))
        elif payload.get("type") == "block_actions" or "command" in payload:
            read = self._reader.command if "command" in payload else self._reader.press
            await self._commit(read(payload))

    async def fill_gaps(self) -> None:
        """Fetch missed messages whenever a gap opens, until cancelled."""
        failures = 0
        while True:
            place = await self._cursors.next_gap()
            try:
                with self._cursors.filling(place) as since:
                    for message in await self._missed(place, since):
                        await self._take_message(place.room, message, message.get("team"))
                        if message.get("reply_count") and not place.thread:
                            self._cursors.open_gap(Place(place.room, message["ts"]))
            except RateLimited as limit:
                await self._host.clock.sleep(limit.retry_after)
            except Unavailable:
                failures += 1
                await self._host.clock.sleep(backoff(failures))
            else:
                failures = 0
                await self._host.save(self._cursors.checkpoint(place))

    async def _missed(self, place: Place, since: str) -> list[Json]:
        try:
            messages = [message async for page in self._api.pages(place, since) for message in page]
        except (MissingScope, Undeliverable) as error:
            self._host.warn(f"Cannot look for missed messages in {place.room}. {error}")
            return []
        # Every page of a thread begins with its root, however old.
        return sorted((message for message in messages if message["ts"] > since), key=lambda m: m["ts"])

    async def _take_message(self, room: str, message: Json, likely_team: str | None) -> None:
        if self._reader.is_spoken(message):
            reading = self._reader.message(room, message, likely_team)
            await self._commit(reading, written_in(room, message), message["ts"])

    async def _commit(
        self, reading: Coroutine[Any, Any, Incoming], written: Place | None = None, ts: str = ""
    ) -> None:
        """Events look up their names side by side, but are committed in the order in which they came.

        Those that come during one commit share the next, or a slow database would never catch up.
        """
        read = asyncio.create_task(reading)
        try:
            async with self._joining:
                self._waiting.append(heard := _Heard(await read, written, ts))
        finally:
            read.cancel()
        async with self._committing:
            while not heard.is_settled:
                await self._settle_the_oldest()
        if heard.error:
            raise heard.error

    async def _settle_the_oldest(self) -> None:
        batch, error = self._waiting[:MOST_IN_A_COMMIT], None
        try:
            await self._receive(batch)
        except Exception as failure:
            error = failure
        del self._waiting[: len(batch)]
        for heard in batch:
            heard.is_settled, heard.error = True, error
            if error and heard.written:
                self._cursors.open_gap(heard.written)  # Or a later message would move the cursor past it.

    async def _receive(self, batch: list[_Heard]) -> None:
        reached = sorted(
            ((heard.ts, place) for heard in batch for place in self._followed(heard)), key=itemgetter(0)
        )
        checkpoint: dict[str, str] = {}
        for ts, place in reached:
            checkpoint |= self._cursors.checkpoint(place, ts)
        *others, last = (heard.incoming for heard in batch)
        await self._host.receive(*others, replace(last, checkpoint=checkpoint))
        for ts, place in reached:
            self._cursors.advance(place, ts)

    def _followed(self, heard: _Heard) -> list[Place]:
        """The places whose cursors it moves."""
        if not (written := heard.written):
            return []
        needs_a_mention = self._settings.settings_in(written.room, written.thread).mention
        is_ours = heard.incoming.addressed or not needs_a_mention
        return [place for place in {written, heard.incoming.place} if is_ours or self._cursors.follows(place)]
