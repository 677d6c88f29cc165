"""A death just before, a death just after and a disk error at every commit of each kind of turn."""

import re
from itertools import product

import pytest

from botyard.channel import Unavailable
from botyard.runtime.parts import REPEAT_MARK
from botyard.runtime.step import OUTCOME_UNKNOWN
from crashes import promises
from crashes.errands import DELAY_S, LOBBY
from crashes.world import FAILURES, World
from harness import OWNER


async def tool(world, room):
    await world.errand("place", room=room)


async def approval(world, room):
    await world.errand("refund", by=OWNER, room=room)
    await world.push(world.sent[-1], "Approve", by=OWNER)


async def handoff(world, room):
    await world.errand("handoff answer", room=room)


async def reminder(world, room):
    await world.errand("remind answer", room=room)
    await world.wait(DELAY_S)


async def daily_firing(world, room):
    (daily,) = (await world.tables()).triggers
    await world.wait((daily.next_at - world.clock.now()).total_seconds())


async def awaited_bot_message(world, room):
    await world.errand("consult answer", room=room)


async def bot_message(world, room):
    await world.errand("tell answer", room=room)


async def reply_in_an_outage(world, room):
    world.send_errors[:] = [Unavailable("It is down."), Unavailable("It is still down.")]
    await world.errand("answer", room=room)


POSTS = {
    tool: ["re m"],
    approval: ["Approval needed", "Approved ", "re m"],
    handoff: ["re mx"],
    reminder: ["Scheduled ", "re m", "re mx"],
    daily_firing: ["noted Digest"],
    awaited_bot_message: ["re m"],
    bot_message: ["re m", "noted re mx"],
    reply_in_an_outage: ["re m"],
}
"""What each story shows, up to the first punctuation and without the tags' numbers."""


async def tell(story, world, room):
    """Each telling has a new chat in the same yard, which so has to live with what earlier failures left."""
    room = LOBBY if story is daily_firing else room
    posts, effects = len(promises.shown(world, room)), len(world.effects)
    await story(world, room)
    await promises.check(world)

    texts = promises.shown(world, room)[posts:]
    assert [re.sub(r"\d+|[.`].*", "", text, flags=re.DOTALL) for text in texts] == POSTS[story]
    tables = await world.tables()
    assert {each.state for each in [*tables.inputs, *tables.calls]} == {"done"}
    assert "open" not in {wait.state for wait in tables.waits}
    if story in (tool, approval):
        call = next(call for call in reversed(tables.calls) if call.permission)
        assert len(world.effects) == effects + 1 or call.result == OUTCOME_UNKNOWN


@pytest.mark.parametrize("story", POSTS, ids=lambda story: story.__name__)
async def test_a_failure_at_any_commit_loses_nothing_and_repeats_nothing(tmp_path, story):
    async with World(tmp_path) as world:
        await world.settle()
        await tell(story, world, "first")  # The last commits of starting up may fall into this one.
        before = world.commits
        await tell(story, world, "clean")
        commits = range(1, world.commits - before + 1)

        for number, (commit, failure) in enumerate(product(commits, FAILURES), 1):
            print(f"Commit {commit} of {len(commits)}: {failure}")
            world.fail_at(commit, failure)
            await tell(story, world, f"room{number}")
            assert world.failures == number

        # The failures did fall where it hurts.
        assert any(post.text.startswith(REPEAT_MARK) for post in world.sent)
        if story in (tool, approval):
            assert [call.result for call in (await world.tables()).calls].count(OUTCOME_UNKNOWN) >= 2
