import struct
import traceback
from dataclasses import replace

import pytest

from botyard.channel import Attachment, OutcomeUnknown, TooLarge, Unavailable, Undeliverable, Upload
from botyard.testing.platform import PHOTO, Fault
from botyard.testing.telegram.api import TOKEN
from botyard.testing.telegram.files import MB
from channels.telegram.helpers import direct, heard, outgoing

REPORT = Upload("résumé.pdf", "application/pdf", b"%PDF-1.7 words")


def png(width, height, padding=0):
    header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)
    return Upload("chart.png", "image/png", header + bytes(padding))


async def received(telegram, host, upload):
    await telegram.say("", files=[upload])
    (event,) = await heard(telegram, host)
    (file,) = event.files
    assert not event.attachments and not event.album
    return file


async def test_each_kind_of_file_can_be_fetched(telegram, host, channel):
    for upload, name, is_voice in [
        (PHOTO, "photo.jpg", False),
        (REPORT, "résumé.pdf", False),
        (Upload("note.ogg", "audio/ogg", b"OggS"), "voice.ogg", True),
        (Upload("song.mp3", "audio/mpeg", b"ID3"), "song.mp3", False),
        (Upload("clip.mp4", "video/mp4", b"ftyp"), "clip.mp4", False),
    ]:
        file = await received(telegram, host, upload)
        assert file == Attachment(file.handle, name, upload.media_type, len(upload.content), is_voice)
        assert await channel.download(file, file.size) == upload.content


async def test_an_album_is_addressed_by_its_first_item(telegram, host, channel):
    images = [png(1, 1), png(2, 2)]
    await telegram.say("compare", room=1, files=images)
    first, second = events = await heard(telegram, host)
    assert [(event.text, event.addressed) for event in events] == [("compare", True), ("", False)]
    assert first.album and first.album == second.album and not second.for_others
    assert [await channel.download(event.files[0], MB) for event in events] == [i.content for i in images]


async def test_a_photo_is_taken_in_a_size_fit_for_a_model(telegram, host, channel):
    for sides in ([2560, 90, 1280, 800], [4000, 2560]):
        sizes = [{"file_id": str(side), "width": side // 2, "height": side} for side in sides]
        telegram.push(message=telegram.message(direct(telegram), telegram.user(1), photo=sizes))
    assert [event.files[0].handle for event in await heard(telegram, host)] == ["1280", "2560"]


async def test_other_things_are_put_into_words(telegram, host, channel):
    spot, file = {"latitude": 59.9, "longitude": 0}, {"file_id": "1"}
    cases = {
        "sticker 👍": {"sticker": file | {"emoji": "👍"}},
        "animation": {"animation": file, "document": file},
        "location 59.9, 0": {"location": spot},
        "venue Café, 1 High St": {"venue": {"title": "Café", "address": "1 High St"}, "location": spot},
        "contact Ada, +47": {"contact": {"first_name": "Ada", "phone_number": "+47"}},
    }
    for fields in cases.values():
        telegram.push(message=telegram.message(direct(telegram), telegram.user(1), **fields))
    events = await heard(telegram, host)
    assert [(event.attachments, event.files) for event in events] == [((words,), ()) for words in cases]


async def test_a_file_over_a_limit_is_refused(telegram, host, channel, monkeypatch):
    huge = await received(telegram, host, replace(REPORT, content=bytes(channel.download_limit + 1)))
    with pytest.raises(TooLarge, match="limit for bots"):
        await channel.download(huge, 100 * MB)
    file = await received(telegram, host, REPORT)
    with pytest.raises(TooLarge, match="over 5 bytes"):
        await channel.download(file, 5)
    # Telegram need not say how large a file is.
    monkeypatch.setattr(telegram.files, "_described", lambda id: {"file_id": id, "file_unique_id": id})
    with pytest.raises(TooLarge, match="over 5 bytes"):
        await channel.download(file, 5)


async def test_a_failed_download_says_whether_to_try_again_and_hides_the_token(telegram, host, channel):
    file = await received(telegram, host, REPORT)
    # aiohttp itself repeats a GET once after a cut connection.
    for faults in ([Fault("outage")], [Fault("drop_before")] * 2):
        telegram.download_faults.extend(faults)
        with pytest.raises(Unavailable) as caught:
            await channel.download(file, MB)
        assert TOKEN.split(":")[1] not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(Undeliverable, match="invalid file_id"):
        await channel.download(replace(file, handle="unknown"), MB)


async def test_images_go_as_photos_where_telegram_takes_them(telegram, channel):
    topic = await telegram.open_thread(1)
    for file, kind in [
        (PHOTO, "photo"),
        (png(800, 600), "photo"),
        (png(800, 20_000), "document"),
        (png(800, 600, padding=10 * MB), "document"),
        (Upload("broken.png", "image/png", b"not one"), "document"),
        (Upload("drawing.svg", "image/svg+xml", b"<svg/>"), "document"),
        (REPORT, "document"),
    ]:
        sent = await channel.send(outgoing(topic, "**Here**, @ada", file=file))
        post = telegram.posts.pop()
        assert (post.id, post.place, post.file, post.pings) == (sent, topic, file, False)
        assert kind in telegram.messages[sent]
        assert telegram.messages[sent]["caption_entities"] == [{"type": "bold", "offset": 0, "length": 4}]
    assert not telegram.posts and not telegram.violations


async def test_awkward_names_captions_and_files(telegram, channel):
    here = direct(telegram)
    await channel.send(outgoing(here, "", file=replace(REPORT, name='a "b"\r\nc.pdf')))
    await channel.send(outgoing(here, "x" * 1025, file=REPORT))
    assert [(post.text, post.file and post.file.name) for post in telegram.posts] == [
        ("", 'a "b"  c.pdf'),
        ("x" * 1025, None),
        ("", REPORT.name),
    ]
    with pytest.raises(Undeliverable, match="non-empty"):
        await channel.send(outgoing(here, "", file=replace(REPORT, content=b"")))
    telegram.faults.append(Fault("drop_after"))
    with pytest.raises(OutcomeUnknown):
        await channel.send(outgoing(here, "", file=PHOTO))
    assert len(telegram.posts) == 4
