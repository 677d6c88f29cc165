"""What the tests of the Slack adapter share."""

from datetime import UTC, datetime

from botyard.channel import Button, Outgoing, Place
from botyard.testing.server import until
from botyard_slack.adapter import SlackChannel
from botyard_slack.settings import SlackSettings

DIRECT, ROOM = Place("D00000001"), Place("C00000001")
CHOICES = (Button("Staging", "a:1"), Button("Prod", "a:2"))


def running(slack, host, **changes):
    return host.running(SlackChannel(SlackSettings(**slack.settings() | changes), host))


def outgoing(text="Hello", place=DIRECT, buttons=(), key="key-1", **more):
    return Outgoing(key, place, text, datetime.now(UTC), buttons, **more)


async def heard(slack, host):
    """Everything committed once Slack has no more to deliver, without the repeats that the yard drops."""
    await until(lambda: not slack.courier.waiting)
    return list({event.key: event for event in host.events}.values())
