"""Asking people, working with other agents, and reaching tools that are not offered."""

import json
from collections.abc import Collection
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from botyard.channel import Place
from botyard.common.names import suggest
from botyard.common.words import Origin
from botyard.runtime import escalation, questions
from botyard.runtime.budgets import used_up
from botyard.runtime.contexts import AtomicContext, CallContext, Forward
from botyard.runtime.step import PARKED, Outcome
from botyard.tools import AnyTool, Scope, ToolError, Toolset, find_tool
from botyard.toolsets.parameters import Seconds, Text

toolset = Toolset()


@toolset.tool(permission="read")
def ask_user(
    context: AtomicContext,
    prompt: Text,
    choices: Annotated[list[Text], Field(max_length=10)] | None = None,
    timeout_s: Seconds | None = None,
) -> Outcome:
    """Ask the person a question, and stop until they answer.

    Args:
        choices: Shown as buttons. The person may still answer in their own words.
    """
    timeout = timedelta(seconds=timeout_s) if timeout_s else None
    return questions.ask(context.step, context.call, prompt, choices or (), timeout)


def _cannot_switch(scope: Scope) -> str | None:
    if scope.kind != "chat":
        return "only a chat can be handed over"
    return None if scope.handoff_targets else "there is no agent to switch to"


@toolset.tool(permission="read", withheld=_cannot_switch)
def switch_to_agent(context: AtomicContext, agent_id: str, prompt: Text) -> Outcome:
    """Hand this chat to another agent, which answers next and keeps the chat.

    Args:
        prompt: A note that tells the agent what the person needs.
    """
    step = context.step
    _check_agent(agent_id, context.scope.handoff_targets)
    if not step.spend("handoffs"):
        return Outcome(f"{used_up('handoffs')} Answer the person yourself.", is_error=True)
    step.tx.conversations.update(step.conversation, agent=agent_id)
    step.tx.emit("agent.switched", step.conversation, agent=agent_id)
    step.enqueue(step.conversation, Origin.HANDOFF, prompt, source=context.agent)
    return Outcome(f"The chat now belongs to {agent_id}.", then="end_turn")


@toolset.tool(
    permission="read",
    aliases=("call_agent", "run_agent"),
    withheld=lambda scope: None if scope.colleagues else "there is no other agent to invoke",
)
def invoke_agent(
    context: AtomicContext, agent_id: str, prompt: Text, operation: str | None = None
) -> Outcome:
    """Give another agent a task and get its answer. It does not see this conversation.

    Args:
        operation: One of the agent's named operations, to apply to the prompt.
    """
    step = context.step
    _check_agent(agent_id, context.scope.colleagues)
    if operation:
        operations = context.scope.bot.roster[agent_id].operations
        if operation not in operations:
            raise ToolError(f"{agent_id} has no operation '{operation}'. {suggest(operation, operations)}")
        template = operations[operation].prompt
        prompt = template.replace("{prompt}", prompt) if "{prompt}" in template else f"{template}\n\n{prompt}"
    child = step.start_child(step.conversation, context.bot, agent_id)
    wait = step.open_wait("child", context.call)
    step.enqueue(child, Origin.BOT, prompt, source=context.agent, wait_id=wait.id)
    return PARKED


def _cannot_escalate(scope: Scope) -> str | None:
    if scope.kind != "chat":
        return "only a chat can be handed to a person"
    if scope.bot.escalate is None:
        return "the bot's file names no `escalate` room"
    channel = scope.bot.escalate.to.partition(":")[0]
    return None if scope.bot.is_on(channel) else f"{channel} is off, so nobody could be called"


@toolset.tool(permission="read", withheld=_cannot_escalate)
def escalate(context: AtomicContext, summary: Annotated[Text, Field(max_length=2000)]) -> Outcome:
    """Hand this chat to a person, and go quiet in it.

    Args:
        summary: What they need to know.
    """
    chat, settings = context.step.conversation, context.scope.bot.escalate
    assert settings
    channel = context.facilities.connected(chat.address)
    person = context.principal.partition(":")[2] if chat.direct else ""
    link = channel.link(Place(chat.room, chat.thread), person) if channel else None
    escalation.escalate(context.step, settings, summary, link)
    return Outcome("A person has been asked to take over.", then="end_turn")


@toolset.tool(permission="read")
async def list_toolset_tools(context: CallContext, toolset_id: str) -> list[dict[str, Any]]:
    """List the tools in a toolset that call_tool can reach, with their parameters."""
    return [
        {"name": tool.name, "description": tool.description, "parameters": tool.signature.schema}
        for tool in _reachable_in(context, toolset_id)
    ]


@toolset.tool(permission="read", forwards=True)
def call_tool(
    context: CallContext, toolset_id: str, tool_name: str, arguments: dict[str, Any] | None = None
) -> Forward:
    """Call a tool that list_toolset_tools has shown."""
    tool = find_tool(tool_name, _reachable_in(context, toolset_id))
    return Forward(context.toolbox.reachable[tool.id], json.dumps(arguments or {}))


def _reachable_in(context: CallContext, toolset_id: str) -> list[AnyTool]:
    toolsets = context.toolbox.reachable_toolsets
    if toolset_id not in toolsets:
        raise ToolError(f"There is no toolset '{toolset_id}' here. {suggest(toolset_id, toolsets)}")
    return toolsets[toolset_id]


def _check_agent(agent_id: str, permitted: Collection[str]) -> None:
    if agent_id not in permitted:
        raise ToolError(f"'{agent_id}' is not an agent that you can use. {suggest(agent_id, permitted)}")
