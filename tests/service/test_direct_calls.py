import asyncio
import json
from dataclasses import replace

import pytest

from botyard.common.secrets import remember
from botyard.common.words import Role, Surface
from botyard.runtime.direct import DirectScope
from botyard.service.errors import ServiceError, failure_of
from botyard.testing.server import until
from botyard.tools import Scope, find_tool
from botyard.toolsets import misc
from calling import MAX, MIA, OLGA, SAM, Caller
from harness import OWNER, STRANGER

GUESTS = "channels: {mem: {allow: [mia, max, 'room:hall', '*']}}\nmembers: ['api:ci']"


async def test_only_a_principal_that_exists_is_served(serve):
    bot = await serve(GUESTS)
    for principal in ("local", OLGA, MIA, "api:ci", "bot:desk"):
        assert await Caller(bot, principal)("calculate", expression="6 * 7") == "42"
    for principal in (SAM, "mem:*", "mem:room:hall", "mem:", "", "mia", "api:cd", "bot:nobody", "other:mia"):
        assert (await Caller(bot, principal).error("uuid_v4")).code == "unknown_principal"
    assert (await Caller(bot, "local", "nobody").error("uuid_v4")).code == "unknown_bot"


async def test_whom_only_a_room_admits_has_no_access_outside_it(serve):
    bot = await serve("channels: {mem: {allow: ['room:hall']}}")
    bot.model.queue("Hi.")
    assert await bot.say("Hello", by="ann", room="hall") == ["Hi."]
    assert (await Caller(bot, "mem:ann").error("uuid_v4")).code == "unknown_principal"


@pytest.mark.parametrize("room", [None, "hall"])
async def test_whom_the_star_admits_is_a_guest_once_heard(serve, room):
    bot = await serve(GUESTS)
    bot.model.queue("Hi.")
    await bot.say("Hello", by=STRANGER, room=room)
    guest = Caller(bot, SAM)
    assert "messages__message_send" not in await guest.tools()
    assert (await guest.error("message_send", conversation="x", text="x")).code == "denied"
    for minutes in range(1, 4):
        await guest("timer_set", text="Tea", after=f"{minutes}m")
    assert (await guest.error("timer_set", text="Tea", after="9m")).code == "limit_reached"


async def test_access_is_checked_at_every_call(serve):
    bot = await serve(GUESTS)
    mia, script = Caller(bot, MIA), Caller(bot, "api:ci")
    await mia("uuid_v4"), await script("uuid_v4")
    await bot.say(f"/block {MIA}", by=OWNER)
    bot.configure("")
    assert [(await each.error("uuid_v4")).code for each in (mia, script)] == ["unknown_principal"] * 2


async def test_the_tools_do_not_depend_on_the_agents_and_manager_is_for_owners(serve):
    bot = await serve("allowed_tools: [ask_user]\nowners: ['api:ops']")
    plain = await Caller(bot, "api:ops").tools()
    assert {each.partition("__")[0] for each in plain} == {"messages", "tasks", "memory", "misc"}
    assert (await Caller(bot, "api:ops").error("resource_list")).code == "unknown_tool"

    manager = Caller(bot, "api:ops", manager=True)
    added = set(await manager.tools()) - set(plain)
    assert {"system__resource_update", "system__toolset_list"} <= added
    assert not added & {"system__call_tool", "system__ask_user", "workspaces__start_session"}
    await manager("resource_update", kind="bot", name="desk", fields={"description": "Front desk"})
    assert "Front desk" in (bot.root / "bot.yaml").read_text()
    assert (await Caller(bot, MIA, manager=True).error("uuid_v4")).code == "denied"


async def test_a_direct_scope_never_gets_an_agents_toolbox_and_few_are_kept(serve, monkeypatch):
    monkeypatch.setattr("botyard.runtime.setup.MOST_TOOLBOXES", 1)
    setup = replace((await serve()).yard.setup())
    fields = (setup.default, "desk", Surface.CHAT, Role.MEMBER)
    offered = ["tasks__task_list" in setup.toolbox(kind(*fields)).offered for kind in (Scope, DirectScope)]
    assert (offered, len(setup._toolboxes)) == ([False, True], 1)


async def test_expose_narrows_what_is_listed_and_what_can_be_called(serve):
    bot = await serve()
    caller = Caller(bot, MIA, expose=["hash", "messages"])
    assert len(await caller.tools()) == 4
    assert (await caller.error("uuid_v4")).code == "unknown_tool"
    for name in ("", "web", "resource_list"):
        assert (await Caller(bot, OLGA, expose=[name]).error("hash", text="a")).field == "expose"


