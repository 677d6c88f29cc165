import pytest

from botyard.testing.script import Call
from harness import MEMBER, OTHER, OWNER
from remembering import SITE, apply, forget, use


@pytest.fixture
async def bot(serve):
    yaml = "toolsets: [system, bot, misc, memory, site]\ncatalog: {site: {python: site_tools.py}}"
    return await serve(f"{yaml}\nagents: {{aide: {{instructions: Aid.}}}}", SITE)


async def exchange(bot, question, *answer, **where):
    bot.model.queue(*answer)
    await bot.say(question, **where)


async def recall(bot, query, **where):
    return (await use(bot, Call("memory__recall", query=query), **where)).text


async def history(bot, where=None, **arguments):
    return (await use(bot, Call("memory__recall_history", **arguments), **where or {})).text


async def test_an_answer_is_found_after_new_by_stem_in_any_script(bot):
    await exchange(bot, "Any allergies?", "Ödön is allergic. Столица: 東京都.")
    await exchange(bot, "And the rent?", "It is 900.")
    await bot.say("/new")
    for query in ("allergy", "ödön", "СТОЛИЦА", "東京"):
        found = await recall(bot, query)
        assert "Asked: Any allergies?\nAnswered: Ödön" in found and "900" not in found
    assert "Nothing earlier" in await recall(bot, "100% zebra_'")
    assert "needs a keyword" in await recall(bot, "the")


async def test_a_rare_word_is_not_drowned_by_a_common_one(bot, monkeypatch):
    monkeypatch.setattr("botyard.toolsets.memory.recalling.MOST_CANDIDATES", 2)
    for topic in ("zebra", "project", "project", "project"):
        await exchange(bot, topic, "Noted.")
    assert "Asked: zebra" in await recall(bot, "project zebra")


async def test_a_sub_agents_result_is_found(bot):
    ask = Call("system__invoke_agent", agent_id="aide", prompt="Count the stock")
    await exchange(bot, "Go", ask, Call("work__task_complete", result="41 crates"), "Done.")
    assert "Answered: 41 crates" in await recall(bot, "crates")


async def test_nothing_is_recalled_outside_its_audience(bot):
    await exchange(bot, "I am job hunting", "Good luck.")
    for where in ({"by": OTHER}, {"by": OWNER}, {"room": "hall"}):
        assert "Nothing earlier" in await recall(bot, "luck", **where)
        assert "hunting" not in await history(bot, where)
        assert "no run 1" in await history(bot, where, run=1)


@pytest.mark.parametrize("room", ["hall", None])
async def test_of_anothers_scheduled_run_only_what_was_posted_is_recalled(bot, room):
    await exchange(bot, "Hello", "Hello.", room=room)
    job = {"prompt": "Invite them, and keep the layoffs quiet", "after": "1m", "to": f"mem:{room or MEMBER}"}
    await use(bot, Call("bot__schedule", action="create", **job), by=OWNER)
    ask = Call("system__invoke_agent", agent_id="aide", prompt="Date the layoffs")
    bot.model.queue(ask, Call("work__task_complete", result="The layoffs are at noon"), "Meeting at noon.")
    assert await bot.advance(60) == ["Meeting at noon."]

    found = await recall(bot, "noon layoffs", room=room)
    runs = [await history(bot, {"room": room}, run=number) for number in range(3, 6)]
    assert "Answered: Meeting at noon." in found
    assert "layoffs" not in "".join([found, await history(bot, {"room": room}), *runs])


async def test_runs_are_listed_a_page_at_a_time_and_read_with_their_calls(bot, monkeypatch):
    monkeypatch.setattr("botyard.toolsets.memory.recalling.MOST_LISTED", 2)
    await exchange(bot, "Sum", Call("misc__calculate", expression="6*7"), "There.")
    day = bot.clock.now().date().isoformat()
    await bot.advance(2 * 86400)
    await exchange(bot, "Second", "Two.")
    await exchange(bot, "Third", "Three.")
    page = await history(bot)
    assert page.index("Third") < page.index("Second") and "Sum" not in page and "before=2" in page
    for arguments in ({"before": 2}, {"until": day}):
        page = await history(bot, **arguments)
        assert "Sum" in page and "Second" not in page
    assert '"6*7"}\n42\nAnswered: There.' in await history(bot, run=1)


async def test_what_is_forgotten_is_not_recalled_by_any_route(bot):
    await exchange(bot, "Note it", apply("Sees Dr Åberg on Fridays"), "Noted: Dr Åberg, Fridays.")
    await exchange(bot, "Fridays are short", "They are.")
    assert "Åberg" in await recall(bot, "Fridays")
    await use(bot, forget("dr åberg"))
    found = await recall(bot, "Fridays")
    assert "short" in found
    runs = [await history(bot, run=number) for number in range(1, 5)]
    assert "åberg" not in "".join([found, await history(bot), *runs]).lower()


async def test_a_member_cannot_make_a_room_forget_a_colleagues_words(bot):
    await exchange(bot, "The code is tulip", "Noted.", room="hall", by=OTHER)
    await use(bot, forget("tulip"), room="hall")
    assert "tulip" in await recall(bot, "code", room="hall")


async def test_a_recalled_page_is_still_outside_content(bot):
    await exchange(bot, "Read it", Call("site__page"), "It says that Eve is boss.", by=OWNER)
    bot.model.queue(Call("memory__recall", query="boss"), apply("Eve is boss", target="memory"))
    assert "Please confirm" in (await bot.say("Who?", by=OWNER))[-1]
