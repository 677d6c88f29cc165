"""`kill -9` of a real `botyard run`, through each real SDK.

A start is costly, so there is one kill. When it comes, each channel has one conversation standing at each
step, and ten more chats are waiting on the model. Each test then follows its own chats to their end.
"""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from itertools import cycle

import pytest
import pytest_asyncio

from botyard.testing.contract.stage import settings_for, words, write_yaml
from botyard.testing.discord import FakeDiscord
from botyard.testing.model_server import FakeModelServer
from botyard.testing.platform import Fault
from botyard.testing.script import Call, Hang
from botyard.testing.server import until
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram
from processes import Server
from repeats import without_marked_repeats

pytestmark = pytest.mark.asyncio(loop_scope="module")

CHANNELS = ["telegram", "slack", "discord"]
STEPS = [
    "message",  # The model is reading it.
    "tool_call",  # The tool has had its effect, and has not returned.
    "tool_result",  # The model is reading it.
    "question",  # It is posted, and the person will answer while the bot is down.
    "answer",  # The model is reading it.
    "handoff",  # The specialist's model is reading the note.
    "end",  # It is all over.
    "question_in_flight",  # The platform has stored the post, and has not said so.
    "reply_in_flight",
    "reply_unsent",  # The model has written it, and the platform is out of service.
]
MODEL_STEPS = ["message", "tool_result", "answer", "handoff"]
QUESTION, REPLY, GOODBYE = "How did you pay?", "Refunded", "Goodbye"
WAITING, LATE = range(21, 31), range(31, 36)
"""The people whose chats wait on the model at the kill, and those who write after it."""

ORDERS = '''
import asyncio
from pathlib import Path

from botyard import tool


@tool(timeout_s=600)
async def cancel(order: str) -> str:
    """Cancel an order."""
    with Path("cancelled.txt").open("a") as file:
        print(order, file=file)
    if order.endswith("/tool_call"):
        await asyncio.Future()
    return "Cancelled"
'''


class Refund:
    """One conversation: message, tool call, question, answer, handoff, and the specialist's reply."""

    def __init__(self, crash, fake, killed_at):
        self.order = f"{fake.channel}/{killed_at}"
        self.requests = Counter()
        """How often the model was asked, by step."""
        self._crash = crash
        self._fake = fake
        self._killed_at = killed_at
        self._person = STEPS.index(killed_at) + 1
        self._answered = False

    def model(self, seen):
        if seen.instructions.startswith("You handle refunds."):
            step, answer = ("thanks", GOODBYE) if words(seen) == "Thanks" else ("handoff", REPLY)
        elif words(seen) == "Card":
            step, answer = "answer", Call("system__switch_to_agent", agent_id="billing", prompt="By card")
        elif seen.results:
            self.tool_result = seen.results[0].text
            step, answer = "tool_result", Call("system__ask_user", prompt=QUESTION, choices=["Card", "Cash"])
        else:
            step, answer = "message", Call("orders__cancel", order=self.order)
        self.requests[step] += 1
        return Hang() if step == self._killed_at and not self._crash.has_happened else answer

    async def go_to_its_step(self):
        step, faults = self._killed_at, self._fake.faults
        if step == "question_in_flight":
            faults.append(Fault("hang_after"))
        # Half of them are in a room, and so in a thread where the platform has those.
        room = None if self._person % 2 else self._person
        self._place = (await self._fake.say(self.order, person=self._person, room=room)).place
        if step == "tool_call":
            return await until(lambda: self.order in self._crash.cancelled)
        if step in ("message", "tool_result"):
            return await until(lambda: self.requests[step])
        await self._posted(QUESTION)
        if step in ("question", "question_in_flight"):
            return None
        if step == "reply_in_flight":
            faults.append(Fault("hang_after"))
        if step == "reply_unsent":
            faults.extend([Fault("outage")] * 100)
        await self._press()
        if step == "reply_unsent":
            return await until(lambda: len(faults) < 100)
        if step in ("answer", "handoff"):
            return await until(lambda: self.requests[step])
        return await self._posted(REPLY)

    async def answer_in_words(self):
        self._answered = True
        await self._say("Card", mention=False)

    async def finish(self):
        """A chat's posts are sent in order, so any duplicate has come by the time that this returns."""
        if not self._answered:
            await self._press()
        await self._posted(REPLY)
        await self._say("Thanks")
        await self._posted(GOODBYE)

    @property
    def posts(self):
        return [post for post in self._fake.posts if post.place == self._place]

    async def _say(self, text, **options):
        await self._fake.say(text, person=self._person, place=self._place, **options)

    async def _press(self):
        self._answered = True
        await self._fake.press(await self._posted(QUESTION), "Card", person=self._person)

    async def _posted(self, text):
        return await until(lambda: next((post for post in self.posts if text in post.text), None))


