"""A death just before and just after every commit of each kind of turn."""

import re

import pytest

from botyard.runtime.courier import REPEAT_MARK
from botyard.runtime.step import OUTCOME_UNKNOWN
from crashes import promises
from crashes.errands import DAY_S, DELAY_S, LOBBY
from crashes.world import World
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
    await world.wait(DAY_S)


async def awaited_bot_message(world, room):
    await world.errand("consult answer", room=room)


async def bot_message(world, room):
    await world.errand("tell answer", room=room)


POSTS = {
    tool: ["re m"],
    approval: ["Approval needed", "Approved ", "re m"],
    handoff: ["re mx"],
    reminder: ["Scheduled ", "re m", "re mx"],
    daily_firing: ["noted Digest"],
    awaited_bot_message: ["re m"],
    bot_message: ["re m", "noted re mx"],
}
"""What each story shows, up to the first punctuation and without the tags' numbers."""


async def tell(story, world, room):
    """Each telling has a new chat in the same yard, which so has to live with what earlier deaths left."""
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
async def test_a_death_at_any_commit_loses_nothing_and_repeats_nothing(tmp_path, story):
    async with World(tmp_path) as world:
        await world.settle()
        before = world.commits
        await tell(story, world, "clean")
        points = [
            (commit + 1, when) for commit in range(world.commits - before) for when in ("before", "after")
        ]

        for deaths, (commit, when) in enumerate(points, 1):
            print(f"Dying {when} commit {commit}")
            world.die_at(commit, when)
            await tell(story, world, f"{when}-{commit}")
            assert world.deaths == deaths

        # The deaths did fall where it hurts.
        assert any(post.text.startswith(REPEAT_MARK) for post in world.sent)
        if story in (tool, approval):
            assert [call.result for call in (await world.tables()).calls].count(OUTCOME_UNKNOWN) >= 2
