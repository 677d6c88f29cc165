"""What a bot remembers."""

from botyard.store.columns import record


@record("memories")
class Memory:
    id: int = 0
    bot: str
    audience: str


@record("skills")
class Skill:
    id: int = 0
    bot: str
    audience: str
