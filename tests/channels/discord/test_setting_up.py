"""What `init` and `doctor` are told about Discord."""

import pytest

from botyard.testing.discord.world import BOT, TOKEN, Permission
from botyard_discord import plugin

INVITE = f"client_id={BOT}&scope=bot+applications.commands&permissions={sum(Permission)}"


@pytest.mark.parametrize(
    ("token", "link"), [(TOKEN, INVITE), ("", "client_id=APPLICATION_ID"), ("nøt.it", "=APPLICATION_ID")]
)
def test_the_guide_works_the_invite_link_out_from_the_token(token, link):
    variables = {}
    for step in plugin.guide("desk", [], variables):
        if step.asks_for:
            variables[step.asks_for] = token
    assert list(variables) == ["DISCORD_BOT_TOKEN"]
    assert link in step.text
    assert TOKEN not in step.text


async def test_a_sound_set_up_is_diagnosed_by_reading_alone(fake, host, adapter):
    found = await adapter().diagnose()
    assert found[0].about == "the token belongs to botyard"
    assert not any(each.fix or each.fatal for each in found)
    assert all(request.startswith("GET") for request in fake.rest.requests)
    assert (fake.gateway.identifies, host.saved) == (0, {})


@pytest.mark.parametrize(
    ("world", "settings", "about", "fix", "fatal"),
    [
        ({}, {"token": "wrong"}, "refused the token", "Reset Token", True),
        ({"message_content": False}, {}, "only messages that mention it", "Switch on", False),
        ({"message_content": False}, {"message_content": True}, "Intent is off", "Switch on", True),
        ({"invited": False}, {}, "in no server", INVITE, False),
        (
            {"permissions": Permission.VIEW_CHANNEL},
            {},
            "lacks Send Messages, Attach",
            INVITE,
            False,
        ),
        ({"interactions_url": "https://example.com"}, {}, "web address", "Interactions Endpoint URL", False),
    ],
)
async def test_each_problem_comes_with_its_fix(fake, host, adapter, world, settings, about, fix, fatal):
    vars(fake.world).update(world)
    [problem] = [each for each in await adapter(**settings).diagnose() if each.fix]
    assert about in problem.about
    assert fix in problem.fix
    assert (problem.fatal, host.warnings) == (fatal, [])
