"""The ways a platform fails. Adapters raise these; the yard decides what to do about each."""

from botyard.common.errors import BotyardError


class ChannelError(BotyardError):
    """Its message says why, and what to do if a person can do anything."""


class Unavailable(ChannelError):
    """Nothing was posted, and a later try may work."""


class RateLimited(Unavailable):
    def __init__(self, retry_after: float) -> None:
        super().__init__(f"rate limited for {retry_after:g} s")
        self.retry_after = retry_after


class Misconfigured(Unavailable):
    """Nothing works until a person fixes a token, scope or setting."""


class OutcomeUnknown(ChannelError):
    """The message may or may not have been posted."""


class Undeliverable(ChannelError):
    """This message can never be posted in this place."""


class TooLarge(Undeliverable):
    """A file is over the limit."""


class RoomMoved(ChannelError):
    """Nothing was posted, because the room has a new id."""

    def __init__(self, new_room: str) -> None:
        super().__init__(f"the room is now {new_room}")
        self.new_room = new_room
