"""On every channel: a webhook's posts."""

from botyard.testing.contract.stage import settings_for
from botyard.testing.server import until
from triggers.hooks import BEARER, post


async def test_one_incidents_alerts_share_a_thread_where_there_are_threads_and_ping_nobody(stage, transport):
    fake = await stage.platform(transport)
    trigger = {
        "id": "alerts",
        "webhook": BEARER,
        "text": "{{ payload.text }} @everyone <!channel> <@{{ payload.who }}>",
        "to": f"{fake.channel}:{fake.room_id(1)}",
        "thread_key": "{{ payload.text[0] }}",
    }
    stage.write_bot({fake.channel: settings_for(fake)}, triggers=[trigger])
    await stage.start()
    url = f"http://127.0.0.1:{stage.port}/hooks/desk/alerts"
    for text in ("a1", "a2", "b1", "a3"):
        assert await post(url, json={"text": text, "who": fake.person_id(1)}) == 202
    await until(lambda: len(fake.posts) == 4)
    await stage.settle()

    posts = {each.text[:2]: each for each in fake.posts}
    thread = "" if fake.channel == "telegram" else posts["a1"].id
    assert [posts[name].place.thread for name in ("a1", "a2", "a3", "b1")] == ["", thread, thread, ""]
    assert not any(each.pings for each in fake.posts)
