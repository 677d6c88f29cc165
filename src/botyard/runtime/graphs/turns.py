"""The turns that graphs cause."""

import json
from datetime import timedelta
from typing import Any

from botyard.common.errors import BotyardError
from botyard.runtime import fences, questions
from botyard.runtime.endings import conclude, fail
from botyard.runtime.graphs import starting
from botyard.runtime.graphs.commands import NODE, REPORT, START
from botyard.runtime.graphs.tools import as_call, reachable
from botyard.runtime.spilling import CALL_TOOL
from botyard.runtime.step import Step

COMMANDS = (START, REPORT, NODE)


def begin(step: Step) -> None:
    taken = step.input
    if taken.command == REPORT:
        _end(step, taken.text, failed=taken.is_error)
        return
    try:
        with step.tx.savepoint():
            (_do_node if taken.command == NODE else _start)(step, json.loads(taken.text))
    except BotyardError as error:
        fail(step, str(error))


def end_without_model(step: Step) -> None:
    """A node's one call has its result. Whatever comes later, such as a bot's reply, is passed up."""
    call = step.tx.calls.last(conversation_id=step.conversation.id)
    if call and step.conversation.serving:
        _end(step, call.result, failed=call.is_error)
    else:
        _end(step, step.input.text, failed=step.input.is_error)


def _end(step: Step, text: str, *, failed: bool) -> None:
    conclude(step, text, failed=failed)
    step.end_turn("failed" if failed else "done")


def _start(step: Step, order: dict[str, Any]) -> None:
    graph = starting.saved(step.setup.bots[step.conversation.bot], order["graph"])
    inputs = {name: value for name, value in order["inputs"].items() if name in graph.inputs}
    outside = tuple(name for name in order["outside"] if name in inputs)
    starting.start(step, None, order["graph"], graph, inputs, confined=False, outside=outside)
    step.end_turn()


def _do_node(step: Step, task: dict[str, Any]) -> None:
    scope = step.setup.scope(step.tx, step.input, step.conversation)
    assert scope
    toolbox = step.setup.toolbox(scope)
    if "tool" in task:
        step.add_call(*as_call(toolbox, task["tool"], task["arguments"]), entry_id=None)
    elif "question" in task:
        call = step.add_call("system__ask_user", json.dumps({"prompt": task["question"]}), entry_id=None)
        timeout = timedelta(seconds=task["timeout_s"]) if task["timeout_s"] else None
        step.settle(call, questions.ask(step, call, task["question"], task["choices"], timeout))
    else:
        if task["tools"] is not None:
            named = {reachable(toolbox, name).id for name in task["tools"]}
            fences.fence_in(step, named if named <= toolbox.offered.keys() else {*named, CALL_TOOL})
        step.add_prompt(task["prompt"], step.input.source)
