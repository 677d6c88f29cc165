"""Commands about the chat itself."""

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import Origin, Role
from botyard.runtime import escalation, stopping
from botyard.runtime.commands.registry import COMMANDS, Speaker, command
from botyard.runtime.commands.sessions import still_open
from botyard.runtime.inbox import enqueue
from botyard.runtime.outbox import post
from botyard.runtime.sessions.cancelling import cancel


@command("help")
def help_(speaker: Speaker, _: str) -> str:
    """Show this list"""
    bot = speaker.bot
    lines = [f"- `/{each.usage}`: {each.summary}" for each in COMMANDS.values() if each.permits(speaker)]
    return "\n".join(
        [f"I am **{bot.id}**. {bot.description}".strip(), "", "Just write to me, or use:", "", *lines]
    )


@command("new", in_turn=True)
def new(speaker: Speaker, first_message: str) -> str:
    """Start afresh, with an empty history and the first agent"""
    speaker.check_controls_chat()
    tx, chat = speaker.tx, speaker.chat
    stopping.stop(tx, chat, spare=speaker.turn)
    if first_message:
        enqueue(tx, chat, Origin.PERSON, speaker.actor, speaker.budget_id, first_message)
    last = tx.entries.last(conversation_id=chat.id)
    # Whoever speaks next begins the new chat, and may have spoken already.
    next_up = tx.inputs.first(state="queued", conversation_id=chat.id, origin="person", command=None)
    starter = next_up.actor.principal if next_up else None
    cut = last.id if last else 0
    tx.conversations.update(
        chat,
        began_after=cut,
        history_after=cut,
        agent=chat.room_agent or chat.bot,
        started_by=starter,
        picks=(),
        summary="",
        pinned=None,
    )
    quiet = " I stay quiet here until /resume." if chat.silenced else ""
    return f"Started a new conversation.{quiet}{still_open(speaker)}"


@command("stop")
def stop(speaker: Speaker, _: str) -> str:
    """Stop what I am doing or waiting for"""
    tx, chat = speaker.tx, speaker.chat
    principal = speaker.actor.principal
    only = None if speaker.controls_chat else principal
    stopped = [
        stopping.stop(tx, root, only=only, withdraw=principal)
        for root in tx.conversations.busy_at(chat.address)
        if root.kind != "session"
    ]
    # A terminal that follows a session is there for nothing else.
    for followed in tx.conversations.at(chat.address, kind="session", status="open", reports_to=None):
        cancel(tx, followed)
        stopped.append(True)
    if not any(stopped):
        speaker.check_controls_chat()
    if speaker.controls_chat and (last := tx.inputs.last(conversation_id=chat.id)):
        # This is what ends an exchange with a bot outside the yard.
        tx.budgets.update_all({"id": last.budget_id}, bot_messages=0, told_of=("bot_messages",))
    return ("Stopped." if any(stopped) else "There is nothing to stop.") + still_open(speaker)


@command("resume [ID]")
def resume(speaker: Speaker, chat_id: str) -> str:
    """Give me back a chat that was handed to a person"""
    tx, here = speaker.tx, speaker.chat
    chat = tx.conversations.first(id=chat_id.lower() or here.id, bot=here.bot, silenced=True)
    if chat is None or (
        chat.id != here.id and not escalation.may_resume_from(tx, speaker.bot, speaker.role, here)
    ):
        raise BotyardError(f"{'No such chat is' if chat_id else 'This chat is not'} waiting for /resume.")
    if speaker.role is Role.GUEST:
        speaker.check_controls_chat()
    escalation.resume(tx, chat, speaker.actor)
    if chat.id == here.id:
        return escalation.BACK
    post(tx, chat.address, escalation.BACK)
    return "I am answering in that chat again."


@command("agent [ID]", in_turn=True, least_role=Role.MEMBER)
def agent(speaker: Speaker, agent_id: str) -> str:
    """List the agents, or talk to one"""
    roster = speaker.bot.roster
    if not agent_id:
        marks = {speaker.chat.agent: " (active)"}
        lines = (f"- **{each}**{marks.get(each, '')}: {spec.description}" for each, spec in roster.items())
        return "\n".join(line.removesuffix(": ") for line in lines)
    speaker.check_controls_chat()
    if agent_id not in roster:
        raise BotyardError(f"There is no such agent. {suggest(agent_id, roster)}")
    speaker.tx.conversations.update(speaker.chat, agent=agent_id)
    speaker.tx.emit("agent.switched", speaker.chat, agent=agent_id)
    return f"You are now talking to **{agent_id}**."


@command("status")
def status(speaker: Speaker, _: str) -> str:
    """Show the agent, the model, what is under way and what it has cost"""
    tx, chat, scope = speaker.tx, speaker.chat, speaker.scope
    states = [each.state for each in tx.inputs.find(state=("active", "queued"), root_id=chat.id)]
    total = tx.spending.total(chat.created_at, root_id=chat.id)
    lines = [
        f"Agent: **{scope.agent_id}**, on `{speaker.setup.model(scope).name}`",
        f"You: `{speaker.actor.principal}`, {speaker.role}",
        f"Now: {'working' if 'active' in states else 'idle'}, with {states.count('queued')} queued",
        *(["Handed to a person, until /resume"] if chat.silenced else []),
        *(f"Waiting: {wait.kind} `{wait.id}`" for wait in tx.waits.find(state="open", root_id=chat.id)),
        *(
            f"Session: `{each.id}`"
            for each in tx.conversations.at(chat.address, kind="session", status="open")
        ),
        f"Used in this chat: {total.requests:,} model requests, {total.tokens:,} tokens, ${total.usd:.4f}",
    ]
    return "\n".join(f"- {line}" for line in lines)
