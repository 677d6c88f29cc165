"""Who is behind a user id, which Slack's events do not say."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from botyard.channel import ChannelError, Host
from botyard_slack.api import Api, MissingScope, channel_errors

PATIENCE = 1.5
"""Seconds that an event waits for look-ups, out of the three in which Slack wants it acknowledged."""


@dataclass(frozen=True)
class Person:
    name: str
    team: str | None


class People:
    def __init__(self, api: Api, host: Host) -> None:
        self._api = api
        self._host = host
        self._known: dict[str, Person] = {}
        self._lookups: dict[str, asyncio.Task[None]] = {}
        self._permitted = True

    async def find(self, users: Collection[str]) -> dict[str, Person]:
        """Those who can be found in time. A slow look-up goes on, for the next event's sake."""
        if self._permitted and (unknown := set(users) - self._known.keys()):
            for user in unknown - self._lookups.keys():
                self._lookups[user] = asyncio.create_task(self._look_up(user))
            await asyncio.wait([self._lookups[user] for user in unknown], timeout=PATIENCE)
        return {user: self._known[user] for user in users if user in self._known}

    def close(self) -> None:
        for lookup in self._lookups.values():
            lookup.cancel()

    async def _look_up(self, user: str) -> None:
        try:
            with channel_errors():
                found = (await self._api.client.users_info(user=user))["user"]
        except MissingScope as error:
            if self._permitted:
                self._host.warn(f"People are shown by their ids. {error}")
            self._permitted = False
        except ChannelError:
            pass  # The id stands in for the name, and their next message tries again.
        else:
            name = found.get("profile", {}).get("display_name") or found.get("real_name") or found.get("name")
            self._known[user] = Person(name or user, found.get("team_id"))
        finally:
            del self._lookups[user]
