from botyard.testing.server import until

BILLING = "agents: {billing: {instructions: You handle refunds.}}"


async def instructions_now(bot):
    await bot.say("hello")
    return bot.model.requests[-1].instructions.splitlines()[0]


async def test_a_change_takes_effect_at_the_next_turn_and_a_broken_file_does_not(serve, caplog):
    bot = await serve("instructions: First.")
    assert await instructions_now(bot) == "First."
    bot.configure("instructions: Second.")
    assert await instructions_now(bot) == "Second."
    bot.configure("instructions: Third.\ntoolsets: [systm]")
    assert await instructions_now(bot) == "Second."
    assert caplog.text.count("unknown toolset 'systm'. Did you mean 'system'?") == 1


async def test_a_chat_whose_agent_is_gone_returns_to_the_top_agent(serve):
    bot = await serve(BILLING)
    await bot.say("/agent billing")
    bot.configure("")
    notice, _ = await bot.say("hello")
    assert notice == "The agent billing no longer exists, so desk takes over."


async def test_a_renamed_bot_keeps_its_chats(serve):
    bot = await serve()
    await bot.say("remember me")
    await bot.stop()
    bot.configure("id: reception\nrenamed_from: desk")
    await bot.start()
    assert len(await bot.say("hello")) == 1
    assert bot.model.requests[-1].history[0].text.endswith("remember me")


async def test_a_bot_added_while_running_comes_up_with_chats_of_its_own(serve):
    bot = await serve()
    await bot.say("for the desk")
    bot.write("bots/scout.yml", "instructions: Scout.\nchannels: {mem: {account: second, allow: mia}}")
    await until(lambda: "second" in bot.hosts)
    await bot.say("for the scout", account="second")
    seen = bot.model.requests[-1]
    assert (seen.instructions[:6], len(seen.history)) == ("Scout.", 1)

    (bot.root / "bots/scout.yml").unlink()
    await until(lambda: "second" not in bot.hosts)
    assert await bot.read(lambda tx: tx.conversations.first(bot="scout"))
