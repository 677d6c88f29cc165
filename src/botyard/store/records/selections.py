"""Which tools a model is shown."""

from botyard.store.columns import record, unique


@record("selections", unique("conversation_id", "agent"))
class Selection:
    """Which of an agent's many tools a conversation's model is shown, by id."""

    id: int = 0
    conversation_id: str
    agent: str
    began_after: int
    """The conversation's, when this was made. After /new the two differ, and this no longer counts."""
    chosen: tuple[str, ...] = ()
    """For a message."""
    loaded: tuple[str, ...] = ()
    """By `load_tools`, the latest last."""
