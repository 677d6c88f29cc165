"""People, models, the clock and deaths in any order. BOTYARD_EXAMPLES sets how long to hunt."""

import asyncio
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from botyard.channel import Unavailable
from botyard.runtime.scheduler import KEEP_RECEIPTS_AND_EVENTS
from crashes import promises
from crashes.errands import DAY_S, DELAY_S, FINAL, PASSING_ON
from crashes.world import FAILURES, World
from harness import MEMBER, OTHER, OWNER, STRANGER

people = st.sampled_from([MEMBER, OWNER, OTHER, STRANGER])
members = st.sampled_from([MEMBER, OWNER])
rooms = st.sampled_from(["team", None])
errands = st.builds(
    lambda passing_on, final: " ".join([*passing_on, final]),
    st.lists(st.sampled_from(PASSING_ON), max_size=3),
    st.sampled_from(["refund", "ask", *FINAL]),
)
waiting_errands = st.sampled_from(
    [
        f"{first}{final}"
        for final in ("refund", "ask", "ship")
        for first in ("", "child ", "consult ", "handoff ")
    ]
)
commands = st.sampled_from(["/stop", "/new"])
spans = st.sampled_from([DELAY_S, 600, DAY_S + 1])
picks = st.integers(0, 3)
"""Counted from the newest. No draw depends on the yard's state, so a race cannot change the example."""


def pick(things, number):
    return [things[-1 - number % len(things)]] if things else []


class BusyYard(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.runner = asyncio.Runner()
        self.run = self.runner.run
        self.world = None

    @initialize(guests=st.booleans())
    def serve(self, guests):
        self.world = self.run(World(Path(self.folder.name), guests=guests).__aenter__())

    @rule(messages=st.lists(st.tuples(errands, people, rooms), min_size=1, max_size=3))
    def people_write(self, messages):
        for steps, by, room in messages:
            self.run(self.world.errand(steps, by=by, room=room))

    @rule(steps=errands, room=rooms, commit=st.integers(1, 16), failure=st.sampled_from(FAILURES))
    def a_member_writes_and_a_commit_soon_fails(self, steps, room, commit, failure):
        self.world.fail_at(commit, failure)
        self.run(self.world.errand(steps, room=room))

    @rule(steps=waiting_errands, by=members, room=rooms, command=commands)
    def somebody_asks_and_thinks_better_of_it(self, steps, by, room, command):
        self.run(self.world.errand(steps, by=by, room=room))
        self.somebody_interrupts(command, by, room)

    @rule(
        steps=waiting_errands, by=members, room=rooms, meanwhile=st.lists(errands, max_size=1), button=picks
    )
    def somebody_asks_and_the_owner_has_the_last_word(self, steps, by, room, meanwhile, button):
        self.run(self.world.errand(steps, by=by, room=room))
        self.people_write([(each, OTHER, room) for each in meanwhile])
        self.a_member_tries_to_approve(0)
        self.run(promises.check(self.world))
        self.somebody_presses_a_button(0, button, OWNER)

    @rule(number=picks)
    def the_platform_delivers_a_message_again(self, number):
        since = self.world.clock.now() - KEEP_RECEIPTS_AND_EVENTS
        recent = [each for each in self.world.messages.values() if each.sent_at > since]
        for message in pick(recent, number):
            self.run(self.world.deliver(message.text, **message.options))

    @rule(number=picks, button=picks, by=st.just(OWNER) | people)
    def somebody_presses_a_button(self, number, button, by):
        for post in pick([post for post in self.world.sent if post.buttons], number):
            presser = by if post.place.room == "team" else post.place.room
            self.run(self.world.push(post, post.buttons[button % len(post.buttons)].label, by=presser))

    @rule(number=picks)
    def a_member_tries_to_approve(self, number):
        for wait in pick([each for each in self.tables().waits if each.kind == "approval"], number):
            self.run(self.world.deliver(f"/approve {wait.id}", room="team"))
            self.run(self.world.deliver(f"Yes, I approve {wait.id}", by=OWNER, room="team"))

    @rule(command=commands, by=people, room=rooms)
    def somebody_interrupts(self, command, by, room):
        for message in self.world.messages.values():
            message.interrupted |= message.room == (room or by)
        posts = len(promises.shown(self.world, room or by))
        everybodys = command == "/new" or by == OWNER or room is None
        waits = {wait.id for wait in self.tables().waits if everybodys or wait.actor.principal == f"mem:{by}"}
        self.run(self.world.deliver(command, by=by, room=room))

        if {"Stopped.", "Started a new conversation."} & set(promises.shown(self.world, room or by)[posts:]):
            tables = self.tables()
            (chat,) = [
                each for each in tables.conversations if (each.kind, each.room) == ("chat", room or by)
            ]
            assert not waits & {
                each.id for each in tables.waits if (each.root_id, each.state) == (chat.id, "open")
            }

    @rule(tries=st.integers(1, 3))
    def the_platform_goes_down(self, tries):
        self.world.send_errors[:] = [Unavailable("It is down.") for _ in range(tries)]

    @rule()
    def slow_work_finishes(self):
        self.run(self.world.release())

    @rule(seconds=spans)
    def time_passes(self, seconds):
        self.run(self.world.wait(seconds))

    @rule(down_for=st.just(0) | spans)
    def the_yard_is_killed(self, down_for):
        self.run(self.world.restart(down_for))
        self.run(self.world.settle())

    @invariant()
    def promises_are_kept(self):
        self.run(promises.check(self.world))

    def teardown(self):
        with self.folder, self.runner:
            if self.world:
                try:
                    self.run(self.finish_everything())
                finally:
                    self.run(self.world.__aexit__())

    def tables(self):
        return self.run(self.world.tables())

    async def finish_everything(self):
        """Once every request is granted and every question answered, nothing may be left hanging."""
        for _ in range(100):
            tables = await self.world.tables()
            asking = [
                each
                for each in tables.waits
                if each.state == "open" and each.call_id and each.kind != "child"
            ]
            if any(each.state == "active" for each in tables.inputs):
                await self.world.release()
            elif asking and asking[0].kind == "approval":
                post = next(post for post in self.world.sent if post.buttons and asking[0].id in post.text)
                await self.world.push(post, "Approve", by=OWNER)
            elif asking:
                await self.world.deliver(f"/answer {asking[0].id} Yes", by=OWNER)
            elif any(each.kind == "at" and each.next_at for each in tables.triggers):
                await self.world.wait(DELAY_S)
            else:
                break
        await promises.check(self.world)
        assert [each for each in tables.inputs if each.state in promises.LIVE] == []
        assert [call for call in tables.calls if call.state != "done"] == []
        assert [wait for wait in tables.waits if wait.state == "open" and wait.kind != "question"] == []


TestBusyYard = BusyYard.TestCase
TestBusyYard.settings = settings(
    max_examples=int(os.environ.get("BOTYARD_EXAMPLES", 10)),
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)
