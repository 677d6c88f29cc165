"""Which tools a model is shown."""

from botyard.store.columns import record, unique


@record("selections", unique("conversation_id", "agent"))
class Selection:
    """Which of an agent's many tools a conversation's model is shown."""

    id: int = 0
    conversation_id: str
    agent: str
    tools: tuple[str, ...]
