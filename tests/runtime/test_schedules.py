"""The clock starts on Monday 2030-01-07 at 12:00 UTC."""

import asyncio

import pytest

from botyard.channel import Incoming, Place, Sender, Undeliverable
from botyard.testing.script import Call, Fail
from botyard.testing.server import until
from harness import MEMBER, OTHER, OWNER, STRANGER, WHOAMI

HOUR, DAY = 3600, 86_400
BOT = "toolsets: [system, bot]\n"


def schedule(action="create", **arguments):
    return Call("bot__schedule", action=action, **arguments)


def in_file(**keys):
    return f"{BOT}schedules: [{ {'id': 'job', 'to': 'mem:hall'} | keys }]"


async def call(bot, made, **options):
    """Have the model make a call, and return its result."""
    bot.model.queue(made, "NO_REPLY")
    await bot.say("please", **options)
    return bot.results[0]


async def outcomes(bot):
    return [firing.outcome for firing in await bot.read(lambda tx: tx.firings.find())]


async def only_name(bot):
    (trigger,) = await bot.read(lambda tx: tx.triggers.find())
    return trigger.name


async def test_a_reminder_fires_once_in_its_chat_with_no_model_and_joins_the_history(serve):
    bot = await serve(BOT)
    await call(bot, schedule(text="Tea time", after="2s"))
    assert await bot.advance(1) == []
    assert await bot.advance(1) == ["Tea time"]
    await bot.restart(down_for=DAY)
    assert await bot.advance(0) == []
    assert (bot.sent[-1].place.room, len(bot.model.requests)) == (MEMBER, 2)

    await bot.say("what was that?")
    assert "posted here:\nTea time" in bot.model.requests[-1].history[-2].text


async def test_a_reminder_always_arrives_and_is_marked_late(serve):
    bot = await serve(BOT)
    await call(bot, schedule(text="Tea time", after="1h"))
    await bot.restart(down_for=30 * DAY)
    await bot.advance(0)
    assert bot.texts()[1:] == ["(Late: this was due Mon 2030-01-07 13:00 UTC.)\nTea time"]


async def test_a_reminder_arrives_even_if_the_model_is_down(serve):
    bot = await serve(BOT)
    await call(bot, schedule(prompt="Tell Mia to call home", after="1h"))
    bot.model.queue(Fail(500))
    assert (await bot.advance(HOUR))[0].startswith("Reminder: Tell Mia to call home")


async def test_a_time_is_local_and_the_confirmation_names_the_zone(serve):
    bot = await serve(BOT + "timezone: Pacific/Auckland")
    await call(bot, schedule(text="Lunch", at="13:00"))
    assert bot.texts()[0].endswith("next due Tue 2030-01-08 13:00 Pacific/Auckland.")
    assert await bot.advance(12 * HOUR - 1) == []
    assert await bot.advance(1) == ["Lunch"]


async def test_a_persons_own_zone_goes_before_the_bots(serve):
    bot = await serve(BOT)
    assert "Did you mean 'Asia/Tokyo'?" in (await bot.say("/timezone tokyo"))[0]
    assert "where it is 21:00" in (await bot.say("/timezone asia/tokyo"))[0]
    await call(bot, schedule(text="Morning", cron="0 9 * * *"))
    assert "21:00 Asia/Tokyo" in bot.model.requests[0].prompt
    assert "09:00 Asia/Tokyo" in bot.texts()[-1]
    assert "UTC" in (await bot.say("/timezone", by=OTHER))[0]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"text": "x", "at": "2020-01-01T00:00"}, "It is now Mon 2030-01-07 12:00 UTC"),
        ({"text": "x", "at": "tomorrow"}, "is not a time"),
        ({"text": "x", "every": "5s"}, "at least 1m apart"),
        ({"text": "x", "cron": "61 * * * *"}, "bad minute"),
        ({"text": "x", "cron": "* * * * * *"}, "five fields"),
        ({"text": "x", "cron": "0 9 * * *", "every": "1h"}, "exactly one of cron"),
        ({"after": "1h"}, "exactly one of prompt and text"),
        ({"text": "x", "after": "1h", "to": "mem:boardroom"}, "Only an owner"),
        ({"text": "x", "after": "1h", "to": "pigeon:1"}, "Channels: mem"),
    ],
)
async def test_a_bad_request_makes_nothing_and_says_why(serve, arguments, expected):
    bot = await serve(BOT)
    result = await call(bot, schedule(**arguments))
    assert (result.is_error, expected in result.text, bot.texts()) == (True, True, [])


