"""Channels and bots side by side in one yard, and what happens on only one platform."""

import asyncio
import logging

import pytest

from botyard.testing.contract.stage import Chat, settings_for, texts
from botyard.testing.script import Call
from botyard.testing.server import until
from contract.transports import DISCORD, SLACK, SLACK_HTTP, TELEGRAM, TELEGRAM_WEBHOOK


@pytest.mark.parametrize(
    ("broken", "advice"), [("telegram", "@BotFather"), ("slack", "xoxb- token"), ("discord", "Reset Token")]
)
async def test_a_bad_token_is_explained_but_not_shown_while_the_others_work(stage, caplog, broken, advice):
    caplog.set_level(logging.INFO)
    fakes = [await stage.platform(transport) for transport in (TELEGRAM, SLACK, DISCORD)]
    channels = {fake.channel: settings_for(fake, bad_token=fake.channel == broken) for fake in fakes}
    stage.write_bot(channels)
    await stage.start(channels=2)

    why = await until(lambda: next((line for line in caplog.messages if ": down: " in line), None))
    assert why.startswith(f"desk on {broken}: down: ")
    assert advice in why
    for fake in fakes:
        if fake.channel != broken:
            assert texts(await Chat(stage, fake).say("hello")) == ["re hello"]
    tokens = [value for each in channels.values() for name, value in each.items() if name.endswith("token")]
    assert [token for token in tokens if token in caplog.text] == []
    assert "Traceback" not in caplog.text


async def test_two_bots_take_their_webhooks_on_one_listener_and_keep_their_chats_apart(stage):
    platforms = {}
    for bot in "desk", "scout":
        platforms[bot] = [await stage.platform(each, bot) for each in (TELEGRAM_WEBHOOK, SLACK_HTTP)]
        stage.write_bot({fake.channel: settings_for(fake) for fake in platforms[bot]}, bot)
    stage.model.script = lambda seen: f"{seen.instructions.splitlines()[0]} I see {len(seen.history)}."
    await stage.start(channels=4)

    for bot, fakes in platforms.items():
        for fake in fakes:
            assert texts(await Chat(stage, fake).say("who?")) == [f"You are {bot}. I see 1."]


async def test_a_token_added_to_the_env_file_brings_its_channel_up(stage, caplog):
    caplog.set_level(logging.INFO, "botyard")
    fake = await stage.platform(TELEGRAM)
    stage.write_bot({"telegram": settings_for(fake) | {"token": "${TELEGRAM_BOT_TOKEN:-}"}})
    await stage.start(channels=0)
    assert "desk on telegram: off, because its token is empty" in caplog.messages

    await fake.say("anyone there?")
    (stage.root / ".env").write_text(f"TELEGRAM_BOT_TOKEN={fake.settings()['token']}\n")
    assert texts(await fake.wait_for_posts(1)) == ["re anyone there?"]


@pytest.mark.parametrize("transport", [SLACK, SLACK_HTTP], ids=lambda transport: transport.name)
async def test_slacks_two_events_for_a_mention_get_one_answer_in_any_order(stage, chat, fake):
    orders = ["message_first", "mention_first", "at_once"]
    for order in orders:
        fake.mention_order = order
        await chat.say(order, room=1)
    await until(lambda: not fake.courier.waiting)
    await stage.settle()
    assert stage.heard == orders
    assert len(fake.posts) == len(orders)


@pytest.mark.parametrize("transport", [SLACK])
async def test_a_slack_event_leaves_the_yards_log_level_alone(chat, caplog):
    caplog.set_level(logging.INFO, "botyard")
    await chat.say("hello")
    assert logging.getLogger("botyard").level == logging.INFO


@pytest.mark.parametrize("transport", [DISCORD])
async def test_stopping_just_after_discord_connects_leaves_no_task_to_fail(stage, transport):
    await stage.serve(transport)
    begun = {task for task in asyncio.all_tasks() if "_delay_ready" in repr(task.get_coro())}
    await stage.stop()
    assert not any(await asyncio.gather(*begun, return_exceptions=True))


@pytest.mark.parametrize("transport", [TELEGRAM])
async def test_a_telegram_group_keeps_its_chat_and_open_question_when_it_gets_a_new_id(stage, chat, fake):
    await chat.shown(Call("system__ask_user", prompt="Which one?"), room=1)
    fake.migrate(1, 2)
    (answer,) = await chat.say("staging", room=2, mention=False)
    assert (answer.text, answer.place.room) == ("re staging", fake.room_id(2))
    assert stage.model.requests[-1].history[0].text.endswith("Go on.")


@pytest.mark.parametrize("transport", [TELEGRAM])
async def test_an_answer_on_its_way_follows_a_telegram_group_to_its_new_id(chat, fake, model):
    def migrate_meanwhile(seen):
        fake.migrate(1, 2)
        return "Here"

    model.script = migrate_meanwhile
    (answer,) = await chat.say("where?", room=1)
    assert (answer.text, answer.place.room) == ("Here", fake.room_id(2))
