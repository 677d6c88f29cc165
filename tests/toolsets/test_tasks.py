from botyard.runtime.remembering.forgetting import forget
from botyard.testing.script import Call
from calling import MAX, MIA, Caller


async def titles(caller, **arguments):
    return [each["title"] for each in (await caller("task_list", **arguments))["tasks"]]


async def test_tasks_are_made_changed_filtered_and_paged(serve):
    mia = Caller(await serve(), MIA)
    first, *_ = [await mia("task_create", title=title, notes="Soon") for title in "ABC"]
    changed = await mia("task_update", id=first["id"], status="done")
    assert (changed["title"], changed["notes"], changed["status"]) == ("A", "Soon", "done")
    assert await titles(mia, status="open") == ["B", "C"]
    assert await titles(mia, after=(await mia("task_list", limit=2))["after"]) == ["C"]
    assert (await mia.error("task_update", id=first["id"])).code == "invalid_arguments"


async def test_at_the_limit_only_a_closed_task_makes_way(serve, monkeypatch):
    monkeypatch.setattr("botyard.toolsets.tasks.todo.MOST_TASKS", 2)
    mia = Caller(await serve(), MIA)
    _, second = [await mia("task_create", title=title) for title in "AB"]
    assert (await mia.error("task_create", title="C")).code == "limit_reached"
    await mia("task_update", id=second["id"], status="cancelled")
    await mia("task_create", title="C")
    assert await titles(mia) == ["A", "C"]


async def test_tasks_follow_a_renamed_bot_and_go_with_a_forgotten_person(serve):
    bot = await serve("toolsets: [tasks]")
    bot.model.queue(Call("task_create", title="From the hall"), "Noted.")
    await bot.say("Note it", room="hall")
    await Caller(bot, MAX)("task_create", title="His")
    bot.configure("id: counter\nrenamed_from: desk")
    await bot.restart()
    assert await titles(Caller(bot, MIA)) == ["From the hall"]
    await forget(bot.yard.facilities, MIA)
    assert (await titles(Caller(bot, MIA)), await titles(Caller(bot, MAX))) == ([], ["His"])


async def test_a_timer_fires_once_in_the_direct_chat_unless_it_is_cancelled(serve):
    bot = await serve()
    mia = Caller(bot, MIA)
    tea, _ = [await mia("timer_set", text=text, after="5m") for text in ("Tea", "Coffee")]
    assert (await mia("timer_cancel", id=tea["id"]))["state"] == "cancelled"
    assert [each["text"] for each in (await mia("timer_list"))["timers"]] == ["Coffee"]
    assert await bot.advance(300) == ["Coffee"]
    assert (await mia("timer_list"))["timers"] == []
    assert (await mia.error("timer_set", text="Late", at="2001-01-01T09:00")).field == "at"


async def test_a_script_reads_what_its_timer_had_the_agent_do(serve):
    bot = await serve("members: ['api:ci']")
    script = Caller(bot, "api:ci")
    await script("timer_set", prompt="Sum up the day", after="1h")
    bot.model.queue("All quiet.")
    await bot.advance(3600)
    assert await script.texts((await script.chats())["@ci"]) == ["All quiet."]
