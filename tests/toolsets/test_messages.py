from botyard.runtime.remembering.forgetting import forget
from botyard.testing.script import Call
from calling import MIA, OLGA, Caller
from harness import OWNER


async def chatted(serve, rounds=1, yaml=""):
    bot = await serve(yaml)
    for number in range(rounds):
        bot.model.queue(f"A{number}")
        await bot.say(f"Q{number}", room="hall")
        bot.clock.advance(1)
    return bot, (await Caller(bot, MIA).chats())["hall"]


async def test_messages_are_paged_both_ways_with_none_missed(serve):
    bot, hall = await chatted(serve, 3)
    mia, pages, cursor = Caller(bot, MIA), [], {}
    while not pages or pages[0]["has_more"]:
        pages.insert(0, await mia("message_list", conversation=hall, limit=4, **cursor))
        cursor = {"before": pages[0]["before"]}
    assert [[each["text"] for each in page["messages"]] for page in pages] == [
        ["Q0", "A0"],
        ["Q1", "A1", "Q2", "A2"],
    ]
    assert [each["sender"] for each in pages[0]["messages"]] == [MIA, "bot:desk"]

    bot.model.queue("A3")
    await bot.say("Q3", room="hall", sent_at=bot.clock.now().replace(year=2020))
    newer = await mia("message_list", conversation=hall, after=pages[-1]["after"])
    assert [each["text"] for each in newer["messages"]] == ["Q3", "A3"]
    assert (await mia("message_list", conversation=hall, after=newer["after"]))["messages"] == []


async def test_conversations_are_paged(serve):
    bot, _ = await chatted(serve)
    mia = Caller(bot, MIA)
    first = await mia("conversation_list", limit=1)
    second = await mia("conversation_list", limit=1, before=first["before"])
    assert {page["conversations"][0]["room"] for page in (first, second)} == {"hall", "@mia"}
    assert second["before"] is None


async def test_a_sent_message_is_signed_and_joins_the_history_and_starts_no_turn(serve):
    bot, hall = await chatted(serve)
    olga = Caller(bot, OLGA)
    asked = (await olga("message_list", conversation=hall))["messages"][0]
    sent = await olga("message_send", conversation=hall, text="Deployed @everyone", reply_to=asked["id"])
    await bot.settle()
    assert bot.sent[-1].text == "From `olga` (mem:olga), in reply to mem:mia:\n> `Q0`\n\nDeployed @everyone"
    assert not bot.sent[-1].mention and len(bot.model.requests) == 1
    last = (await Caller(bot, MIA)("message_list", conversation=hall))["messages"][-1]
    assert (last["id"], last["sender"], last["state"]) == (sent["id"], OLGA, "sent")

    bot.model.queue("Yes.", "No.")
    await bot.say("Is it out?", room="hall")
    assert "Deployed" in str(bot.model.requests[-1].history)
    await forget(bot.yard.facilities, OLGA)
    await bot.say("Is it out?", room="hall")
    assert "Deployed" not in str([bot.model.requests[-1].history, await Caller(bot, MIA).texts(hall)])


async def test_a_reply_can_quote_only_its_own_chat(serve):
    bot, hall = await chatted(serve)
    olga = Caller(bot, OLGA)
    elsewhere = (await olga("message_list", conversation=hall))["messages"][0]["id"]
    own = (await olga.chats())["@olga"]
    assert (
        await olga.error("message_send", conversation=own, text="Hi", reply_to=elsewhere)
    ).field == "reply_to"
    assert (
        await Caller(bot, MIA).error("message_send", conversation=hall, text="Hi")
    ).code == "approval_required"


async def test_an_agent_sends_once_it_is_approved(serve):
    bot, hall = await chatted(serve, yaml="toolsets: [messages]")
    bot.model.queue(Call("message_send", conversation=hall, text="Lunch is here"), "Sent.")
    await bot.say("Tell the hall", by=OWNER)
    assert bot.texts("hall") == ["A0"]
    await bot.press("Approve", by=OWNER)
    assert bot.texts("hall")[-1] == "From `Olga` (mem:olga):\n\nLunch is here"
