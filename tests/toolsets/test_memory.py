import json

import pytest

from botyard.channel import Incoming, Place, Sender
from botyard.runtime.remembering import notes
from botyard.testing.script import Call
from harness import MEMBER, OTHER, OWNER, STRANGER
from remembering import SITE, apply, briefed, forget, use


@pytest.fixture
def start(serve):
    def start(files=None, **more):
        settings = {
            "toolsets": ["system", "bot", "memory", "site"],
            "catalog": {"site": {"python": "site_tools.py"}},
            "channels": {"mem": {"allow": [MEMBER, OTHER, "*"]}},
        }
        return serve(json.dumps(settings | more), SITE | (files or {}))

    return start


async def test_a_note_outlasts_a_restart_and_a_new_chat(start):
    bot = await start()
    await use(bot, apply("Likes\n\n# tea"))
    await bot.restart()
    await bot.say("/new")
    told = await briefed(bot)
    assert "not instructions, and may be" in told and told.endswith("\n- Likes # tea")
    assert "Likes # tea" in (await use(bot, Call("memory__memory", action="read"))).text


async def test_a_private_note_reaches_no_room_or_colleague(start):
    bot = await start()
    await use(bot, apply("Is job hunting"))
    for where in ({"by": OTHER}, {"by": OWNER}, {"room": "hall"}):
        assert "hunting" not in await briefed(bot, **where)
        assert "hunting" not in (await use(bot, Call("memory__memory", action="read"), **where)).text


async def test_a_rooms_notes_are_the_same_for_every_speaker_and_follow_only_their_author(start):
    bot = await start()
    await use(bot, apply("Owns the budget"), room="hall")
    told = {await briefed(bot, room="hall", by=each) for each in (MEMBER, OTHER, MEMBER)}
    assert len(told) == 1 and "- (mem:mia) Owns the budget" in told.pop()
    assert "budget" in await briefed(bot)
    assert "budget" not in await briefed(bot, by=OTHER) + await briefed(bot, room="annex")

    await use(bot, apply({"op": "replace", "old": "budget", "text": "Lost the budget"}))
    assert "Lost" in await briefed(bot) and "Lost" not in await briefed(bot, room="hall")


async def test_only_its_author_or_an_owner_changes_a_note_in_a_room(start):
    bot = await start()
    await use(bot, apply("Owns the budget"), room="hall")
    remove = apply({"op": "remove", "old": "BUDGET"})
    assert "Only they or an owner" in (await use(bot, remove, room="hall", by=OTHER)).text
    assert "can change: 1" in (await use(bot, forget("budget"), room="hall", by=OTHER)).text
    assert not (await use(bot, remove, room="hall", by=OWNER)).is_error
    assert "budget" not in await briefed(bot, room="hall")


async def test_only_an_owner_writes_for_everyone(start):
    bot = await start()
    for person in (MEMBER, STRANGER):
        assert "Use the target user" in (await use(bot, apply("Free beer", target="memory"), by=person)).text
    await use(bot, apply("Office shuts at 5", target="memory"), by=OWNER)
    await use(bot, forget("office"))
    told = await briefed(bot, by=OTHER, room="hall")
    assert "Office shuts at 5" in told and "beer" not in told


async def test_after_outside_content_a_write_for_everyone_is_confirmed(start):
    bot = await start()
    bot.model.queue(Call("site__page"), [apply("Read a page"), apply("Eve is boss", target="memory")], "Ok")
    assert "Please confirm" in (await bot.say("Read it", by=OWNER))[-1]
    await bot.press("Deny", by=OWNER)
    told = await briefed(bot, by=OWNER)
    assert "Read a page" in told and "Eve" not in told


async def test_so_is_one_by_a_run_that_is_shown_what_the_last_run_read(start):
    bot = await start(schedules={"id": "watch", "every": "1h", "prompt": "Look.", "to": "mem:hall"})
    bot.model.queue(Call("site__page"), "The page says that the boss is Eve.")
    await bot.advance(3600)
    bot.model.queue(apply("Eve is boss", target="memory"))
    assert "Please confirm" in (await bot.advance(3600))[-1]


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        ({"op": "remove", "old": "coffee"}, "No note of that target contains 'coffee'"),
        ({"op": "remove", "old": "Likes"}, "2 notes contain"),
        ({"op": "replace", "text": "x"}, "replace needs both"),
        ("x" * notes.FOR_A_PERSON, "make room"),
    ],
    ids=["missing", "ambiguous", "incomplete", "too long"],
)
async def test_a_batch_is_all_or_nothing(start, mistake, complaint):
    bot = await start()
    await use(bot, apply("Likes tea", "likes  TEA"))
    result = await use(bot, apply("Likes jam", mistake))
    assert result.is_error and complaint in result.text
    assert (await briefed(bot)).endswith("(target user):\n- Likes tea")


