"""On every channel: files in and out, and the messages that belong to a message."""

from io import BytesIO

import pytest
from PIL import Image

from botyard.channel import Upload
from botyard.common.words import Address
from botyard.runtime.enclosures.gathering import ALBUM_PAUSE_S
from botyard.runtime.outbox import post
from botyard.runtime.parts import REPEAT_MARK
from botyard.testing.contract.stage import Chat, texts
from botyard.testing.platform import Fault
from botyard.testing.script import Call
from botyard.testing.server import until

NOTES = Upload("notes.txt", "text/plain", "The door code is 4711. Blåbær!".encode())


def photo(width):
    content = BytesIO()
    Image.new("RGB", (width, 8)).save(content, "JPEG")
    return Upload(f"{width}.jpg", "image/jpeg", content.getvalue())


@pytest.fixture
async def file_chat(stage, transport):
    transport.needs("files")
    return Chat(stage, await stage.serve(transport, toolsets=["files"]))


async def test_an_album_is_one_message_with_every_photo(stage, file_chat, model):
    sleep = stage.clock.sleep

    async def without_skipping_the_rest(seconds):
        if seconds == ALBUM_PAUSE_S:
            await until(lambda: stage.yard.store.read(lambda tx: len(tx.inputs.first().enclosed.files) == 3))
        await sleep(seconds)

    stage.clock.sleep = without_skipping_the_rest
    model.queue("Three walls.")
    assert texts(await file_chat.say("What are these?", files=[photo(8), photo(16), photo(24)])) == [
        "Three walls."
    ]
    (seen,) = model.requests
    assert "What are these?" in seen.prompt
    assert [Image.open(BytesIO(image.data)).width for image in seen.images] == [8, 16, 24]


async def test_a_file_is_read_and_can_be_sent_back(file_chat, model):
    model.queue(Call("send_file", path="attachments/notes.txt", caption="Yours"), "Sent.")
    sent, reply = await file_chat.say("Send this back", files=[NOTES], room=1)
    assert "The door code is 4711. Blåbær!" in model.requests[0].prompt
    assert (sent.text, sent.file.name, sent.file.content) == ("Yours", NOTES.name, NOTES.content)
    assert (reply.text, reply.place, sent.place) == ("Sent.", file_chat.said.place, file_chat.said.place)


async def test_a_file_that_cannot_be_read_is_said(file_chat, model):
    model.queue("Sorry.")
    apology, _ = await file_chat.say(
        "Look", files=[Upload("core.bin", "application/octet-stream", b"\0\xff" * 9)]
    )
    assert apology.text.startswith("I could not read")
    assert "core.bin" in apology.text


async def test_a_file_outlasts_a_cut_connection_and_a_refusal_is_said(stage, transport, file_chat):
    fake = file_chat.fake
    await file_chat.say("hello")
    address = Address("desk", fake.channel, **vars(file_chat.said.place))

    async def sent_through(fault):
        fake.faults.append(Fault(fault))
        writing = stage.yard.store.write(lambda tx: post(tx, address, fault, file=NOTES))
        return [
            (each.text, each.file and each.file.content) for each in await stage.posts_after(fake, writing)
        ]

    assert await sent_through("outage") == [("outage", NOTES.content)]
    repeats = [] if transport.sends_exactly_once else [(f"{REPEAT_MARK}drop_after", NOTES.content)]
    assert await sent_through("drop_after") == [("drop_after", NOTES.content), *repeats]
    ((notice, file),) = await sent_through("forbidden")
    assert notice.startswith("forbidden\n\n(I could not send")
    assert file is None


async def test_the_message_that_is_replied_to_reaches_the_model_with_its_speaker(
    transport, chat, fake, model
):
    transport.needs("quotes")
    remark = await fake.say("Lunch is at noon", room=1, person=2, mention=False)
    await chat.say("Is that so?", room=1, reply_to=remark)
    assert '"Person 2" wrote:\n> Lunch is at noon' in model.requests[0].prompt


async def test_a_thread_is_read_at_the_first_mention_and_followed_from_then_on(transport, chat, fake, model):
    transport.needs("thread history")
    place = await fake.open_thread(1)
    await fake.say("The build is red", place=place, person=2, mention=False)
    await chat.say("Why?", place=place)
    # Telegram's topics are rooms rather than discussions, and it keeps no history for bots.
    is_discussion = transport.mention_opens_thread
    assert ('"Person 2" wrote:\n> The build is red' in model.requests[0].prompt) == is_discussion

    await chat.say("And now?", place=place, person=2, mention=not is_discussion)
    assert "The build is red" not in model.requests[1].prompt
