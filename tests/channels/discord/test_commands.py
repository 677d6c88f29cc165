"""Discord's command menu."""

import asyncio
from dataclasses import replace

import pytest

from botyard.channel import MenuItem
from botyard.testing.discord.world import Permission
from botyard.testing.server import until
from botyard_discord import interactions

MENU = [MenuItem("new", "Start afresh"), MenuItem("approve", "Approve a call. " * 10, "ID [always]")]


async def test_the_menu_is_written_only_when_it_has_changed(fake, running):
    for menu in MENU, MENU[::-1], [replace(MENU[0], arguments="TOPIC")]:
        async with running() as bot:
            await bot.set_menu(menu)
        assert sorted(fake.menu) == sorted(item.name for item in menu)
    assert sum(request.startswith("PUT") for request in fake.rest.requests) == 2


async def test_commands_that_discord_would_refuse_are_left_out_and_named(fake, host, bot):
    await bot.set_menu([MenuItem("Two Words", ""), *(MenuItem(f"c{number}", "") for number in range(101))])
    assert len(fake.menu) == 100
    assert host.warnings[0].endswith("/Two Words, /c100")


async def test_a_command_arrives_as_text_in_its_chat_and_is_echoed_in_private(fake, host, bot, room):
    await bot.set_menu(MENU)
    for count, place in enumerate([None, room, await fake.open_thread(1)], 1):
        await fake.say(f"before {count}", place=place)
        said = await fake.use_command("approve", "a1 always", place=place)
        await until(lambda count=count: len(fake.interactions.notices) == count)
        before, command = host.events[-2:]
        assert (before.text, command.text) == (f"before {count}", "/approve a1 always")
        assert (command.place, command.direct, command.addressed) == (said.place, place is None, True)
    await fake.say("last")
    await host.hears("last")
    assert {notice.text for notice in fake.interactions.notices} == {"-# /approve a1 always"}
    assert (fake.posts, len(host.events)) == ([], 7)
    assert f"dm:{room.room}" not in host.saved


async def test_a_command_does_not_wait_for_a_slow_backlog(fake, host, bot, monkeypatch):
    monkeypatch.setattr(interactions, "PATIENCE_SECONDS", 0)
    await bot.set_menu(MENU)
    host.stall_at = "slow"
    await fake.say("slow", room=1)
    await until(lambda: host.stalled)
    said = await fake.use_command("new")
    await until(lambda: fake.interactions.answered[said.id])
    assert host.texts == ["/new"]


async def test_a_command_is_not_acknowledged_before_it_is_committed(fake, host, bot, monkeypatch):
    monkeypatch.setattr(interactions, "PATIENCE_SECONDS", 0)
    retry = asyncio.Event()
    monkeypatch.setattr(host.clock, "sleep", lambda seconds: retry.wait())
    await bot.set_menu(MENU)
    host.failing_commits = 2
    said = await fake.use_command("new")
    await until(lambda: not host.failing_commits)
    assert not fake.interactions.answered[said.id]
    retry.set()
    await until(lambda: fake.interactions.answered[said.id])
    assert host.texts == ["/new"]


@pytest.mark.parametrize("permission", [Permission.VIEW_CHANNEL, Permission.SEND_MESSAGES])
async def test_a_command_where_the_bot_cannot_write_says_so(fake, bot, permission):
    await bot.set_menu(MENU)
    fake.world.permissions &= ~permission
    await fake.use_command("new", room=1)
    [notice] = await until(lambda: fake.interactions.notices)
    assert "cannot answer here" in notice.text
