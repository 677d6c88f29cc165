"""Committing what Slack delivers, in order, and fetching what it has given up delivering."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from botyard.channel import Host, Incoming, Place, RateLimited, Unavailable, Undeliverable, backoff
from botyard_slack.api import Api, Json, MissingScope
from botyard_slack.cursors import Cursors
from botyard_slack.reader import Reader, written_in
from botyard_slack.rendering import key_of
from botyard_slack.settings import SlackSettings


class Intake:
    def __init__(
        self, settings: SlackSettings, host: Host, api: Api, reader: Reader, cursors: Cursors
    ) -> None:
        self._settings = settings
        self._host = host
        self._api = api
        self._reader = reader
        self._cursors = cursors
        self._queue = asyncio.Lock()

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

    async def _commit(self, reading: Coroutine[Any, Any, Incoming]) -> None:
        async with self._in_order(reading) as incoming:
            await self._host.receive(incoming)

    async def _take_message(self, room: str, message: Json, likely_team: str | None) -> None:
        if not self._reader.is_spoken(message):
            return
        ts, written = message["ts"], written_in(room, message)
        async with self._in_order(self._reader.message(room, message, likely_team)) as incoming:
            is_ours = incoming.addressed or not self._settings.settings_in(room, written.thread).mention
            followed = [p for p in {written, incoming.place} if is_ours or self._cursors.follows(p)]
            checkpoint: dict[str, str] = {}
            for place in followed:
                checkpoint |= self._cursors.checkpoint(place, ts)
            try:
                await self._host.receive(replace(incoming, checkpoint=checkpoint))
            except Exception:
                self._cursors.open_gap(written)  # Or a later message would move the cursor past this one.
                raise
            for place in followed:
                self._cursors.advance(place, ts)

    @asynccontextmanager
    async def _in_order(self, reading: Coroutine[Any, Any, Incoming]) -> AsyncIterator[Incoming]:
        """Events look up their names side by side, but are committed in the order in which they came."""
        read = asyncio.create_task(reading)
        try:
            async with self._queue:
                yield await read
        finally:
            read.cancel()
