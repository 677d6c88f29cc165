import asyncio
import re
from pathlib import Path

import pytest

from botyard.testing.script import Call
from botyard.toolsets.files import contents
from harness import OWNER
from samples import attach, pdf, picture

REAL = "toolsets: [{id: files, folder: out}]"


async def test_a_written_file_is_sent_to_this_chat(serve):
    bot = await serve("toolsets: [files]")
    bot.model.queue(
        Call("write_file", path="/work/sums.csv", content="a,b"),
        Call("send_file", path="work/sums.csv", caption="The sums"),
        "Sent.",
    )
    assert await bot.say("Export", room="team") == ["The sums", "Sent."]
    post = bot.sent[0]
    assert (post.place.room, *vars(post.file).values()) == ("team", "sums.csv", "text/csv", b"a,b")


async def test_an_attachment_can_be_sent_back_but_not_changed_or_had_by_another_chat(serve):
    bot = await serve("toolsets: [{id: files, workspace: bot}]")
    send = Call("send_file", path="/attachments/cat.png")
    bot.model.queue(send, Call("write_file", path="/attachments/cat.png", content="x"), "Here.", send, "No.")
    await bot.say(files=attach(bot, {"cat.png": picture()}))
    assert bot.results[0].is_error
    await bot.say("Send me the cat", by=OWNER)
    assert "There is no file" in bot.results[0].text
    assert [post.file.content for post in bot.sent if post.file] == [picture()]


async def test_reading_an_attachment_in_a_later_turn_is_outside_content(serve):
    bot = await serve("toolsets: [files]")
    await bot.say(files=attach(bot, {"bill.pdf": pdf("42 NOK")}))
    bot.model.queue(Call("read_file", path="/attachments/bill.pdf"), "42.")
    await bot.say("How much was it?")
    assert bot.results[0].text == "[Page 1]\n42 NOK"
    assert (await bot.read(lambda tx: tx.budgets.get(tx.inputs.last().budget_id))).outside_content


async def test_a_real_file_is_sent_once_although_the_call_is_cut_short(serve, monkeypatch):
    bot = await serve(REAL, files={"out/a.txt": "hello"})
    reading, read = asyncio.Event(), contents._content

    async def hang_once(context, path):
        if not reading.is_set():
            reading.set()
            await asyncio.Future()
        return await read(context, path)

    monkeypatch.setattr(contents, "_content", hang_once)
    bot.model.queue(Call("send_file", path="/a.txt"), "Sent.")
    await bot.send("Send it")
    await reading.wait()
    await bot.restart()
    await bot.settle()
    assert [post.file.content for post in bot.sent if post.file] == [b"hello"]


@pytest.mark.parametrize(
    ("content", "path", "why"),
    [
        (bytes(11_000_000), "a.bin", "the limit here is 10.5 MB"),
        (b"", "a.bin", "it is empty"),
        (b"\0KEY=sk-not-for-chats", "a.bin", "one of the yard's secrets"),
        (b"x", "../bot.yaml", "cannot contain '..'"),
    ],
    ids=["large", "empty", "secret", "outside"],
)
async def test_what_cannot_be_sent_is_an_error_for_the_model(serve, content, path, why):
    bot = await serve(f"{REAL}\nmodel: {{name: 'openai:m', api_key: sk-not-for-chats}}", files={"out/b": ""})
    (bot.root / "out/a.bin").write_bytes(content)
    bot.model.queue(Call("send_file", path=path), "Sorry.")
    assert await bot.say("Send it") == ["Sorry."]
    assert bot.results[0].is_error and why in bot.results[0].text


async def test_in_the_terminal_the_file_is_saved_and_its_path_said(serve):
    bot = await serve(REAL, files={"out/a.txt": "hello"})
    bot.model.queue(Call("send_file", path="/a.txt"), "Sent.")
    (path,) = re.findall(r"Saved as `(.*)`", await bot.yard.ask("Send it"))
    assert Path(path).is_relative_to(bot.root / ".botyard/sent")
    assert Path(path).read_text() == "hello"