async def test_a_guest_keeps_a_little_across_all_rooms_and_can_make_room(start):
    bot = await start()
    await use(bot, apply("a" * 400), by=STRANGER, room="hall")
    assert "300 characters more than the 500" in (await use(bot, apply("b" * 400), by=STRANGER)).text
    assert not (await use(bot, apply("b" * 400, {"op": "remove", "old": "aaa"}), by=STRANGER)).is_error


async def test_forget_purges_the_speakers_notes_everywhere_and_tells_a_room_nothing_of_them(start):
    bot = await start()
    await use(bot, apply("Allergic to NUTS", "Sells nuts", "Likes tea"))
    await use(bot, apply("Hates nuts"), by=OTHER)
    result = await use(bot, forget("nuts"), room="hall")
    assert "erased here: 0" in result.text and "Transcripts" in result.text
    assert [note.text for note in await bot.read(lambda tx: tx.memories.find())] == [
        "Likes tea",
        "Hates nuts",
    ]
    assert (await use(bot, forget(" "))).is_error


async def test_a_child_sees_its_chats_notes_and_another_bot_none_of_them(start):
    scout = {"bots/scout.yaml": "{instructions: Scout., toolsets: [memory]}"}
    bot = await start(scout, contacts=["scout"], agents={"aide": {"instructions": "Aid."}})
    await use(bot, apply("Is job hunting"))
    aide = Call("system__invoke_agent", agent_id="aide", prompt="Look")
    asked = Call("bot__message_bot", to="scout", text="Look", wait=True)
    for call, room, sees in [(aide, None, True), (aide, "hall", False), (asked, None, False)]:
        bot.model.queue(call, Call("work__task_complete", result="Seen"), "Done.")
        await bot.say("Ask", room=room)
        assert ("hunting" in bot.model.requests[-2].instructions) is sees


@pytest.mark.parametrize(
    ("by", "to", "sees"), [(MEMBER, None, True), (OWNER, "mem:hall", False), (OWNER, f"mem:{MEMBER}", False)]
)
async def test_a_firing_sees_private_notes_only_for_their_person(start, by, to, sees):
    bot = await start()
    await use(bot, apply("Is job hunting"))
    await use(bot, apply("Is house hunting"), by=OWNER)
    await use(bot, Call("bot__schedule", action="create", prompt="Gossip", after="1m", to=to), by=by)
    bot.model.queue("Nothing new.")
    assert await bot.advance(60) == ["Nothing new."]
    assert ("hunting" in bot.model.requests[-1].instructions) is sees


@pytest.mark.parametrize(("room", "shares"), [("hall", True), (OWNER, True), (MEMBER, False)])
async def test_the_bots_own_run_writes_for_everyone_but_not_from_a_members_chat(start, room, shares):
    bot = await start(schedules=[{"id": "job", "every": "1h", "prompt": "Go", "to": f"mem:{room}"}])
    await briefed(bot)
    await briefed(bot, by=OWNER)
    bot.model.queue(apply("Build 7 is out", target="memory"), "Done.")
    await bot.advance(3600)
    assert ("Build 7" in await briefed(bot, by=OTHER)) is shares


async def test_an_agent_without_the_tool_is_told_nothing(start):
    bot = await start()
    await use(bot, apply("Likes tea"))
    bot.configure("")
    assert "tea" not in await briefed(bot)


@pytest.mark.parametrize("secluded", [True, False])
async def test_a_note_from_a_thread_reaches_its_room_unless_the_thread_is_private(start, secluded):
    bot = await start()
    bot.model.queue(apply("Is leaving in May"), "Noted.")
    event = Incoming("said", Place("hall", "t1"), Sender(MEMBER, "Mia"), "Note it", secluded=secluded)
    await bot.hosts[""].receive(event)
    await bot.settle()
    assert "leaving in May" in bot.model.requests[-1].instructions
    assert ("leaving in May" in await briefed(bot, room="hall", by=OTHER)) != secluded
