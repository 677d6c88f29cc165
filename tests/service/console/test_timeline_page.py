"""Conversations, their timelines, and sessions."""

import re
from html import unescape
from textwrap import dedent

from botyard.common.images import Image
from botyard.common.words import OPERATOR
from botyard.runtime import logbook, media, pending
from botyard.service.console import paging
from botyard.service.console.pages import conversations
from botyard.store.stretches import Stretch
from botyard.testing.script import SUMMARY, Call, Fail
from harness import OTHER
from refund_desk import SCRIPTED, open_shop
from visiting import ANY_PORT, visiting

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


async def the_chat(bot):
    return await bot.read(lambda tx: tx.conversations.first(kind="chat", room="mia"))


async def lines(bot):
    chat = await the_chat(bot)
    return await bot.read(lambda tx: logbook.lines_of(tx, chat, details=True))


async def refund_through_billing(bot):
    handoff = Call("system__switch_to_agent", agent_id="billing", prompt="Refund it.")
    bot.model.queue(handoff, Call("shop__refund", order=7), "Refunded.")
    await bot.say("<b>Refund</b> 7")
    await bot.advance(120)
    (request,) = await bot.read(pending.awaiting)
    await bot.yard.store.write(
        lambda tx: pending.decide(tx, bot.yard.setup(), OPERATOR, request.id, "approve")
    )
    await bot.settle()


async def test_a_timeline_has_every_step_in_order(serve):
    bot = await open_shop(serve)
    await refund_through_billing(bot)
    told = await lines(bot)
    kinds = "input model call result switch model call wait ruling result model reply"
    assert [line.kind for line in told] == kinds.split()
    offered = [list(line.offered) for line in told if line.kind == "model"]
    assert offered == [request.tools for request in bot.model.requests]
    stored = await bot.read(lambda tx: [each.offered is not None for each in tx.spending.find()])
    assert stored == [True, True, False]
    async with visiting(bot.yard) as client:
        page = await client.get(f"/conversations/{(await the_chat(bot)).id}")
        assert (await client.get("/conversations/nothing")).status_code == 404
    assert "<b>" not in page.text
    for part in ("Handoff, desk → billing", "write, approved", "2 min", "Approved by local", "Refunded 7"):
        assert part in words(page)


async def test_rows_from_the_last_release_show_in_the_same_order(serve):
    bot = await open_shop(serve)
    await refund_through_billing(bot)
    before = [line.id for line in await lines(bot) if line.kind != "ruling"]

    def as_released(tx):
        tx.spending.update_all({}, after_entry=None, took_ms=None, offered=None)
        tx.calls.update_all({}, tool="", verdict=None, started_at=None, ended_at=None)
        tx.waits.update_all({}, decision="", ended_by="", ended_at=None)
        tx.conversations.update_all({}, active_at=None)

    await bot.yard.store.write(as_released)
    assert [line.id for line in await lines(bot)] == before
    async with visiting(bot.yard) as client:
        assert "Refunded." in (await client.get(f"/conversations/{(await the_chat(bot)).id}")).text
        assert "Chat with Mia" in (await client.get("/conversations")).text


async def test_the_pages_of_a_timeline_add_up_to_the_whole(serve):
    bot = await open_shop(serve, more="limits: {history: 6}")
    for number in range(6):
        bot.model.queue(Call("misc__calculate", expression="1+1"), Fail(400) if number == 2 else "Two.")
        await bot.say(f"Add up {number}")
    chat, whole, paged, before = await the_chat(bot), await lines(bot), [], None
    assert {"recap", "failed"} < {line.kind for line in whole}
    assert any(line.mark == "for a summary" for line in whole)

    def page(tx):
        stretch = Stretch(tx, chat, 4, before)
        return stretch, logbook.lines_in(tx, stretch, None, details=True)

    while True:
        stretch, part = await bot.read(page)
        paged, before = part + paged, stretch.entries[0].id
        if not stretch.previous:
            break
    assert paged == whole


async def test_earlier_leads_back_past_a_summary_to_a_failure(serve, monkeypatch):
    monkeypatch.setattr(conversations, "ENTRIES_PER_PAGE", 4)
    bot = await open_shop(serve, more="limits: {history: 6}")
    for number in range(6):
        bot.model.queue(Fail(400) if number == 0 else "Heard.")
        await bot.say(f"Message {number}")
    here = f"/conversations/{(await the_chat(bot)).id}"
    async with visiting(bot.yard) as client:
        pages = [await client.get(here)]
        while earlier := re.search(r'rel="prev" href="([^"]+)', pages[0].text):
            pages.insert(0, await client.get(here + earlier[1]))
    whole = " ".join(map(words, pages))
    assert re.findall(r"Message (\d)", whole) == list("012345")
    assert ("The turn failed" in words(pages[0]), f"as this summary {SUMMARY}" in whole) == (True, True)