async def test_a_run_is_fresh_sees_the_last_result_and_may_stay_silent(serve):
    bot = await serve(BOT)
    await call(bot, schedule(prompt="Check the price", every="1h", to="mem:hall"), by=OWNER)
    bot.model.queue(
        "It is 5", "NO_REPLY", "FAILED: the site is down", Call("no_such_tool"), "NO_REPLY", "It is 6"
    )
    assert [await bot.advance(HOUR) for _ in range(5)] == [["It is 5"], [], [], [], ["It is 6"]]
    assert await outcomes(bot) == ["posted", "silent", "failed", "failed", "posted"]
    assert bot.sent[-1].place.room == "hall"

    third = bot.model.requests[4]
    assert len(third.history) == 1
    assert "posted this:\nIt is 5" in third.prompt
    assert "had nothing to say" in third.prompt
    assert "work__task_complete" not in third.tools


async def test_one_that_keeps_failing_pauses_and_tells_its_owner(serve):
    bot = await serve(in_file(prompt="Check", every="1h"))
    bot.model.script = lambda seen: Fail(500)
    for _ in range(5):
        await bot.advance(HOUR)
    (told,) = bot.texts()
    assert (bot.sent[0].place.room, await outcomes(bot)) == (OWNER, ["failed"] * 3)
    assert "failed 3 times in a row" in told

    bot.model.script = lambda seen: "fine"
    await bot.say("/schedules resume job", by=OWNER)
    assert await bot.advance(HOUR) == ["fine"]


async def test_one_whose_room_refuses_it_pauses_and_tells_its_owner(serve):
    bot = await serve(in_file(text="Hello", every="1h"))
    bot.send_errors.append(Undeliverable("kicked from the room"))
    (told,) = await bot.advance(HOUR)
    assert "kicked from the room" in told
    assert await bot.advance(HOUR) == []


@pytest.mark.parametrize(
    ("keys", "due_hours"),
    [
        ({}, [16]),
        ({"catch_up": "all"}, [13, 14, 15, 16]),
        ({"catch_up": "all", "max_lateness": "2h"}, [15, 16]),
        ({"catch_up": "none"}, []),
        ({"max_lateness": "10m"}, []),
    ],
)
async def test_missed_firings(serve, keys, due_hours):
    bot = await serve(in_file(prompt="Check", cron="0 * * * *", **keys))
    bot.model.script = lambda seen: "ran"
    await bot.restart(down_for=4.5 * HOUR)
    await until(lambda: len(bot.sent) == len(due_hours))
    await bot.advance(0)
    assert bot.texts() == [f"(Late: this was due Mon 2030-01-07 {hour}:00 UTC.)\nran" for hour in due_hours]
    assert await bot.advance(HOUR / 2) == ["ran"]


async def test_a_firing_is_skipped_while_the_last_still_runs(serve):
    bot = await serve(in_file(prompt="Check", every="1h"))
    release = asyncio.Event()

    async def slow(seen):
        await release.wait()
        return "ran"

    bot.model.script = slow
    for _ in range(2):
        bot.clock.advance(HOUR)
        await bot.yard.tick()
    release.set()
    await bot.settle()
    await bot.advance(HOUR)
    assert await outcomes(bot) == ["posted", "skipped", "posted"]


async def test_an_edit_late_at_night_runs_the_next_morning(serve):
    bot = await serve(in_file(text="Morning", cron="0 5 * * *"))
    await bot.advance(10 * HOUR + 37 * 60)
    bot.configure(in_file(text="Morning", cron="25 6 * * *"))
    await bot.restart()
    assert await bot.advance(7 * HOUR + 47 * 60) == []
    assert await bot.advance(60) == ["Morning"]

    bot.configure(BOT)
    await bot.restart()
    assert await bot.advance(2 * DAY) == []


