"""`yard.retention`. The harness fails a test in which a model is sent an invalid history."""

from datetime import timedelta

import pytest

from botyard.store import retention
from botyard.store.columns import tables
from botyard.store.records import File, Media, Post
from botyard.testing.script import Call
from harness import OTHER, OWNER, WHOAMI

DAY = 86400
BOT = """
toolsets: [system, bot, kit, memory, work, workspace_ext]
catalog: {kit: {python: kit.py}}
yard: {drain: 0s, retention: 30d}
"""


@pytest.fixture
async def bot(database_url, serve):
    return await serve(BOT, {"kit.py": WHOAMI})


async def days_pass(bot, days):
    await bot.advance(days * DAY)
    while await bot.read(lambda tx: tx.dues.first(kind="prune")):
        await bot.advance(1)


async def tables_with(bot, text):
    def find(tx):
        return {t.name for t in tables.values() if text in str(tx._connection.execute(t.select()).all())}

    return await bot.read(find)


async def test_nothing_goes_unless_it_is_set(serve):
    bot = await serve()
    await bot.say("ancient")
    await days_pass(bot, 4000)
    assert "entries" in await tables_with(bot, "ancient")


async def test_old_turns_go_whole_and_the_chat_carries_on(bot, monkeypatch):
    monkeypatch.setattr(retention.finding, "BATCH", 2)
    bot.model.queue(
        Call("work__delegate", tasks=[{"prompt": "ancient errand"}]), "ancient find", "ancient reply"
    )
    await bot.say("ancient question", by=OWNER)
    bot.model.queue(Call("memory__memory", action="apply", operations=[{"op": "add", "text": "Likes tea."}]))
    await bot.say("ancient note", by=OWNER)
    await bot.say("/status", by=OWNER)
    await bot.yard.start_session("desk", "ancient task")
    await bot.settle()
    assert await bot.read(lambda tx: tx.conversations.count()) == 3
    chat = await bot.read(lambda tx: tx.conversations.first(kind="chat"))

    def enclose(tx):
        image = tx.media.add(Media(conversation_id=chat.id, media_type="image/png", content=b"ancient"))
        tx.calls.update(tx.calls.first(conversation_id=chat.id), images=(image.id,))
        there = {"bot": "desk", "folder": chat.id, "audience": chat.audience, "size": 7, "updated_at": tx.now}
        tx.files.add(File(path="/attachments/a.txt", content=b"ancient", **there))
        tx.files.add(File(path="/notes.md", content=b"lasting", **there))

    await bot.yard.store.write(enclose)
    await days_pass(bot, 20)
    await bot.say("recent", by=OWNER)
    assert "calls" in await tables_with(bot, "ancient")
    since = chat.created_at
    spent = await bot.read(lambda tx: tx.spending.total(since))

    await days_pass(bot, 11)
    assert (await tables_with(bot, "ancient"), await tables_with(bot, "lasting")) == (set(), {"files"})
    left = await bot.read(
        lambda tx: [each.count() for each in (tx.conversations, tx.budgets, tx.posts, tx.waits)]
    )
    assert (left, await bot.read(lambda tx: tx.spending.total(since))) == ([1, 1, 1, 0], spent)
    await bot.say("and now?", by=OWNER)
    seen = bot.model.requests[-1]
    assert (len(seen.history), seen.history[0].text[-6:], "Likes tea." in seen.instructions) == (
        3,
        "recent",
        True,
    )


async def test_what_is_still_needed_stays(bot):
    bot.model.queue(Call("system__ask_user", prompt="Which one?"))
    await bot.say("choose", by=OTHER)
    bot.model.queue(Call("bot__schedule", action="create", text="Tea time", every="20d"))
    await bot.say("ancient wish", by=OWNER)
    bot.model.queue(Call("system__get_time"), Call("workspace_ext__sleep", seconds=29 * DAY))
    session = await bot.yard.start_session("desk", "Wait a month")
    await bot.settle()
    letter = Post(bot="desk", channel="away", room="r", thread="", text="unsent", created_at=bot.clock.now())
    await bot.yard.store.write(lambda tx: tx.posts.add(letter))

    bot.model.queue(Call("workspace_ext__sleep", seconds=29 * DAY))
    await days_pass(bot, 29)
    await days_pass(bot, 2)
    assert (await tables_with(bot, "ancient"), await tables_with(bot, "unsent")) == (set(), {"posts"})
    await bot.say("the red one", by=OTHER)
    assert bot.model.requests[-1].history[0].text.endswith("choose")
    assert await bot.advance(9 * DAY) == ["Tea time"]
    await bot.advance(19 * DAY)
    assert bot.model.requests[-1].history[0].text.endswith("Wait a month")

    await days_pass(bot, 29)  # The session ended less than 30 days ago.
    assert "entries" in await tables_with(bot, "Wait a month")
    await days_pass(bot, 2)
    assert await tables_with(bot, session.id) == set()
    assert await bot.read(lambda tx: tx.firings.count()) == 2


async def test_a_summary_goes_with_the_last_turn_that_it_covers(bot):
    await bot.say("first")
    await days_pass(bot, 10)
    await bot.say("second")
    await bot.yard.store.write(
        lambda tx: tx.conversations.update_all({}, summary="The gist", history_after=tx.entries.last().id)
    )
    await days_pass(bot, 21)
    await bot.say("third")
    assert "The gist" in bot.model.requests[-1].history[0].text
    await days_pass(bot, 10)
    assert await tables_with(bot, "The gist") == set()
    await bot.say("fourth")
    assert bot.model.requests[-1].history[1].text.endswith("third")


async def test_a_batch_is_dropped_if_its_work_was_taken_up_again(bot):
    await bot.say("ancient")
    batch = await bot.yard.store.scan(lambda tx: retention.next_batch(tx, tx.now + timedelta(days=1)))

    def retry_and_remove(tx):
        tx.inputs.update_all({}, state="paused")
        return batch.remove(tx)

    assert (bool(batch), await bot.yard.store.write(retry_and_remove)) == (True, False)
    assert "entries" in await tables_with(bot, "ancient")