async def test_a_child_is_linked_both_ways(serve):
    bot = await open_shop(serve)
    bot.model.queue(Call("system__invoke_agent", agent_id="billing", prompt="Look."), "Seen.", "Done.")
    await bot.say("Ask billing")
    (link,) = (line for line in await lines(bot) if line.kind == "child")
    async with visiting(bot.yard) as client:
        assert (await the_chat(bot)).id in (await client.get(f"/conversations/{link.leads_to}")).text


async def test_graph_nodes_rulings_and_images_are_told_in_words(serve):
    yaml = """
        toolsets: [work, misc, camera]
        catalog: {camera: {python: camera.py}}
        policies: {snap: {rego: "allow := true"}}
        graphs: {sums: {nodes: {add: {tool: calculate, with: {expression: 1+1}}}}}
    """
    camera = f"""
        from botyard import Image, ToolResult, tool

        @tool(permission="read")
        def snap():
            "Snaps."
            return ToolResult("Taken.", [Image({PNG!r}, "image/png")])
    """
    bot = await serve(ANY_PORT + dedent(yaml), {"camera.py": camera})
    bot.model.queue(Call("camera__snap"), Call("work__invoke_workflow", id="sums"), "Done.")
    await bot.say("Go")
    (node,) = (line for line in await lines(bot) if line.kind == "child")
    async with visiting(bot.yard) as client:
        page = await client.get(f"/conversations/{(await the_chat(bot)).id}")
        assert "The policy on snap (rego) allows it" in words(page)
        assert "Begins node add : calculate" in words(page)
        assert (await client.get(re.search(r'<img src="(/conv[^"]+)', page.text)[1])).content == PNG
        for path in ("/conversations", f"/conversations/{node.leads_to}"):
            told = words(await client.get(path))
            assert ("Graph node add" in told, '"node"' in told) == (True, False)
        await bot.yard.store.write(lambda tx: tx.media.delete(id=1))
        assert "Images no longer held: 1" in words(await client.get(page.url))


async def test_the_list_is_by_activity_filtered_and_paged(serve, monkeypatch):
    monkeypatch.setattr(paging, "SIZE", 1)
    bot = await open_shop(serve)
    for speaker in ("mia", OTHER, "mia"):
        await bot.say("hello", by=speaker)
        await bot.advance(5)
    async with visiting(bot.yard) as client:
        first, second = [words(await client.get(f"/conversations?channel=mem&page={n}")) for n in (1, 2)]
        assert ("with Mia" in first, "Next" in first, "with Max" in second, "Next" in second) == (
            1,
            1,
            1,
            0,
        )
        assert "No conversation matches" in (await client.get("/conversations?kind=session")).text
        assert (await client.get("/conversations?page=0")).status_code == 400


async def test_only_real_images_are_served(serve):
    bot = await open_shop(serve)
    await bot.say("hello")
    chat = await the_chat(bot)

    def add(tx):
        _, (real, fake) = media.store(tx, chat.id, "", [Image(PNG, "text/html")] * 2)
        tx.media.update_all({"id": fake}, content=b"<svg/>", media_type="image/svg+xml")
        return real, fake

    real, fake = await bot.yard.store.write(add)
    async with visiting(bot.yard) as client:
        served = await client.get(f"/conversations/{chat.id}/images/{real}")
        assert (served.content, served.headers["Content-Type"]) == (PNG, "image/png")
        for path in (f"{chat.id}/images/{fake}", f"other/images/{real}"):
            assert (await client.get(f"/conversations/{path}")).status_code == 404


async def test_a_session_is_started_shown_and_cancelled(serve):
    bot = await open_shop(serve)
    bot.model.queue(Call("system__ask_user", prompt="Which order?"))
    async with visiting(bot.yard) as client:

        def start(**fields):
            return client.post("/sessions", data={"agent": "desk/billing", **fields}, headers=SCRIPTED)

        assert [(await start(**each)).status_code for each in ({}, {"task": "Go", "template": "x"})] == [
            400
        ] * 2
        timeline = (await start(task="Refund something")).json()["go"]
        await bot.settle()
        for path in ("/sessions", timeline):
            page = words(await client.get(path))
            assert all(part in page for part in ("parked", "Which order?", "from the template default"))
        cancel = f"/sessions/{timeline.rpartition('/')[2]}/cancel"
        assert [(await client.post(cancel, headers=SCRIPTED)).status_code for _ in "12"] == [200, 400]
        assert "Refund something" in (await client.get("/sessions?status=cancelled")).text


async def test_the_list_does_not_give_a_handoffs_note_as_the_persons_words(serve):
    bot = await open_shop(serve)
    bot.model.queue(Call("system__switch_to_agent", agent_id="billing", prompt="Refund 7"), "On it.")
    await bot.say("It broke")
    async with visiting(bot.yard) as client:
        assert "Chat with Mia Handoff from desk: Refund 7" in words(await client.get("/conversations"))