async def test_a_files_schedule_runs_as_the_bot_with_its_own_agent_and_permissions(serve):
    yaml = "\ncatalog: {kit: {python: kit.py}}\nagents: {night: {instructions: Night., toolsets: kit}}"
    bot = await serve(
        in_file(prompt="Go", every="1h", agent="night", permissions={"poke": "allow"}) + yaml,
        {"kit.py": WHOAMI},
    )
    bot.model.queue(Call("kit__poke"), "done")
    assert await bot.advance(HOUR) == ["done"]
    assert bot.results[0].text == "bot:desk member"

    await bot.say("/agent night")
    bot.model.queue(Call("kit__poke"))
    assert "needs approval" in "".join(await bot.say("poke"))


async def test_a_runs_question_is_answered_in_the_chat(serve):
    bot = await serve(in_file(prompt="Ask", every="1h"))
    bot.model.queue(Call("system__ask_user", prompt="Lunch?", choices=["Pizza"]), "Ordered")
    assert await bot.advance(HOUR) == ["Lunch?"]
    assert await bot.press("Pizza", room="hall") == ["Ordered"]
    assert [message.text.splitlines()[-1] for message in bot.model.requests[-1].history] == [
        "Lunch?",
        "Pizza",
    ]
    assert await outcomes(bot) == ["posted"]


async def test_a_wake_returns_to_its_conversation_and_chains_are_capped(serve):
    bot = await serve(BOT + "limits: {wakes: 2}")
    bot.model.script = lambda seen: (
        schedule("wake", prompt="Look again", after="1m") if not seen.results else "ok"
    )
    await bot.say("watch the oven")
    for _ in range(6):
        await bot.advance(60)
    assert await outcomes(bot) == ["woke"] * 3
    assert "watch the oven" in bot.model.requests[-1].history[0].text
    assert "no further follow-up" in bot.results[0].text


async def test_schedules_stay_bounded_when_each_run_makes_more(serve):
    bot = await serve(in_file(prompt="Go", at="2030-01-07T12:01") + "\nlimits: {wakes: 3}")
    more = [
        schedule(prompt="A", after="1m"),
        schedule(prompt="B", after="1m"),
        schedule(prompt="C", every="1m"),
    ]
    bot.model.script = lambda seen: "NO_REPLY" if seen.results else [*more, schedule("run_now", id="job")]
    for _ in range(10):
        await bot.advance(60)
    triggers = await bot.read(lambda tx: tx.triggers.find())
    assert [trigger.state for trigger in triggers] == ["finished"] * 4


async def test_caps_for_the_bot_and_for_guests(serve):
    bot = await serve(BOT + "limits: {schedules: 4}\nchannels: {mem: {allow: ['*', mia]}}")
    assert "at least 1h apart" in (await call(bot, schedule(text="x", every="5m"), by=STRANGER)).text
    results = [await call(bot, schedule(text=str(number), after="1h"), by=STRANGER) for number in range(4)]
    assert [result.is_error for result in results] == [False, False, False, True]
    assert not (await call(bot, schedule(text="a", every="5m"))).is_error
    assert "exists already" in (await call(bot, schedule(text="a", every="5m"))).text
    assert "limit of 4 schedules" in (await call(bot, schedule(text="b", every="5m"))).text


async def test_people_see_and_change_only_their_own_and_owners_all(serve):
    bot = await serve(BOT)
    await call(bot, schedule(text="See the doctor", every="1d"))
    name = await only_name(bot)
    assert (await call(bot, schedule("list"), by=OTHER)).text == "There are no schedules."
    for action in ("pause", "resume", "delete", "run_now"):
        assert (await call(bot, schedule(action, id=name), by=OTHER)).is_error
    assert "See the doctor" in (await bot.say("/schedules", by=OWNER))[0]
    assert "(set up in another chat)" in (await bot.say("/schedules", room="hall"))[0]

    await call(bot, schedule("pause", id=name))
    assert await bot.advance(2.5 * DAY) == []
    await call(bot, schedule("resume", id=name))
    assert await bot.advance(DAY / 2) == ["See the doctor"]
    assert "has just run" in (await bot.say(f"/schedules run {name}"))[0]
    await bot.advance(60)
    assert "See the doctor" in await bot.say(f"/schedules run {name}")
    await call(bot, schedule("delete", id=name), by=OWNER)
    assert await bot.advance(DAY) == []


async def test_the_schedule_of_a_person_who_was_removed_is_paused_not_deleted(serve):
    bot = await serve(BOT)
    await call(bot, schedule(text="Tea", every="1h"))
    bot.configure(BOT + "channels: {mem: {allow: []}}")
    assert await bot.advance(HOUR) == []
    assert "paused. mem:mia no longer has access" in (await bot.say("/schedules", by=OWNER))[0]


