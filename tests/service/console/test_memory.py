from botyard.store.records import Article, Memory, Skill
from operating import operating


async def remember(bot, audience, *texts):
    def add(tx):
        for text in texts:
            tx.memories.add(
                Memory(bot="desk", audience=audience, principal="mem:mia", text=text, created_at=tx.now)
            )

    await bot.yard.store.write(add)


async def test_notes_are_searched_and_paged_by_audience(serve):
    async with operating(serve, files={"bots/scout.yaml": "instructions: Look."}) as (bot, page):
        await remember(bot, "bot:desk", "The office is in <b>ÅLESUND</b>.")
        await remember(bot, "person:mem:mia", "Moved to Ålesund.")
        await remember(bot, "room:mem:team", *(f"Fact {number}." for number in range(60)))

        found = (await page("/memory?q=ålesund")).text
        assert "The whole bot The office is in <b>ÅLESUND</b>." in found
        assert ("Person mem:mia Moved" in found, "Fact" in found) == (True, False)
        first, second = [await page(f"/memory?audience=room&page={number}") for number in (1, 2)]
        assert ("Fact 49." in first.text, "Fact 50." in first.text, "Moved" in first.text) == (
            True,
            False,
            False,
        )
        assert ("Fact 50." in second.text, "Next" in first.text, "Next" in second.text) == (True, True, False)
        assert "There are no notes" in (await page("/memory?bot=scout")).text


async def test_a_note_is_edited_and_forgotten_alone(serve):
    async with operating(serve) as (bot, page):
        await remember(bot, "person:mem:mia", "Likes tea.", "Likes coffee. Not at night.")
        form = (await page("/memory")).form("/notes/1")
        assert "more than the 4,000" in await form.send(400, text="x" * 4000)
        assert "cannot be empty" in await form.send(400, text=" ")
        await form.send(text="Likes\ncoffee.")
        assert "meanwhile" in await form.send(400, text="Likes milk.")
        note = await bot.read(lambda tx: tx.memories.get(1))
        assert (note.text, note.principal, note.audience) == ("Likes coffee.", "mem:mia", "person:mem:mia")

        await (await page("/memory")).form("/notes/1/forget").send()
        assert [each.id for each in await bot.read(lambda tx: tx.memories.find())] == [2]
        assert [each.text for each in await bot.read(lambda tx: tx.omissions.find())] == ["likes coffee."]


async def test_collections_and_skills_are_listed(serve):
    files = {
        "skills/refunds/SKILL.md": "---\nname: refunds\ndescription: Paying back.\n---\nAsk.",
        "faq/.keep": "",
    }
    async with operating(serve, "knowledge: {faq: faq}\n", files) as (bot, page):
        own = {"bot": "desk", "audience": "person:mem:mia", "principal": "mem:mia"}

        def add(tx):
            tx.skills.add(Skill(**own, name="packing", description="Bags.", body="Fold."))
            for name in ("Oslo", "Rome"):
                tx.articles.add(
                    Article(**own, collection="trips", name=name, kind="saved", written_at=tx.now)
                )

        await bot.yard.store.write(add)
        collections, skills = (await page("/memory/knowledge")).text, (await page("/memory/skills")).text
        assert ("trips Person mem:mia 2" in collections, "faq The whole bot 0" in collections) == (True, True)
        assert ("Paying back." in skills, "packing Person mem:mia" in skills) == (True, True)
