"""A turn's replies and calls as steps."""

from collections.abc import Callable
from dataclasses import replace

from botyard.common.words import Actor, Origin
from botyard.models.messages import Reply
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.retrying import tool_arguments
from botyard.runtime.sessions.reporting import in_brief
from botyard.runtime.setup import Setup
from botyard.runtime.step import SKIPPED
from botyard.service.scenarios.exchanges import Exchange, Inexpressible, has_words
from botyard.store import Transaction
from botyard.store.records import Call, Entry, Input, Wait
from botyard.store.stretches import Stretch
from botyard.tools import AnyTool, UnknownTool, all_tools, find_tool

_HARMLESS = "misc"
"""The toolset that needs no stubs."""


class Script:
    def __init__(
        self, tx: Transaction, setup: Setup, chat: Stretch, presser: Callable[[Actor, Wait | None], str]
    ) -> None:
        self._tx, self._setup, self._chat, self._presser = tx, setup, chat, presser
        self._exchanges: list[Exchange] = []
        self._asked: Wait | None = None
        """The latest approval, which is the only one whose buttons can be pressed."""
        self._always: set[tuple[str, str]] = set()
        self.agent = chat.conversation.bot
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def begin(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)

    def take(self) -> list[Exchange]:
        taken, self._exchanges = self._exchanges, []
        return taken

    def replies_to(self, turn: Input, within: Stretch | None = None) -> list[Entry]:
        own = (each for each in (within or self._chat).entries if each.input_id == turn.id)
        return [each for each in own if each.message["kind"] != "prompt"]

    def had_enclosures(self, turn: Input) -> bool:
        prompt = next(each for each in self._chat.entries if each.input_id == turn.id)
        return bool(prompt.message.get("text") != turn.text)

    def decide(self, result: Input) -> None:
        """The press of a button that ended an approval."""
        wait, is_denied = self._tx.waits.get(result.wait_id or ""), result.text.startswith("Denied by")
        if self._asked is None or wait.id != self._asked.id or (result.is_error and not is_denied):
            raise Inexpressible("an approval ran out or was given out of turn")
        label = "Deny" if is_denied else "Always" if wait.decision == "always" else "Approve"
        self.begin(Exchange({self._presser(wait.actor, wait): {"press": label}}))
        call = next(iter(self._chat.loose_calls[result.id]), None) or self._tx.calls.get(result.call_id or 0)
        if label == "Always":
            self._always.add((wait.actor.principal, wait.details["tool"]))
        if is_denied:
            self._now.expect("not_called", wait.details["tool"])
        else:
            self._outcome(
                result, call, self._chat, [each for each in self._chat.waits[call.id] if each != wait]
            )

    def play(self, turn: Input, within: Stretch | None = None) -> None:
        stretch, replies = within or self._chat, self.replies_to(turn, within)
        if turn.state != "done":
            raise Inexpressible("a turn failed, was stopped or has yet to end")
        if turn.origin is Origin.HANDOFF and replies and not within:
            self.agent = replies[0].agent
        for entry in replies:
            text, agent = Reply.model_validate(entry.message).text, entry.agent if within else None
            calls = [call for call in stretch.calls[entry.id] if call.result != SKIPPED]
            if not (text or calls):
                raise Inexpressible("the model gave an empty reply")
            if len(calls) > 1:
                self.note("Calls that the model made together are made one after another.")
            one_by_one: list[Call | None] = [*calls] or [None]
            for call in one_by_one:
                self._now.model(text, call, agent)
                if text and not within:
                    self._now.expect_message(text)
                text = ""
                if call:
                    self._outcome(turn, call, stretch, stretch.waits[call.id])

    @property
    def _now(self) -> Exchange:
        return self._exchanges[-1]

    def _outcome(self, turn: Input, call: Call, stretch: Stretch, waits: list[Wait]) -> None:
        if self._asked:
            waits = [each for each in waits if each.created_at >= self._asked.created_at]
        if approval := next((each for each in waits if each.kind == "approval"), None):
            if stretch is not self._chat:
                raise Inexpressible("a sub-agent needed an approval")
            self._asked = approval
            self._now.expect("approval", approval.details["tool"])
            return
        tool = self._tool(turn, call, stretch)
        tool_id = tool.id if tool else call.tool or call.name
        if call.permission is None:
            self._now.expect("refused", tool_id)
            return
        if call.verdict == "ask" and not call.cleared and (turn.actor.principal, tool_id) not in self._always:
            self.note('An "Always" from before this chat is given again.')
            self._always.add((turn.actor.principal, tool_id))
            self._now.expect("approval", tool_id)
            self.begin(Exchange({self._presser(turn.actor, None): {"press": "Always"}}))
        if tool is None or not (tool.forwards or tool.signature.context_type is AtomicContext):
            self._stub(call, tool_id, is_real=tool is not None and tool.toolset == _HARMLESS)
        else:
            self._inside_the_runtime(call, tool, stretch, waits)

    def _stub(self, call: Call, tool_id: str, *, is_real: bool) -> None:
        if not is_real:
            self._now.stubbed.setdefault(tool_id, []).append(call)
        if not call.is_error:
            self._now.expect("called", tool_id)
        if call.images:
            self.note("Images in results are left out.")

    def _inside_the_runtime(self, call: Call, tool: AnyTool, stretch: Stretch, waits: list[Wait]) -> None:
        """It cannot be stubbed, and runs on an empty database."""
        children = [task for wait in waits for task in stretch.tasks().get(wait.id, ())]
        if [wait.kind for wait in waits] == ["child"] and len(children) == 1:
            child = self._tx.conversations.get(children[0].conversation_id)
            self.play(children[0], Stretch(self._tx, child))
        elif waits or (tool.name in ("message_bot", "start_session") and not call.is_error):
            raise Inexpressible(f"{tool.name} began work that goes on by itself")
        elif call.is_error:
            return
        elif tool.name == "ask_user" and has_words(prompt := tool_arguments(call)["prompt"]):
            self._now.expect_message(prompt)
        elif tool.name == "switch_to_agent":
            self._now.expect("called", tool.id)

    def _tool(self, turn: Input, call: Call, stretch: Stretch) -> AnyTool | None:
        """As the files bind it now. None for a server's tool."""
        conversation = replace(stretch.conversation, agent=call.agent, picks=())
        bot, name = self._setup.bots.get(conversation.bot), call.tool or call.name
        scope = bot and call.agent in bot.roster and self._setup.scope(self._tx, turn, conversation)
        if not scope:
            raise Inexpressible(f"{call.agent} answered, and either it or the person is gone")
        reachable = [each.tool for each in self._setup.toolbox(scope).reachable.values()]
        known = list(all_tools(self._setup.catalog))
        if call.permission and name.partition("__")[0] in ("mcp", *self._setup.catalog.served):
            self.note("A server's tools count as writes, unless `botyard mcp snapshot` has saved them.")
            return None
        try:
            return find_tool(name, reachable if call.permission else known)
        except UnknownTool:
            raise Inexpressible(
                f"the model called {in_brief(name, 60)}, a tool that the files do not give it"
            ) from None