async def test_a_renamed_bot_keeps_its_schedules(serve):
    bot = await serve(in_file(text="From the file", every="1h"))
    await call(bot, schedule(prompt="From a chat", every="1h"))
    await bot.stop()
    bot.configure(in_file(text="From the file", every="1h") + "\nid: front\nrenamed_from: desk")
    await bot.start()
    assert len(await bot.advance(HOUR)) == 2


async def test_an_undelivered_reminder_arrives_once_it_is_resumed(serve):
    bot = await serve(BOT)
    await call(bot, schedule(text="Tea", after="1h", to="mem:hall"), by=OWNER)
    bot.send_errors.append(Undeliverable("not in the room"))
    await bot.advance(HOUR)
    await bot.say(f"/schedules resume {await only_name(bot)}", by=OWNER)
    await bot.advance(0)
    assert bot.texts("hall") == ["Tea"]


async def test_a_run_that_awaits_another_bot_is_not_overlapped_and_a_question_cannot_stall_it(serve):
    files = {"bots/scout.yaml": "instructions: Scout."}
    bot = await serve(in_file(prompt="Go", every="10h") + "\ncontacts: scout", files)

    def script(seen):
        if len(seen.history) > 1:
            return "NO_REPLY"
        if seen.instructions.startswith("Scout."):
            return Call("system__ask_user", prompt="Which?")
        return Call("bot__message_bot", to="scout", text="Look")

    bot.model.script = script
    for hours in (10, 10, 10, 5, 5):
        await bot.advance(hours * HOUR)
    assert await outcomes(bot) == ["silent", "skipped", "skipped", "silent"]


async def test_a_runs_wake_has_a_record_of_its_own(serve):
    bot = await serve(in_file(prompt="Go", every="1d"))
    bot.model.queue(schedule("wake", prompt="Check again", after="10m"), "It is 5", Fail(500))
    await bot.advance(DAY)
    assert (await bot.advance(600))[0].startswith("Reminder: Check again")
    assert await outcomes(bot) == ["posted", "failed"]


async def test_run_now_cannot_multiply_a_wakes_budget(serve):
    bot = await serve(BOT)
    await call(bot, schedule("wake", prompt="Go", after="1d"))
    assert (await call(bot, schedule("run_now", id=await only_name(bot)))).is_error


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("owners: []\nchannels: {mem: {allow: olga}}", "no longer an owner"),
        ("agents: {}", "night no longer exists"),
    ],
)
async def test_one_that_has_lost_its_rights_or_agent_pauses_and_says_so(serve, change, why):
    bot = await serve(BOT + "agents: {night: {instructions: Night.}}")
    await bot.say("/agent night", by=OWNER)
    await call(bot, schedule(prompt="Post", every="1h", to="mem:board"), by=OWNER)
    bot.configure(BOT + change)
    assert why in (await bot.advance(HOUR))[0]
    assert bot.texts("board") == []


async def test_a_private_runs_failure_is_not_told_to_the_room_where_it_was_made(serve):
    bot = await serve(BOT)
    await call(bot, schedule(prompt="Check my notes", every="1h", to="mem:@mia"), room="hall")
    bot.model.script = lambda seen: "FAILED: something private"
    for _ in range(3):
        await bot.advance(HOUR)
    assert [message.place.room for message in bot.sent if "private" in message.text] == [MEMBER]


async def test_a_post_is_known_to_a_first_direct_message_and_to_a_thread_under_it(serve):
    jobs = (
        "[{id: a, every: 1h, text: Digest, to: 'mem:@mia'}, {id: b, every: 1h, text: Notice, to: 'mem:hall'}]"
    )
    bot = await serve(f"{BOT}schedules: {jobs}")
    await bot.advance(HOUR)
    await bot.say("what was that?")
    assert bot.model.requests[-1].history[0].text.endswith("Digest")

    thread = Place("hall", next(message.key for message in bot.sent if message.text == "Notice"))
    await bot.hosts[""].receive(Incoming("reply", thread, Sender(MEMBER, "Mia"), "and this?"))
    await bot.settle()
    assert bot.model.requests[-1].history[0].text.endswith("Notice")
