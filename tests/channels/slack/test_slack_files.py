"""Files from people, and files to them."""

import pytest
from aiohttp import web

from botyard.channel import OutcomeUnknown, TooLarge, Undeliverable, Upload
from botyard.testing.platform import PHOTO, Fault
from botyard.testing.server import LoopbackServer
from channels.slack.stage import DIRECT, heard, outgoing, running

PAGE = Upload("page.html", "text/html", b"<!DOCTYPE html><p>Mine")
CLIP = Upload("clip.ogg", "audio/ogg", b"OggS")
REPORT = Upload("report.csv", "text/csv", b"a,b\n1,2\n")


@pytest.fixture
async def photo(slack, host, channel):
    await slack.say("", photo=True)
    return (await heard(slack, host))[0].files[0]


async def test_files_can_be_fetched_after_a_restart(slack, host):
    async with running(slack, host):
        await slack.say("look", room=1, photo=True, files=[PAGE, CLIP])
        [event] = await heard(slack, host)
    assert [file.is_voice for file in event.files] == [False, False, True]
    async with running(slack, host) as channel:
        fetched = [Upload(f.name, f.media_type, await channel.download(f, f.size)) for f in event.files]
    assert fetched == [PHOTO, PAGE, CLIP]


async def test_odd_files_are_read_for_what_they_are(slack, host, channel):
    files = [
        {"id": "F1", "name": "audio_message.m4a", "mimetype": "video/mp4", "subtype": "slack_audio"},
        {"id": "F2", "mode": "file_access", "file_access": "check_file_info"},
        {"id": "F3", "name": "Plan", "mode": "external"},
    ]
    await slack.write("", DIRECT, subtype="file_share", files=files)
    [event] = await heard(slack, host)
    assert [(file.handle, file.media_type) for file in event.files] == [("F1", "audio/mp4"), ("F2", "")]
    assert event.attachments == ("link to Plan, which is kept outside Slack",)
    with pytest.raises(Undeliverable, match="file_not_found"):
        await channel.download(event.files[1], 1_000)


@pytest.mark.parametrize("stated_size", [1, 10**9])
async def test_a_download_stops_at_the_limit(slack, channel, photo, stated_size):
    slack.files.details[photo.handle]["size"] = stated_size
    with pytest.raises(TooLarge, match=photo.name):
        await channel.download(photo, photo.size - 1)


async def test_a_missing_scope_fails_the_file_and_not_the_chat(slack, channel, photo):
    slack.files.readable = False
    with pytest.raises(Undeliverable, match="files:read"):
        await channel.download(photo, 1_000)
    slack.api.missing_scopes = {"files:read", "files:write"}
    with pytest.raises(Undeliverable, match="files:read"):
        await channel.download(photo, 1_000)
    with pytest.raises(Undeliverable, match="files:write"):
        await channel.send(outgoing(file=REPORT))


async def test_the_token_goes_only_to_slacks_file_host(slack, channel, photo):
    tokens = []

    async def record(request):
        tokens.append(request.headers.get("Authorization"))
        return web.Response(body=b"elsewhere")

    elsewhere = LoopbackServer()
    elsewhere.app.router.add_get("/", record)
    async with elsewhere:
        slack.files.moved_to = elsewhere.url
        assert await channel.download(photo, 1_000) == b"elsewhere"
        slack.files.details[photo.handle]["url_private_download"] = elsewhere.url
        with pytest.raises(Undeliverable, match="not kept by Slack"):
            await channel.download(photo, 1_000)
    assert tokens == [None]


async def test_a_file_is_shared_with_a_caption_that_cannot_ping(slack, host, channel):
    thread = await slack.open_thread(1)
    sent = await channel.send(outgoing("For <!here>", thread, file=REPORT))
    [post] = slack.posts
    assert (post.id, post.place, post.file, post.pings) == (sent, thread, REPORT, False)
    assert post.text.startswith("For ")
    assert await channel.find_sent(outgoing(place=thread, key="key-2")) is None
    assert await heard(slack, host) == []


async def test_an_upload_in_doubt_is_found_or_stays_in_doubt(slack, host):
    arrived, lost, untried = (outgoing("", file=REPORT, key=key) for key in ("a", "b", "c"))
    slack.faults.extend([Fault("drop_after"), Fault("drop_before")])
    async with running(slack, host) as channel:
        with pytest.raises(OutcomeUnknown):
            await channel.send(arrived)
    async with running(slack, host) as channel:
        assert await channel.find_sent(arrived) == slack.posts[0].id
        with pytest.raises(OutcomeUnknown):
            await channel.send(lost)
        with pytest.raises(OutcomeUnknown, match="still be processing"):
            await channel.find_sent(lost)
        assert await channel.find_sent(untried) is None
