"""A reply in progress: a native stream where Slack allows one, and otherwise a message that is edited."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from botyard.channel import Host, Outgoing, Place, Preview, RateLimited, Undeliverable
from botyard_slack.api import FEATURE_OFF, Api, Identity, Json, MissingScope, Refused, channel_errors
from botyard_slack.people import People
from botyard_slack.reader import Reader, is_direct
from botyard_slack.rendering import Stream, address, render, render_preview

# Each method has one allowance for the whole workspace. These leave some of it for final texts.
EDIT_PACE = 1.5
"""Of 50 edits a minute."""
STREAM_PACE = 0.75
"""Of 100 appends a minute."""
IDLE = timedelta(seconds=30)
"""A room whose previews have stood still this long takes no share of an allowance."""
FEATURE_RECHECK = timedelta(hours=1)


@dataclass(frozen=True)
class _Shown:
    room: str
    at: datetime
    stream: Stream | None


class Previews:
    """A handle is the message's `ts`. Any message can be edited by that alone, as after a restart."""

    def __init__(self, api: Api, me: Identity, host: Host, people: People, reader: Reader) -> None:
        self._client = api.client
        self._me = me
        self._host = host
        self._people = people
        self._reader = reader
        self._shown: dict[str, _Shown] = {}
        self._streams_from = host.clock.now()

    def pace(self, place: Place) -> float:
        now = self._host.clock.now()
        busy = [shown for shown in self._shown.values() if now - shown.at < IDLE]
        editing = {shown.room for shown in busy if not shown.stream}
        streaming = {shown.room for shown in busy if shown.stream}
        if place.room in streaming - editing:
            return STREAM_PACE * len(streaming)
        return EDIT_PACE * len(editing | {place.room})

    async def show(self, preview: Preview) -> str:
        ts = preview.handle
        if ts is None:
            return await self._begin(preview)
        stream = self._stream_of(ts)
        self._note(ts, preview, None)  # An append that ends in doubt cannot be repeated, but an edit can.
        if stream and (step := stream.advance(preview)):
            chunks, further = step
            try:
                if chunks:
                    with channel_errors():
                        await self._client.chat_appendStream(channel=preview.place.room, ts=ts, chunks=chunks)
            except RateLimited:
                self._note(ts, preview, stream)
                raise
            except Refused as refusal:
                if refusal.code == "stopped_by_user":
                    await self._report_stop(preview, ts)
                    return ts
            else:
                self._note(ts, preview, further)
                return ts
        await self._edit(preview.place.room, ts, render_preview(preview))
        return ts

    async def finish(self, ts: str, message: Outgoing) -> str:
        if message.file or message.mention:
            raise Undeliverable("An edit can neither add a file nor notify anybody.")
        # Ending a stream can only add to it. An edit sets the exact text, and can be repeated.
        await self._edit(message.place.room, ts, render(message), streaming=self._forget(ts))
        return ts

    async def withdraw(self, place: Place, ts: str) -> None:
        delete = partial(self._client.chat_delete, channel=place.room, ts=ts)
        try:
            await self._change(place.room, ts, delete, streaming=self._forget(ts))
        except Refused as refusal:
            if refusal.code not in ("message_not_found", "channel_not_found"):
                raise

    async def _begin(self, preview: Preview) -> str:
        if ts := await self._start_stream(preview):
            return ts
        with channel_errors(posting=True):
            posted = await self._client.chat_postMessage(**address(preview.place), **render_preview(preview))
        ts = str(posted["ts"])
        self._note(ts, preview, None)
        return ts

    async def _start_stream(self, preview: Preview) -> str | None:
        place, now = preview.place, self._host.clock.now()
        can_stream = place.thread and (preview.reader or is_direct(place.room)) and now >= self._streams_from
        if not (can_stream and (step := Stream().advance(preview))):
            return None
        chunks, stream = step
        recipient = await self._recipient(preview.reader) if preview.reader else {}
        try:
            with channel_errors(posting=True):
                started = await self._client.chat_startStream(
                    channel=place.room, thread_ts=place.thread, chunks=chunks, **recipient
                )
        except RateLimited as limit:  # Only about 20 streams may start in a minute.
            self._streams_from = now + timedelta(seconds=limit.retry_after)
        except (MissingScope, Refused) as refusal:
            if isinstance(refusal, MissingScope) or refusal.code in FEATURE_OFF:
                self._streams_from = now + FEATURE_RECHECK
        else:
            self._note(started["ts"], preview, stream)
            return str(started["ts"])
        return None

    async def _recipient(self, user: str) -> Json:
        person = (await self._people.find([user])).get(user)
        return {"recipient_user_id": user, "recipient_team_id": (person and person.team) or self._me.team}

    async def _report_stop(self, preview: Preview, ts: str) -> None:
        """For an app that is not sent the stop event. Slack's error does not say who pressed."""
        if preview.reader:
            await self._host.receive(await self._reader.stop(preview.place, preview.reader, ts))

    async def _edit(self, room: str, ts: str, content: Json, *, streaming: bool = False) -> None:
        update = partial(self._client.chat_update, channel=room, ts=ts, **content)
        await self._change(room, ts, update, streaming=streaming)

    async def _change(
        self, room: str, ts: str, change: Callable[[], Awaitable[object]], *, streaming: bool
    ) -> None:
        """Slack lets nothing change a live stream, so one is ended first, be it known of or not."""
        if streaming:
            with suppress(Refused), channel_errors():  # It has expired, or a person has stopped it.
                await self._client.chat_stopStream(channel=room, ts=ts)
        try:
            with channel_errors():
                await change()
        except Refused as refusal:
            if streaming or refusal.code != "streaming_state_conflict":
                raise
            await self._change(room, ts, change, streaming=True)

    def _note(self, ts: str, preview: Preview, stream: Stream | None) -> None:
        self._shown[ts] = _Shown(preview.place.room, self._host.clock.now(), stream)

    def _stream_of(self, ts: str) -> Stream | None:
        return self._shown[ts].stream if ts in self._shown else None

    def _forget(self, ts: str) -> bool:
        """Returns whether it was a stream."""
        shown = self._shown.pop(ts, None)
        return bool(shown and shown.stream)
