"""On every channel: calling a person."""

import re

import pytest

from botyard.testing.contract.stage import Chat, settings_for, texts
from botyard.testing.script import Call


@pytest.fixture
async def chat(stage, transport):
    fake = await stage.platform(transport)
    escalate = {"to": f"{fake.channel}:{fake.room_id(2)}", "mention": fake.person_id(2)}
    stage.write_bot({fake.channel: settings_for(fake)}, escalate=escalate)
    await stage.start()
    chat = Chat(stage, fake)
    await chat.say("Hello", room=2, person=2)
    return chat


async def test_a_colleague_is_notified_gets_a_link_and_gives_the_chat_back(chat, model):
    model.queue(Call("escalate", summary="Wants a refund."))
    (call,) = [post for post in await chat.say("A person, please", room=1) if post.pings]
    place = chat.said.place
    assert call.place.room == chat.fake.room_id(2)
    assert re.search(r"https?://\S+", call.text)
    await chat.say(re.search(r"/resume \w{8,}", call.text)[0], room=2, person=2)
    assert texts(await chat.say("Thanks", place=place)) == ["re Thanks"]
