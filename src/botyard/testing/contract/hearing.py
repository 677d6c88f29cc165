"""On every channel: whom the bot hears, and where it answers."""

import re

from botyard.common.words import OPERATOR
from botyard.runtime import pending
from botyard.testing.contract.stage import STRANGER, Chat, texts
from botyard.testing.script import Call
from botyard.testing.server import until

WHICH = Call("system__ask_user", prompt="Which one?", choices=["staging", "prod"])


async def test_a_direct_message_is_answered_in_place_and_the_bot_does_not_hear_itself(chat, fake, model):
    (answer,) = await chat.say("1 < 2 & 🙂")
    assert (answer.text, answer.place) == ("re 1 < 2 & 🙂", chat.said.place)
    assert model.requests[0].prompt.startswith(f"[Person 1 ({fake.channel}:{fake.person_id(1)}), ")

    assert texts(await chat.say("again")) == ["re again"]
    assert [len(seen.history) for seen in model.requests] == [1, 3]


async def test_in_a_room_only_a_mention_is_answered(stage, transport, chat, fake):
    await fake.say("lunch, anyone?", room=1, mention=False)
    (answer,) = await chat.say("hello", room=1)
    assert (answer.text, answer.place) == ("re hello", chat.said.place)
    assert answer.place.room == fake.room_id(1)
    assert bool(answer.place.thread) == transport.mention_opens_thread

    await fake.say("ignore it", room=1, mention=False)
    # A thread that the bot has joined needs no further mention.
    more = await chat.say("more", place=answer.place, person=2, mention=not transport.mention_opens_thread)
    assert texts(more) == ["re more"]
    assert stage.heard == ["hello", "more"]
    assert len(stage.model.requests[-1].history) == 3


async def test_each_thread_is_a_chat_of_its_own(chat, fake, model):
    first, second = await fake.open_thread(1), await fake.open_thread(1)
    for place in first, second, first:
        (answer,) = await chat.say("hello", place=place)
        assert answer.place == place
    assert [len(seen.history) for seen in model.requests] == [1, 1, 3]


async def test_a_typing_mark_shows_while_the_model_works(transport, chat, fake, model):
    transport.needs("typing")

    async def once_typing(seen):
        await until(lambda: fake.typing)
        return "Done"

    model.script = once_typing
    (answer,) = await chat.say("hello", room=1)
    assert set(fake.typing) == {answer.place} == {chat.said.place}


async def test_another_bot_is_ignored_although_it_is_in_allow(stage, chat, fake):
    await fake.say("beep", room=1, person=2, from_bot=True)
    assert texts(await chat.say("hello", room=1)) == ["re hello"]
    assert stage.heard == ["hello"]


async def test_a_command_is_run_without_the_model_directly_and_in_a_thread(stage, chat, fake):
    for place in None, await fake.open_thread(1):
        await chat.say("remember me", place=place)
        assert texts(await chat.say("/new", place=place)) == ["Started a new conversation."]
        await chat.say("hello", place=place)
    assert stage.heard == ["remember me", "hello"] * 2
    assert {len(seen.history) for seen in stage.model.requests} == {1}


async def test_a_stranger_gets_a_pairing_code_and_reaches_no_model_until_it_is_approved(stage, chat, fake):
    await fake.say("psst", person=STRANGER, room=1)
    (offer,) = await chat.say("let me in", person=STRANGER)
    assert offer.place == chat.said.place
    assert f"{fake.channel}:{fake.person_id(STRANGER)}" in offer.text
    assert stage.heard == []

    code, setup = re.search(r"botyard pending approve (\w+)", offer.text)[1], stage.yard.setup()
    approval = stage.yard.store.write(lambda tx: pending.decide(tx, setup, OPERATOR, code, "approve"))
    (welcome,) = await stage.posts_after(fake, approval)
    assert welcome.place == offer.place
    await chat.say("thanks", person=STRANGER)
    assert stage.heard == ["thanks"]


async def test_a_button_answers_a_question_once_and_only_for_who_was_asked(transport, stage, chat):
    transport.needs("buttons")
    (question,) = await chat.shown(WHICH, room=1)
    assert (question.text, question.place) == ("Which one?", chat.said.place)
    assert [button.label for button in question.buttons] == ["staging", "prod"]

    posts = await chat.press(question, "staging", person=2)
    posts += await chat.press(question, "prod")
    posts += await chat.press(question, "prod")
    assert texts(posts) == [
        "That question is for someone else.",
        "re prod",
        "That question is no longer open.",
    ]
    assert {post.place for post in posts} == {question.place}
    assert stage.heard == ["Go on.", "prod"]


async def test_words_or_a_photo_answer_a_question_without_a_mention(stage, transport):
    fake = await stage.serve(transport, settings={"rooms": {"*": {"follow_threads": False}}})
    chat = Chat(stage, fake)
    (question,) = await chat.shown(WHICH, room=1)
    here = {"place": question.place, "mention": False}
    await fake.say("I'd say prod", person=2, **here)
    assert texts(await chat.say("staging I think", **here)) == ["re staging I think"]

    if "files" in transport.lacks:
        return
    await fake.say("talking to the others now", **here)
    await chat.shown(WHICH, place=question.place)
    await chat.say("", photo=True, **here)
    assert stage.heard[:-1] == ["Go on.", "staging I think", "Go on."]
    assert len(stage.model.requests[-1].images) == 1
