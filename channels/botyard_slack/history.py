"""Looking back through a room or thread."""

from collections import deque
from collections.abc import AsyncIterator
from datetime import datetime, timedelta

from botyard.channel import OutcomeUnknown, Place, Preview, Remark, Undeliverable
from botyard_slack.api import Api, Identity, Json, MissingScope, scope_may_be_missing
from botyard_slack.reader import Reader, has_words
from botyard_slack.rendering import is_preview, key_of, shows

CLOCK_SKEW = timedelta(minutes=5)


class History:
    def __init__(self, api: Api, me: Identity, reader: Reader) -> None:
        self._api = api
        self._me = me
        self._reader = reader

    async def earlier(self, place: Place, before: str, count: int) -> list[Remark]:
        if not place.thread or count < 1:
            return []
        first: list[Json] = []
        last: deque[Json] = deque(maxlen=count - 1)
        with scope_may_be_missing():
            async for page in self._api.pages(place, latest=before):
                for message in page:
                    unfinished = self._me.wrote(message) and is_preview(message)
                    # Every page begins with the thread's root.
                    is_new = message["ts"] < before and not (first and message["ts"] <= first[0]["ts"])
                    if is_new and has_words(message) and not unfinished:
                        (last if first else first).append(message)
        return await self._reader.remarks([*first, *last])

    async def find_message(self, place: Place, key: str, since: datetime) -> str | None:
        unmarked = False
        async for posted in self._own(place, since):
            if key_of(posted) == key:
                return str(posted["ts"])
            is_known = key_of(posted) or is_preview(posted) or posted.get("files")
            unmarked |= not is_known and _may_follow(posted, since)
        if unmarked:
            raise OutcomeUnknown("One of the bot's recent messages has no metadata to know it by.")
        return None

    async def find_preview(self, preview: Preview, since: datetime) -> str | None:
        async for posted in self._own(preview.place, since):
            if shows(posted, preview):
                return str(posted["ts"])
        return None

    async def has_file(self, place: Place, file_id: str, since: datetime) -> bool:
        async for posted in self._own(place, since):
            if any(file["id"] == file_id for file in posted.get("files", ())):
                return True
        return False

    async def _own(self, place: Place, since: datetime) -> AsyncIterator[Json]:
        """The bot's messages, back to `since` at least."""
        try:
            async for page in self._api.pages(place):
                for posted in filter(self._me.wrote, page):
                    yield posted
                if not place.thread and page and not _may_follow(page[-1], since):
                    return
        except (MissingScope, Undeliverable) as error:
            raise OutcomeUnknown(f"Cannot check whether the message arrived. {error}") from error


def _may_follow(message: Json, moment: datetime) -> bool:
    return float(message["ts"]) >= (moment - CLOCK_SKEW).timestamp()
