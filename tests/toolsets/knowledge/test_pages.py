"""Saved pages, and who sees and changes them."""

import pytest

from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.toolsets.knowledge import library, pages
from harness import OTHER, OWNER, STRANGER
from knowing import HANDBOOK, ask, run, settings, stored, use


@pytest.fixture
async def bot(serve):
    return await serve(settings())


async def test_a_page_reaches_only_its_audience(bot):
    assert "this person only" in await use(bot, "save", collection="diary", page="Pin", text="Code private")
    assert "this room" in await use(bot, "save", page="Door", text="Code room", room="lobby")
    assert "Only an owner" in await use(bot, "save", page="All", text="Code forged", shared=True)
    assert "everyone" in await use(bot, "save", page="All", text="Code public", shared=True, by=OWNER)
    await bot.restart()

    async def seen(**where):
        answer = await ask(bot, "code", **where)
        return {word for word in ("private", "room", "public", "forged") if f"Code {word}" in answer}

    assert await seen() == {"private", "public"}
    assert await seen(room="lobby") == await seen(room="lobby", by=OTHER) == {"room", "public"}
    assert await seen(by=OWNER) == await seen(by=STRANGER) == await seen(room="cellar") == {"public"}
    assert "no page 'Pin'" in await use(bot, "get_page", page="Pin", by=OWNER)
    assert "diary" not in await use(bot, "list_pages", collection="diar", by=OWNER)


async def test_who_may_change_a_page(bot):
    await use(bot, "save", page="Door", text="Blue", room="lobby")
    await use(bot, "save", page="All", text="Green", shared=True, by=OWNER)
    assert "its author or an owner" in await use(bot, "save", page="Door", text="Red", room="lobby", by=OTHER)
    assert "its author or an owner" in await use(bot, "delete", page="Door", room="lobby", by=OTHER)
    assert "Only an owner" in await use(bot, "delete", page="All", shared=True)
    assert "set shared" in await use(bot, "delete", page="All", by=OWNER)
    assert "Denied" in await use(bot, "save", page="Mine", text="Red", by=STRANGER)

    assert "Replaced" in await use(bot, "save", page="Door", text="Black", room="lobby")
    assert [each.text for each in await stored(bot)] == ["Green", "Black"]
    await use(bot, "delete", page="Door", room="lobby", by=OWNER)
    await use(bot, "delete", page="All", shared=True, by=OWNER)
    assert await stored(bot) == [] and await ask(bot, "black", room="lobby") == "There are no pages."


async def test_a_page_past_a_limit_leaves_the_old_one(bot, monkeypatch):
    monkeypatch.setattr(pages, "MOST_FOR_A_CHAT", 2)
    monkeypatch.setattr(pages, "LONGEST_PAGE", 50)
    await use(bot, "save", page="Plan", text="Old")
    assert "room for 2 more of 2" in await use(bot, "save", page="Plan", text="# A\na\n# B\nb\n# C\nc")
    assert "at most 50" in await use(bot, "save", page="Plan", text="x" * 51)
    assert "save needs" in await use(bot, "save", page="Plan", text=" ")
    assert (await use(bot, "get_page", page="Plan")).endswith("\nOld")


async def test_a_change_of_language_applies_to_what_is_stored(bot):
    await use(bot, "save", page="Huset", text="Bilene står ute.")
    assert "Nothing matches" in await ask(bot, "bil")
    bot.configure(settings(yard={"search": {"embeddings": False, "language": "norwegian"}}))
    assert "Bilene" in await ask(bot, "bil")


async def test_search_by_meaning_uses_vectors_that_outlast_a_restart_and_an_edit(serve, monkeypatch):
    monkeypatch.setattr(library, "PATIENCE_S", 200)
    text = "# Pets\nDogs are welcome at the office.\n# Pay\nSalaries go out monthly.\n"
    yard = {"search": {"embeddings": True}, "drain": "0s"}
    bot = await serve(settings(**HANDBOOK, yard=yard), {"docs/rules.md": text})
    await use(bot, "list_pages")
    await until(lambda: bot.read(lambda tx: not tx.passages.first(vector=None)), timeout=200)
    answer = await ask(bot, "Can I bring my puppy?")
    assert answer.index("Dogs") < answer.index("Salaries")
    assert "Nothing matches well" in await ask(bot, "volcano eruption")

    pets, pay = await stored(bot)
    await bot.yard.store.write(lambda tx: tx.passages.update(pets, vector=pay.vector))
    await bot.restart()
    bot.write("docs/rules.md", text + "# Bikes\nPark them in the cellar.\n")
    answer = await ask(bot, "where to leave my bicycle")
    assert answer.index("cellar") < answer.index("Salaries")
    assert (await stored(bot))[0].vector == pay.vector


async def test_forget_takes_a_text_out_of_pages_and_the_index(bot):
    await use(bot, "save", page="Me", text="Likes tea.\nLives in Elm\nStreet 4.\nHas a cat.")
    await use(bot, "save", page="Elm Street", text="Keys under the mat.")
    await use(bot, "save", page="Office", text="It is in Elm Street.", shared=True, by=OWNER)
    assert "Lives" in await ask(bot, "lives")
    await run(bot, Call("memory__memory", action="forget", query="elm street"))
    assert "Nothing matches" in await ask(bot, "lives keys")
    office, me = await stored(bot)
    assert (office.text, me.text) == ("It is in Elm Street.", "Likes tea.\nHas a cat.")
    assert "elm" not in me.terms


async def test_search_collections_finds_only_those_in_sight(serve):
    handbook = {"handbook": {"folder": "docs", "description": "Travel rules"}}
    bot = await serve(settings(toolsets=["memory", "search"], knowledge=handbook), {"docs/cars.md": "Drive."})
    await use(bot, "save", collection="diary", page="Travel plans", text="Rome")
    search = Call("search__search_collections", query="travel")
    assert "diary (1 page)" in await run(bot, search)
    assert await run(bot, search, by=OTHER) == "handbook (1 page): Travel rules\ncars.md"

    bot.configure(settings(toolsets=["search"]))
    await run(bot, search)
    assert bot.results[-1].is_error
