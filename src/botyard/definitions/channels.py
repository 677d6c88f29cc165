"""What every channel's settings have in common. Each adapter adds its own."""

from typing import Any

from botyard.definitions.fields import Many, Spec


class ChannelSettings(Spec):
    allow: Many[str] = []
    """Who is a member: people's ids, or groups such as `room:ID`. `*` admits anyone else as a guest."""
    allow_bots: Many[str] = []
    """Ids of other bots whose messages are heard."""
    pairing: bool = True
    """Whether a stranger's direct message gets a pairing code. Otherwise it gets no answer."""

    def connection(self) -> dict[str, Any]:
        """The adapter's own settings. A change in them restarts the channel."""
        return self.model_dump(exclude=set(ChannelSettings.model_fields))

    def why_off(self) -> str | None:
        """Why this channel is switched off, such as "its token is empty", or None when it is on."""
        return None