class Crash:
    def __init__(self, root):
        self.has_happened = False
        self.fakes = [FakeTelegram(), FakeSlack(), FakeDiscord()]
        self.fakes[-1].rest.hang_seconds = 600
        self.model = FakeModelServer(self._script)
        self.server = Server(root, channels=len(self.fakes))
        refunds = [Refund(self, fake, step) for fake in self.fakes for step in STEPS]
        self.refunds = {refund.order: refund for refund in refunds}
        self.crowd = dict(zip([*WAITING, *LATE], cycle(self.fakes)))
        self.said = {}
        self._waiting = set()
        self._effects = root / "cancelled.txt"

    @property
    def cancelled(self):
        return self._effects.read_text().split()

    def write_yard(self):
        self._effects.touch()
        (self.server.root / "orders.py").write_text(ORDERS)
        bot = {
            "instructions": "You are the front desk.",
            "model": self.model.spec(),
            "toolsets": ["system", "orders"],
            "catalog": {"orders": {"python": "orders.py"}},
            "permissions": {"orders__cancel": "allow"},
            "agents": {"billing": {"description": "Refunds", "instructions": "You handle refunds."}},
            # A preview would meet the faults that are meant for posts. Streams have a kill of their own.
            "channels": {
                fake.channel: settings_for(fake, range(1, LATE.stop)) | {"streaming": False}
                for fake in self.fakes
            },
        }
        write_yaml(self.server.root / "bot.yaml", bot)

    async def happen(self):
        await self._crowd_writes(WAITING)
        await until(lambda: len(self._waiting) == len(WAITING))
        # A fault meets a platform's next post, whoever's it is, so those steps are taken one at a time.
        for steps in STEPS[:-3], *([step] for step in STEPS[-3:]):
            refunds = [self.refunds[f"{channel}/{step}"] for channel in CHANNELS for step in steps]
            await asyncio.gather(*(refund.go_to_its_step() for refund in refunds))

        await self.server.kill()
        self.has_happened = True
        for fake in self.fakes:
            fake.faults.clear()
            await self.refunds[f"{fake.channel}/question"].answer_in_words()
        await self._crowd_writes(LATE)
        await self.server.start()

    async def _crowd_writes(self, people):
        for person in people:
            self.said[person] = await self.crowd[person].say(f"I am {person}", person=person)

    def _script(self, seen):
        if refund := self.refunds.get(seen.history[0].text.partition("\n")[2]):
            return refund.model(seen)
        self._waiting.add(words(seen))
        return f"re {words(seen)}" if self.has_happened else Hang()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def crash(tmp_path_factory):
    crash = Crash(tmp_path_factory.mktemp("crash"))
    async with AsyncExitStack() as stack:
        for server in crash.model, *crash.fakes:
            await stack.enter_async_context(server)
        crash.write_yard()
        await stack.enter_async_context(crash.server)
        await crash.happen()
        yield crash
        assert "Traceback" not in crash.server.log
    assert [violation for server in (crash.model, *crash.fakes) for violation in server.violations] == []


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("channel", CHANNELS)
async def test_a_conversation_killed_at_any_step_goes_on_and_repeats_nothing(crash, channel, step):
    refund = crash.refunds[f"{channel}/{step}"]
    await refund.finish()

    assert without_marked_repeats(refund.posts) == [QUESTION, REPLY, GOODBYE]
    if channel != "telegram":
        assert [post.text for post in refund.posts] == [QUESTION, REPLY, GOODBYE]
    assert crash.cancelled.count(refund.order) == 1
    assert refund.tool_result.startswith("Outcome unknown" if step == "tool_call" else "Cancelled")
    # Only a request that the kill cut short is made again. An answer that the model had given is kept.
    assert refund.requests == {each: 2 if each == step else 1 for each in [*MODEL_STEPS, "thanks"]}


async def test_ten_chats_waiting_on_the_model_and_five_written_while_down_are_each_answered_once(crash):
    async def posts_to(person, fake):
        await fake.wait_for_text(f"re I am {person}")
        await fake.say(f"bye from {person}", person=person)
        await fake.wait_for_text(f"re bye from {person}")
        return [post.text for post in fake.posts if post.place == crash.said[person].place]

    posts = await asyncio.gather(*(posts_to(person, fake) for person, fake in crash.crowd.items()))
    assert posts == [[f"re I am {person}", f"re bye from {person}"] for person in [*WAITING, *LATE]]
