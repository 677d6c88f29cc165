"""What a script posts with `message_send`."""

from calling import Caller


async def test_a_relayed_message_pings_nobody(transport, stage, chat, fake):
    await chat.say("Hello", room=1)
    operator = Caller(stage, "local")
    (room,) = (
        each["id"] for each in (await operator("conversation_list"))["conversations"] if not each["direct"]
    )
    asked, _ = (await operator("message_list", conversation=room))["messages"]
    sending = operator("message_send", conversation=room, text=transport.pings, reply_to=asked["id"])
    (post,) = await stage.posts_after(fake, sending)
    assert post.text.startswith("From") and not post.pings
