"""What a node is asked to do, and what its answer means."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

from botyard.common.errors import BotyardError
from botyard.common.marking import as_post, as_prompt
from botyard.common.templates import evaluate, render_structure
from botyard.definitions.graphs import MOST_BRANCHES, MOST_CHOICES, GraphSpec, NodeSpec, case_key
from botyard.runtime.graphs.run import Run, as_text


def task_of(run: Run, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """All that the node's conversation needs to know."""
    node, earlier = run.graph.nodes[name], values[name]
    if node.tool:
        return {"tool": node.tool, "arguments": render_structure(node.arguments, values)}
    if node.question is not None:
        question = run.outside.fill(node.question, values, as_post)
        if earlier and node.cases and not _case_for(node, earlier):
            question += f"\n\nPlease answer with one of: {', '.join(node.cases)}"
        timeout = node.timeout.total_seconds() if node.timeout else None
        return {"question": question, "choices": _choices(node, values), "timeout_s": timeout}
    prompt = run.outside.fill(node.prompt or "", values, as_prompt)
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


def output_of(run: Run, last: Any, *, is_posted: bool) -> Any:
    if (output := run.graph.output) is None:
        return last
    if not (is_posted and run.outside.reaches(output)):
        return render_structure(output, run.values(""))
    if isinstance(output, str):
        return run.outside.fill(output, run.values(""), as_post)
    return as_post("{{ all }}", {"all": render_structure(output, run.values(""))})


def target_of(graph: GraphSpec, name: str, value: Any) -> str:
    node = graph.nodes[name]
    if not node.cases:
        return graph.after(name)
    if target := _case_for(node, value):
        return target
    if node.question is not None:
        return name  # A person's slip should not lose the run.
    raise BotyardError(f"{_glimpse(value)} matches none of its cases: {', '.join(node.cases)}.")


def _case_for(node: NodeSpec, value: Any) -> str | None:
    targets = {case_key(case): to for case, to in node.cases.items()}
    return targets.get(case_key(as_text(value)), node.otherwise)


def _choices(node: NodeSpec, values: Mapping[str, Any]) -> list[str]:
    """A template that gives a list stands for its items."""
    given = render_structure(node.choices, values) or list(node.cases)
    choices = (as_text(item) for each in given for item in (each if isinstance(each, list) else [each]))
    return [choice for choice in choices if choice.strip()][:MOST_CHOICES]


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