@pytest.mark.parametrize(
    ("yaml", "principal", "code"),
    [
        ("posture: careful", OLGA, None),
        ("posture: careful", MIA, "approval_required"),
        (f"posture: careful\napprovals: {{by: '{MIA}'}}", MIA, None),
        ("posture: careful\napprovals: {own_requests: false}", OLGA, "approval_required"),
        ("posture: read_only", OLGA, "denied"),
        ("permissions: {memory.apply: deny}", OLGA, "denied"),
        ("policies: {memory: {approval: required}}", OLGA, None),
        ("policies: {memory: {approval: required}}", MIA, "approval_required"),
    ],
)
async def test_a_call_is_its_callers_approval_and_never_asks_anybody(serve, yaml, principal, code):
    bot = await serve(yaml)
    caller, arguments = (
        Caller(bot, principal),
        {"action": "apply", "operations": [{"op": "add", "text": "Tea"}]},
    )
    if code:
        assert (await caller.error("memory", **arguments)).code == code
    else:
        await caller("memory", **arguments)
    assert await bot.read(lambda tx: tx.memories.count()) == (0 if code else 1)
    assert await bot.read(lambda tx: tx.waits.count() + tx.posts.count()) == 0


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "field"),
    [
        ("hash", {"text": ["Swordfish"]}, "invalid_arguments", "text"),
        ("hash", {}, "invalid_arguments", "text"),
        ("hash", {"text": "a", "algorithm": "Swordfish"}, "invalid_arguments", "algorithm"),
        ("task_list", {"principal": "mem:swordfish"}, "invalid_arguments", "principal"),
        ("get_datetime", {"timezone": "Mars/Swordfish"}, "invalid_arguments", "timezone"),
        ("timer_set", {"text": "a", "after": "1\nSwordfish"}, "invalid_arguments", "after"),
        ("timer_set", {"text": "a", "at": "Swordfish"}, "invalid_arguments", "at"),
        (
            "memory",
            {"action": "apply", "operations": [{"op": "Swordfish"}]},
            "invalid_arguments",
            "operations.0.op",
        ),
        (
            "memory",
            {"action": "apply", "operations": [{"op": "remove", "old": "Swordfish"}]},
            "tool_failed",
            None,
        ),
        ("calculate", {"expression": "1 + Swordfish"}, "tool_failed", None),
        ("resource_get", {"kind": "agent", "name": "Swordfish"}, "tool_failed", None),
        ("message_list", {"conversation": "Swordfish"}, "not_found", "conversation"),
        ("hash", '{"text": Swordfish}', "invalid_arguments", None),
        ("hash", '["Swordfish"]', "invalid_arguments", None),
        ("hash", '{"text": "Swordfish\udcff"}', "invalid_arguments", None),
        ("Swordfish", {}, "unknown_tool", None),
    ],
)
async def test_an_error_has_a_code_and_a_field_and_quotes_no_value(serve, tool, arguments, code, field):
    error = await Caller(await serve(), OLGA, manager=True).error(tool, arguments)
    assert (error.code, error.field) == (code, field)
    assert "wordfish" not in json.dumps(error.as_json()).lower()
    assert len(str(error).split()) > 3


async def test_a_short_part_of_a_value_is_masked_where_a_tool_quotes_it(serve):
    error = await Caller(await serve(), MIA).error("calculate", expression="pin + 4711")
    assert "is not defined" in str(error) and "pin" not in str(error) and "4711" not in str(error)


def test_a_short_word_is_masked_even_without_quotes():
    tool = find_tool("hash", misc.toolset)
    error = failure_of(tool, {"text": "Bob is not in"}, "I do not know bob.", None)
    assert str(error) == "I do not know ***."


async def test_a_secret_is_in_no_result_error_or_row(serve):
    bot = await serve()
    remember("opensesame")
    mia = Caller(bot, MIA)
    assert (await mia("task_create", title="Rotate opensesame"))["title"] == "Rotate [secret]"
    assert "opensesame" not in str((await mia.error("uuid_v4", opensesame=1)).as_json())
    assert "opensesame" not in str(await bot.read(lambda tx: tx.calls.find()))


async def test_calls_run_side_by_side_and_are_recorded_and_start_no_turn(serve):
    bot = await serve()
    mia = Caller(bot, MIA)
    sums = await asyncio.gather(*(mia("calculate", expression=f"{each} + 1") for each in range(8)))
    assert sums == [str(each + 1) for each in range(8)]
    calls = await bot.read(lambda tx: tx.calls.find(state="done", permission="read"))
    assert sorted(call.result for call in calls) == sums
    assert not bot.model.requests and not bot.sent


async def test_a_call_whose_caller_died_is_never_taken_up_and_is_tidied_away(serve, monkeypatch):
    bot = await serve()

    async def die(caller, call):
        raise ServiceError("unavailable", "Killed.")

    with monkeypatch.context() as patch:
        patch.setattr("botyard.runtime.direct.call_tool", die)
        await Caller(bot, MAX).error("task_create", title="Lost")
    await bot.restart(down_for=8 * 86_400)
    await bot.settle()
    assert not bot.model.requests
    assert (await Caller(bot, MAX)("task_list"))["tasks"] == []
    assert await bot.read(lambda tx: (tx.calls.count(), tx.inputs.count(), tx.budgets.count())) == (1, 1, 1)


async def test_a_cancelled_call_is_recorded_as_unknown(serve, monkeypatch):
    bot = await serve()
    monkeypatch.setattr("botyard.runtime.calls._run", lambda *_: asyncio.Event().wait())
    calling = asyncio.create_task(Caller(bot, MIA)("uuid_v4"))
    await until(lambda: bot.read(lambda tx: tx.calls.first(state="running")))
    calling.cancel()
    await asyncio.wait([calling])
    assert (await bot.read(lambda tx: tx.calls.last())).result.startswith("Outcome unknown")
