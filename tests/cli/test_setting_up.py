"""`botyard init --channel`, `doctor` and `usage`."""

import json

import pytest
from dotenv import dotenv_values

from botyard.testing.discord import FakeDiscord
from botyard.testing.script import Fail
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram
from mcp_servers import plain


async def findings(botyard):
    ran = await botyard("doctor", "--json")
    return ran.status, [row for row in json.loads(ran.out) if row["status"] != "ok"]


async def test_init_walks_through_a_platform_and_saves_what_it_is_given(botyard):
    slack = await botyard("init", "--channel", "slack", stdin="xoxb-first\nxapp-second\n")
    assert ("socket_mode_enabled" in slack.out, "xoxb-first" in slack.out) == (True, False)
    discord = await botyard("init", "--channel", "Discord", stdin="MTIzNDU2Nzg5MDEyMzQ1Njc4.GabcDE.secret\n")
    assert "client_id=123456789012345678" in discord.out
    saved = dotenv_values(botyard.root / ".env")
    assert {saved["SLACK_BOT_TOKEN"], saved["SLACK_APP_TOKEN"]} == {"xoxb-first", "xapp-second"}
    assert (saved["DISCORD_BOT_TOKEN"][-6:], (botyard.root / ".env").stat().st_mode & 0o077) == ("secret", 0)


@pytest.mark.parametrize("platform", [FakeTelegram, FakeSlack, FakeDiscord])
async def test_doctor_passes_a_good_token_and_says_how_to_fix_a_bad_one(botyard, platform):
    async with platform() as fake:
        botyard.write_bot(f"channels: {json.dumps({fake.channel: fake.settings()})}")
        assert (await findings(botyard))[0] == 0
        botyard.write_bot(f"channels: {json.dumps({fake.channel: fake.settings(bad_token=True)})}")
        status, (fault, *_) = await findings(botyard)
        assert (status, fault["subject"], bool(fault["fix"])) == (1, f"desk on {fake.channel}", True)
        assert fake.posts == []


async def test_doctor_finds_a_refused_key_missing_programs_and_a_misspelt_tool(botyard):
    catalog = {"gone": {"mcp": {"command": "no-such-program"}}, "plain": {"mcp": plain()}}
    aide = {"instructions": "Aid.", "toolsets": [{"id": "plain", "tools": ["no_such_tool"]}]}
    botyard.write_bot(
        f"toolsets: [bot, gone]\ncatalog: {json.dumps(catalog)}\nagents: {{aide: {json.dumps(aide)}}}"
    )
    (botyard.root / ".env").write_text("BOTYARD_CHROMIUM=/no/chromium")
    botyard.model.queue(Fail(401))
    status, (model, *tools) = await findings(botyard)
    assert (status, model["status"]) == (1, "error")
    assert [row["subject"] for row in tools] == ["desk, mcp__gone", "desk, the browser", "desk, no_such_tool"]
    assert "no-such-program" in tools[0]["fix"]


async def test_usage_adds_up_and_check_warns_of_spending_that_nothing_caps(botyard):
    botyard.write_bot("channels: {telegram: {token: '', allow: '*'}}")
    assert "nothing caps its cost" in (await botyard("check")).out
    botyard.write_bot("limits: {usd_per_day: 1}")
    assert "its price is unknown" in (await botyard("check")).out
    await botyard("chat", stdin="Hello\nAgain\n")
    (row,) = json.loads((await botyard("usage", "--by", "principal", "--json")).out)
    assert row == {"bot": "desk", "principal": "local", "requests": 2, "tokens": 220, "usd": 0, "unpriced": 2}
