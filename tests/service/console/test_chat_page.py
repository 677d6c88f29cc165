"""The operator's chat."""

import asyncio
import re

import pytest

from botyard.service.console.pages import chat
from botyard.testing.script import Call, Hang
from botyard.testing.server import until
from visiting import ANY_PORT, sign_in, visiting

CHAT = "/chat/desk"


async def send(bot, client, **form):
    """Returns the page, once all is quiet."""
    assert (await client.post(CHAT, data=form)).status_code == 303
    await bot.settle()
    bot.clock.advance(1)
    return (await client.get(CHAT)).text


def said(page):
    return [re.sub("<.*?>", "", each).strip() for each in re.findall(r'(?s)"said [^>]*>(.*?)</p>', page)]


def buttons(page):
    found = re.findall(r'(?s)name="button" value="(.*?)".*?<button[^>]*>(.*?)<', page)
    return {label: value for value, label in found}


async def test_a_message_that_is_submitted_twice_is_sent_once(serve):
    bot = await serve(ANY_PORT)
    bot.model.queue("**Hello**\n\n| a |\n|--:|\n| 1 |", "Again.")
    async with visiting(bot.yard) as client:
        assert (await client.get("/chat")).headers["Location"] == CHAT
        await asyncio.gather(*(send(bot, client, text="Hi\r\nthere", key="k") for _ in range(2)))
        page = await send(bot, client, text="Changed", key="k")
    assert [each for each in said(page) if each in ("Hi\nthere", "Changed")] == ["Hi\nthere", "Changed"]
    assert len(bot.model.requests) == 2
    assert "<strong>Hello</strong>" in page
    assert '<td data-align="right">' in page


async def test_commands_are_shown_once_and_new_empties_the_models_history(serve):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard) as client:
        for text in ("Hi", "/help", "/help", "/new", "Afresh"):
            page = await send(bot, client, text=text, key="k")
    assert [each for each in said(page) if each.startswith("/")] == ["/help", "/new"]
    assert len(bot.model.requests[-1].history) == 1


async def test_buttons_answer_and_approve_and_then_go(serve):
    bot = await serve(ANY_PORT + "permissions: {calculate: ask}")
    ask = Call("system__ask_user", prompt="Which?", choices=["Red", "Blue"])
    bot.model.queue(ask, Call("misc__calculate", expression="6*7"), "Done.")
    async with visiting(bot.yard) as client:
        page = await send(bot, client, text="Go")
        page = await send(bot, client, button=buttons(page)["Blue"])
        assert bot.model.requests[-1].prompt.endswith("Blue")
        assert "Red" not in buttons(page)
        page = await send(bot, client, button=buttons(page)["Approve"])
    assert (bot.results[0].text, buttons(page)) == ("42", {})


@pytest.mark.usefixtures("database_url")
async def test_only_a_plain_image_is_shown_and_a_file_is_kept_for_a_week(serve):
    bot = await serve(ANY_PORT + "toolsets: [files]")
    for name in ("å.png", "b.svg", "c.html"):
        bot.model.queue([Call("write_file", path=name, content="<script>"), Call("send_file", path=name)])
    async with visiting(bot.yard) as client:
        page = await send(bot, client, text="Files")
        links = re.findall(r'href="([^"]*)" download', page)
        assert re.findall(r'<img src="(/chat[^"]*)"', page) == links[:1]
        files = [await client.get(each) for each in links]
        assert [(each.headers["Content-Type"], each.headers["Content-Disposition"]) for each in files] == [
            ("image/png", "inline; filename*=UTF-8''%C3%A5.png"),
            ("application/octet-stream", "attachment; filename*=UTF-8''b.svg"),
            ("application/octet-stream", "attachment; filename*=UTF-8''c.html"),
        ]
        assert files[2].content == b"<script>"
        await bot.advance(6 * 86_400)
        await sign_in(client, bot.yard)
        assert (await client.get(links[0])).status_code == 200
        await bot.advance(2 * 86_400)
        await sign_in(client, bot.yard)
        assert (await client.get(links[0])).status_code == 404
        assert (await client.get(CHAT)).text.count("A file was sent here") == 3


async def test_a_reminder_and_a_sessions_result_arrive(serve):
    bot = await serve(ANY_PORT + "toolsets: [bot, workspaces]\nagents: {worker: {instructions: Work.}}")
    start = Call("workspaces__start_session", prompt="Count", agent_id="worker")
    bot.model.queue(Call("bot__schedule", action="create", text="Tea", after="1h"), "Set.", start)
    bot.model.script = lambda seen: (
        Call("work__task_complete", result="17 crates")
        if seen.instructions.startswith("Work.")
        else seen.prompt
    )
    async with visiting(bot.yard) as client:
        await send(bot, client, text="Remind me")
        assert "17 crates" in await send(bot, client, text="Count")
        await bot.advance(3600)
        assert "Tea" in said((await client.get(CHAT)).text)[-1]


async def test_a_reply_is_shown_as_it_is_written(serve):
    bot = await serve(ANY_PORT)
    bot.model.queue(Hang())
    async with visiting(bot.yard) as client:
        await client.post(CHAT, data={"text": "Hi"})
        await bot.requests(1)
        (conversation,) = await bot.read(lambda tx: tx.conversations.find())
        bot.yard.presence.leading(conversation.address).text("So *far* <b>")
        assert "desk is working" in (await client.get(CHAT)).text
        assert "So <em>far</em> &lt;b&gt;" in (await client.get(f"{CHAT}/preview")).text
        assert "is working" not in await send(bot, client, text="/stop")
        await until(lambda: not bot.yard.presence.leading(conversation.address))


async def test_history_is_paged_and_bad_requests_say_why(serve, monkeypatch):
    monkeypatch.setattr(chat, "PAGE", 2)
    bot = await serve(ANY_PORT)
    bot.model.queue("1", "2")
    async with visiting(bot.yard) as client:
        await send(bot, client, text="One")
        page = await send(bot, client, text="Two")
        earlier = await client.get(re.search(r'href="([^"]*)">Earlier', page)[1])
        assert (said(earlier.text), said(page)) == (["One", "1"], ["Two", "2"])
        assert "Write a message first" in (await client.post(CHAT, data={"text": " "})).text
        assert "over 50,000 characters" in (await client.post(CHAT, data={"text": "x" * 50_001})).text
        assert "There is no bot" in (await client.get("/chat/dusk")).text
        for path, status in (("?before=x", 400), ("/files/1", 404), (f"/files/{2**70}", 400)):
            assert (await client.get(CHAT + path)).status_code == status
