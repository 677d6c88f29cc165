"""What a node is asked to do, and what its answer means."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

from botyard.common.errors import BotyardError
from botyard.common.templates import evaluate, render, render_structure
from botyard.definitions.graphs import MOST_BRANCHES, GraphSpec, NodeSpec, case_key
from botyard.runtime.graphs.run import as_text


def task_of(node: NodeSpec, values: Mapping[str, Any]) -> dict[str, Any]:
    """All that the node's conversation needs to know."""
    if node.tool:
        return {"tool": node.tool, "arguments": render_structure(node.arguments, values)}
    if node.question is not None:
        choices = [render(choice, values) for choice in node.choices] or list(node.cases)[:10]
        timeout = node.timeout.total_seconds() if node.timeout else None
        return {"question": render(node.question, values), "choices": choices, "timeout_s": timeout}
    prompt = render(node.prompt or "", values)
    if node.is_json:
        prompt += "\n\nYour result must be only JSON."
    elif node.cases and not node.otherwise:
        prompt += f"\n\nYour result must be exactly one of: {', '.join(node.cases)}"
    return {"prompt": prompt, "tools": node.tools}


def items_of(node: NodeSpec, values: Mapping[str, Any]) -> list[Any]:
    """One for each branch."""
    if node.for_each is None:
        return list(node.fan_out or ())
    items = evaluate(node.for_each, values)
    items = _parsed(items) if isinstance(items, str) else items
    if not isinstance(items, list):
        raise BotyardError(f"for_each needs a list, and got {_glimpse(items)}.")
    if len(items) > MOST_BRANCHES:
        raise BotyardError(f"for_each got {len(items):,} items, and the limit is {MOST_BRANCHES}.")
    return items


def value_of(node: NodeSpec, answer: str) -> Any:
    if node.question is not None:
        return re.sub(r"\n\(Answered by \S+\.\)\Z", "", answer)
    return _parsed(answer) if node.is_json else answer


def target_of(graph: GraphSpec, name: str, value: Any) -> str:
    node = graph.nodes[name]
    if not node.cases:
        return graph.after(name)
    targets = {case_key(case): to for case, to in node.cases.items()}
    if target := targets.get(case_key(as_text(value)), node.otherwise):
        return target
    raise BotyardError(f"{_glimpse(value)} matches none of its cases: {', '.join(node.cases)}.")


def _parsed(text: str) -> Any:
    """Models like to put JSON in a code block."""
    block = re.fullmatch(r"(?s)```\w*\n(.*)```", text.strip())
    try:
        return from_json(block[1] if block else text, allow_inf_nan=False)
    except ValueError:
        raise BotyardError(f"{_glimpse(text)} is not JSON.") from None


def _glimpse(value: Any) -> str:
    text = " ".join(as_text(value)[:200].split())
    return repr(text if len(text) <= 80 else f"{text[:80]}…")
