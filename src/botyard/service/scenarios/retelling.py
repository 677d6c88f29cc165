"""Going through a chat's inputs, and finding the action that stands for each."""

from collections import Counter
from itertools import takewhile

from botyard.agent.prompt import OVERHEARD
from botyard.common.words import Actor, Origin, Role
from botyard.runtime import approvals
from botyard.runtime.sessions.reporting import in_brief
from botyard.runtime.setup import Setup
from botyard.service.scenarios.exchanges import Exchange, Inexpressible, Step
from botyard.service.scenarios.turns import Script
from botyard.store import Transaction
from botyard.store.records import Input, Wait
from botyard.store.stretches import Stretch

_APPROVER = "approver"
_EXPECTATIONS = {"bot", "silence", "approval", "called", "refused"}


class Retelling:
    """It leaves out the turns that no person began, and stops before the first that it cannot play."""

    def __init__(self, tx: Transaction, setup: Setup, stretch: Stretch) -> None:
        self._tx, self._setup, self._stretch = tx, setup, stretch
        self._chat = stretch.conversation
        self._script = Script(tx, setup, stretch, self._presser)
        self._names: dict[str, str] = {}
        self._told: set[str] = set()
        """The budgets of the messages so far."""
        self._messages = Counter[str]()
        self.roles: dict[str, str] = {}
        self.first: Input | None = None
        self.steps: list[Step] = []

        begun = [each.input_id for each in stretch.entries if each.id > self._chat.began_after]
        start = next(filter(None, begun), None)
        turns = [each for each in stretch.inputs.values() if start and each.id >= start]
        # A handoff is the rest of an earlier message, and goes before those that came meanwhile.
        for turn in (each for each in turns if not self._goes_on(each)):
            try:
                self._tell(turn, [each for each in turns if each.id > turn.id])
            except Inexpressible as why:
                self._script.note(f"It stops where {why}, which a scenario cannot repeat.")
                break
            self.steps += (step for exchange in self._script.take() for step in exchange.steps)
        if not any(step.keys() & _EXPECTATIONS for step in self.steps):
            self.first = None

    @property
    def notes(self) -> list[str]:
        return self._script.notes

    def _goes_on(self, turn: Input) -> bool:
        """It follows from the input before it, with nobody acting in between."""
        wait = self._tx.waits.first(id=turn.wait_id) if turn.wait_id else None
        return bool(turn.joined) or turn.origin is Origin.HANDOFF or bool(wait and wait.kind == "child")

    def _tell(self, turn: Input, later: list[Input]) -> None:
        same = [each for each in later if turn.budget_id in (each.budget_id, each.joined)]
        sequel = list(takewhile(self._goes_on, same))
        if turn.origin is Origin.RESULT and turn.wait_id and turn.budget_id in self._told:
            self._script.decide(turn)
        elif why := self._why_left_out(turn):
            self._script.note(f"Left out: {why}.")
            return
        else:
            self._speak(turn, [each for each in sequel if each.joined])
        for each in (turn, *sequel):
            self._script.play(each)

    def _why_left_out(self, turn: Input) -> str | None:
        if turn.origin is not Origin.PERSON:
            return f"what followed from a {turn.origin}, as only people's messages are played"
        if turn.command:
            return f"the command /{turn.command}"
        if turn.source == OVERHEARD:
            return "messages that were not addressed to the bot"
        if not turn.text.strip():
            return "a message with only files"
        if not self._script.replies_to(turn):
            return f'"{in_brief(turn.text, 40)}", which the model did not answer'
        return None

    def _speak(self, turn: Input, joined: list[Input]) -> None:
        name, text = self._name(turn.actor), "\n".join(each.text for each in (turn, *joined))
        if joined:
            self._script.note(
                "Messages that came during a turn are said together with the one that began it."
            )
        if self._script.had_enclosures(turn):
            self._script.note("Files and quoted messages are left out.")
        agent = self._script.replies_to(turn)[0].agent
        if agent != self._script.agent:
            if self.roles[name] == Role.GUEST or agent not in self._setup.bots[self._chat.bot].roster:
                raise Inexpressible(f"the chat was given to {agent}")
            self._say(name, f"/agent {agent}")
            self._script.agent = agent
        self._say(name, text)
        self._told.add(turn.budget_id)
        self.first = self.first or turn

    def _say(self, name: str, text: str) -> None:
        self._messages[name] += 1
        if self._messages[name] > self._setup.bots[self._chat.bot].limits.messages_per_minute:
            self._script.begin(Exchange({"wait": "2m"}))  # Its clock stands still, so this would be a flood.
            self._messages = Counter({name: 1})
        self._script.begin(Exchange({name: text if self._chat.direct else {"say": text, "in": "group"}}))

    def _name(self, actor: Actor) -> str:
        """By their role, so that the file names nobody."""
        if actor.principal not in self._names:
            role = self._setup.role(self._tx, actor, self._chat.home) or Role.MEMBER
            number = sum(each == role for name, each in self.roles.items() if name != _APPROVER) + 1
            name = self._names[actor.principal] = f"{role}_{number}" if number > 1 else role.value
            self.roles[name] = role.value
        return self._names[actor.principal]

    def _presser(self, requester: Actor, wait: Wait | None) -> str:
        """Without a wait, for an "Always" that was given before."""
        name = self._name(requester)
        if (
            approvals.may_decide(self._setup, wait, requester.principal)
            if wait
            else self.roles[name] == "owner"
        ):
            return name
        self.roles[_APPROVER] = Role.OWNER.value
        return _APPROVER
