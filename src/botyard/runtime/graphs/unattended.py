"""Running a saved graph when no turn asks for it."""

import json
from collections.abc import Mapping
from typing import Any

from botyard.common.words import Actor, Origin
from botyard.runtime.graphs.commands import START
from botyard.runtime.inbox import enqueue
from botyard.store import Transaction
from botyard.store.records import Conversation, Input


def start_saved(
    tx: Transaction,
    conversation: Conversation,
    actor: Actor,
    budget_id: str,
    graph_id: str,
    inputs: Mapping[str, Any],
    **more: Any,
) -> Input:
    """The conversation asks no model. It concludes with the graph's output, or with why there is none."""
    text = json.dumps({"graph": graph_id, "inputs": dict(inputs)}, ensure_ascii=False)
    return enqueue(tx, conversation, Origin.TRIGGER, actor, budget_id, text, command=START, **more)
