"""The guide, its manifest, and the diagnosis."""

import json

import pytest

from botyard.channel import MenuItem
from botyard.testing.server import until
from botyard.testing.slack.workspace import BOT_TOKEN, OTHER_APPS_TOKEN
from botyard_slack import plugin
from botyard_slack.adapter import SlackChannel
from botyard_slack.manifest import SCOPES
from botyard_slack.settings import SlackSettings

COMMANDS = [MenuItem("status", "Shows the state"), MenuItem("agent", "Switches agent", "ID")]


def install(slack, bot, commands=COMMANDS):
    first, *rest = plugin.guide(bot, commands, {})
    slack.install(json.loads(first.text[first.text.index("{") :]))
    return rest


async def problems(slack, host, **changes):
    found = await SlackChannel(SlackSettings(**slack.settings() | changes), host).diagnose()
    assert "mistyped" not in str(found)
    return [each for each in found if each.fix]


async def test_an_app_made_by_the_guide_has_no_problems(slack, host):
    steps = install(slack, "desk")
    assert {step.asks_for for step in steps} >= {"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"}
    await slack.say("waiting for the bot")
    assert await problems(slack, host) == []
    assert (slack.courier.acknowledged, slack.courier.waiting[0].tries) == ([], 1)
    assert await problems(slack, host, app_token="", signing_secret="s") == []


@pytest.mark.parametrize(
    ("bot", "prefix"), [("Front_Desk", "front-desk"), ("search", "search-bot"), ("x" * 40, "x" * 16)]
)
async def test_each_command_gets_a_name_that_slack_accepts(slack, host, channel, bot, prefix):
    install(slack, bot)
    assert slack.menu == [prefix, f"{prefix}_status", f"{prefix}_agent"]
    await channel.set_menu(COMMANDS)
    for line in f"/{prefix}_agent billing", f"/{prefix}_status", f"/{prefix} status", "/old_name help":
        await slack.slash(line)
    await until(lambda: len(host.events) == 4)
    assert [event.text for event in host.events] == ["/agent billing", "/status", "/status", "/help"]


async def test_commands_past_slacks_limits_are_left_to_the_general_one(slack):
    install(slack, "desk", [MenuItem("x" * 32, "Long"), *(MenuItem(f"c{n}", "One") for n in range(60))])
    assert (slack.menu[:2], len(slack.menu)) == (["desk", "desk_c0"], 50)


@pytest.mark.parametrize(
    ("changes", "about", "fix"),
    [
        ({"bot_token": "xoxb-mistyped"}, "bot_token (invalid_auth)", "xoxb-"),
        ({"app_token": "xapp-mistyped"}, "app_token (invalid_auth)", "xapp-"),
        ({"app_token": BOT_TOKEN}, "not_allowed_token_type", "xapp-"),
        ({"app_token": OTHER_APPS_TOKEN}, "A0000ELSE", "same app"),
        ({"api_url": "no address"}, "api_url must be", "api_url"),
    ],
)
async def test_a_bad_setting_is_found_with_its_fix(slack, host, changes, about, fix):
    [problem] = await problems(slack, host, **changes)
    assert about in problem.about and fix in problem.fix and problem.fatal


async def test_each_missing_scope_is_named_with_its_cost(slack, host):
    slack.api.missing_scopes = {*SCOPES, "connections:write"}
    *scopes, app_token = await problems(slack, host)
    for problem, (scope, cost) in zip(scopes, SCOPES.items(), strict=True):
        assert cost in problem.about and scope in problem.fix
        assert problem.fatal == (scope == "chat:write")
    assert "lacks connections:write" in app_token.about
