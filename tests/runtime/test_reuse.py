"""One toolset, bound in several ways."""

from dataclasses import replace

import pytest

from botyard.runtime.picks import picks_from
from botyard.testing.script import Call

KIT = '''
from botyard import ToolContext, tool

@tool(permission="read")
def account(context: ToolContext):
    """Say which credentials came."""
    return " ".join(f"{name}={value}" for name, value in sorted(context.credentials.items()))

@tool(permission="read")
def other():
    """Another."""
    return "other"
'''
CATALOG = """
catalog:
  kit: {python: kit.py, credentials: {USER: home, SITE: home, ZONE: home}}
  mix: {tools: [account, hash], credentials: {USER: mix, SITE: mix}}
"""


async def called(serve, yaml, name):
    bot = await serve(f"{CATALOG}{yaml}", {"kit.py": KIT})
    bot.model.queue(Call(name))
    await bot.say("go")
    return bot


@pytest.mark.parametrize(
    ("toolsets", "credentials"),
    [
        ("kit", "SITE=home USER=home ZONE=home"),
        ("{id: mix, credentials: {USER: own}}", "SITE=mix USER=own ZONE=home"),
        ("[kit, mix]", "SITE=mix USER=mix ZONE=home"),
        ("[{id: kit, priority: 1}, mix]", "SITE=home USER=home ZONE=home"),
    ],
)
async def test_the_nearest_credentials_of_the_winning_binding_count(serve, toolsets, credentials):
    bot = await called(serve, f"toolsets: {toolsets}", "kit__account")
    assert bot.results[0].text == credentials


async def test_the_model_sees_an_alias_and_the_higher_priority_keeps_it(serve):
    first = "{id: kit, tools: other, aliases: {other: look}, priority: 2}"
    bot = await called(serve, f"toolsets: [{first}, {{id: mix, aliases: {{hash: look}}}}]", "look")
    assert bot.model.requests[0].tools == ["misc__hash", "kit__account", "look"]
    assert bot.results[0].text == "other"


@pytest.mark.parametrize(
    ("yaml", "offered"),
    [
        ("allowed_tools: [look]", ["look"]),
        ("permissions: {look: deny}", ["kit__account"]),
        ("permissions: {other: deny, look: allow}", ["kit__account"]),
    ],
)
async def test_fences_and_permissions_take_an_alias(serve, yaml, offered):
    bot = await called(serve, f"toolsets: {{id: kit, aliases: {{other: look}}}}\n{yaml}", "look")
    assert bot.model.requests[0].tools == offered


async def test_a_change_to_a_named_toolset_reaches_an_agent_at_its_next_turn(serve):
    bot = await called(serve, "toolsets: mix", "kit__account")
    bot.configure(f"{CATALOG.replace('account, hash', 'other')}toolsets: mix")
    await bot.say("again")
    assert bot.model.requests[-1].tools == ["kit__other"]


@pytest.mark.parametrize("grant", ["folder: .", "ask_first: true"])
async def test_a_grant_that_cannot_hold_python_code_withholds_it(serve, grant):
    bot = await called(serve, f"toolsets: {{id: kit, {grant}}}", "kit__other")
    assert bot.model.requests[0].tools == []
    assert "cannot be enforced" in bot.yard.setup().toolbox(bot.yard.scope()).withheld["kit__other"]


@pytest.mark.parametrize(
    ("yaml", "folder", "editable"),
    [
        ("toolsets: pad", None, True),
        ("toolsets: {id: pad, folder: other}", None, False),
        ("toolsets: [system, {id: files, tools: read_file, folder: other}]\ndiscover: pad", None, False),
        ("toolsets: {id: files, folder: notes, access: edit_with_undo}", "other", False),
    ],
)
async def test_the_right_to_edit_one_folder_does_not_pass_to_another(serve, yaml, folder, editable):
    bot = await serve(
        f"catalog: {{pad: {{tools: write_file, folder: notes, access: edit_with_undo}}}}\n{yaml}"
    )
    setup = bot.yard.setup()
    picks = picks_from(setup.catalog, (), folder and bot.root / folder, None, ask_first=False)
    assert (
        "files__write_file" in setup.toolbox(replace(bot.yard.scope(), picks=picks)).reachable
    ) == editable


async def test_what_is_denied_by_an_alias_is_denied_by_every_way(serve):
    yaml = """
toolsets: [{id: kit, aliases: {account: whose}}, mix]
permissions: {whose: deny}
agents: {aide: {instructions: Aid., toolsets: kit}}
"""
    bot = await called(serve, yaml, "kit__account")
    assert bot.results[0].is_error
    assert "denied" in bot.yard.setup().toolbox(bot.yard.scope(agent="aide")).withheld["kit__account"]


async def test_a_bare_name_goes_on_meaning_the_yards_own_tool_beside_a_newer_built_in(serve):
    yaml = "toolsets: [kit, memory]\npermissions: {memory: deny}\ncatalog: {kit: {python: kit.py}}"
    bot = await serve(yaml, {"kit.py": KIT.replace("def other", "def memory")})
    await bot.say("hello")
    assert {"memory__memory", "kit__memory"} & set(bot.model.requests[0].tools) == {"memory__memory"}
