"""The SDK's own client, talking to a bot."""

import asyncio
from contextlib import AsyncExitStack
from uuid import uuid4

import httpx2
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import get_artifact_text, get_message_text, new_data_part
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskState,
)
from a2a.utils import errors

from botyard.service import tokens
from botyard.service.http.site import Site
from botyard.testing.script import Call, Fail, Hang
from botyard.testing.server import until
from harness import OWNER, WHOAMI
from visiting import ANY_PORT

PRIVATE = f"""{ANY_PORT}
instructions: The safe's code is 4711.
description: Front desk
members: ["api:ann", "api:bob"]
toolsets: [system, own, files, workspaces]
permissions: {{start_session: allow, send_file: allow}}
catalog: {{own: {{python: own.py}}}}
agents: {{clerk: {{instructions: clerk, toolsets: [system]}}}}
limits: {{message_chars: 200, messages_per_minute: 6}}
"""
DESK = f"{PRIVATE}a2a: {{publish: true, skills: {{refunds: Takes refunds}}}}"


class Desk:
    def __init__(self, bot, stack):
        self.bot, self.model, self.stack = bot, bot.model, stack

    async def open(self):
        self.url = await self.stack.enter_async_context(Site(self.bot.yard).running()) + "/a2a/desk"
        return self

    async def http(self, principal=None, bot="desk", **more):
        headers = {}
        if principal:
            _, secret = await self.bot.yard.store.write(
                lambda tx: tokens.issue(tx, "api", principal, None, bot=bot, **more)
            )
            headers["Authorization"] = f"Bearer {secret}"
        client = httpx2.AsyncClient(headers=headers, timeout=60, verify=False)
        return await self.stack.enter_async_context(client)

    async def client(self, principal="api:ann", streaming=False):
        config = ClientConfig(httpx_client=await self.http(principal), streaming=streaming)
        return await ClientFactory(config).create_from_url(self.url)


@pytest.fixture
async def desk(serve):
    async with AsyncExitStack() as stack:
        yield await Desk(await serve(DESK, {"own.py": WHOAMI}), stack).open()


def request(text="Hello", *, at_once=False, **more):
    fields = {"message_id": uuid4().hex, "role": Role.ROLE_USER, "parts": [Part(text=text)]} | more
    return SendMessageRequest(message=Message(**fields), configuration={"return_immediately": at_once})


async def send(client, *text, **more):
    (response,) = [each async for each in client.send_message(request(*text, **more))]
    return response.task


async def get(client, task):
    return await client.get_task(GetTaskRequest(id=task.id))


def state(task):
    return TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()


def outcome(task):
    return state(task), [get_artifact_text(each) for each in task.artifacts]


async def test_the_card_holds_nothing_private_and_follows_the_file(desk):
    http = await desk.http()
    card = await A2ACardResolver(http, desk.url).get_agent_card()
    assert (card.description, card.skills[0].description) == ("Front desk", "Takes refunds")
    assert card.security_schemes["bearer"].http_auth_security_scheme.scheme == "bearer"
    assert "4711" not in str(card) and "clerk" not in str(card)

    ann = await desk.http("api:ann")
    desk.bot.configure(PRIVATE)

    async def is_withdrawn():
        return (await http.get(f"{desk.url}/.well-known/agent-card.json")).status_code == 404

    await until(is_withdrawn)
    assert (await ann.post(desk.url, json={})).status_code == 404


async def test_only_a_token_of_somebody_whom_this_bot_admits_gets_in(desk):
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "Hi"}]}
    body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    callers = [await desk.http(), await desk.http("api:eve"), await desk.http("api:ann", bot="other")]
    callers.append(await desk.http("api:ann", expose=["events"]))
    responses = [await each.post(desk.url, json=body, headers={"A2A-Version": "1.0"}) for each in callers]
    assert [each.status_code for each in responses] == [401, 403, 403, 403]
    assert desk.model.requests == []


async def test_a_context_is_a_chat_and_a_repeated_message_is_taken_once(desk):
    ann = await desk.client()
    desk.model.queue("One", "Two")
    first = await send(ann, message_id="m1")
    assert outcome(first) == ("completed", ["One"])
    assert (await send(ann, message_id="m1")).id == first.id
    second = await send(ann, context_id=first.context_id, parts=[new_data_part({"order": "A7"})])
    assert outcome(second) == ("completed", ["Two"]) and second.id != first.id
    assert [len(seen.history) for seen in desk.model.requests] == [1, 3]
    assert '{"order": "A7"}' in desk.model.requests[1].prompt
    assert outcome(await get(ann, first)) == ("completed", ["One"])
    with pytest.raises(errors.UnsupportedOperationError):
        await send(ann, task_id=first.id)

    page = await ann.list_tasks(ListTasksRequest(page_size=1))
    rest = await ann.list_tasks(ListTasksRequest(page_size=1, page_token=page.next_page_token))
    assert {page.tasks[0].id, rest.tasks[0].id} == {first.id, second.id} and not rest.next_page_token


async def test_a_client_of_version_0_3_is_answered(desk):
    desk.model.queue("One")
    message = {"kind": "message", "messageId": "1", "role": "user", "parts": [{"kind": "text", "text": "Hi"}]}
    body = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
    task = (await (await desk.http("api:ann")).post(desk.url, json=body)).json()["result"]
    assert (task["status"]["state"], task["artifacts"][0]["parts"][0]["text"]) == ("completed", "One")


async def test_one_principal_cannot_see_or_continue_anothers_task_or_context(desk):
    ann, bob = await desk.client(), await desk.client("api:bob", streaming=True)
    desk.model.queue(Call("system__ask_user", prompt="Which order?"), "Hello, Bob")
    hers = await send(ann, "My secret", message_id="same")
    for attempt in (
        get(bob, hers),
        bob.cancel_task(CancelTaskRequest(id=hers.id)),
        send(bob, task_id=hers.id),
        anext(bob.subscribe(SubscribeToTaskRequest(id=hers.id))),
    ):
        with pytest.raises(errors.TaskNotFoundError):
            await attempt
    assert not (await bob.list_tasks(ListTasksRequest(context_id=hers.context_id))).tasks

    his = await send(await desk.client("api:bob"), context_id=hers.context_id, message_id="same")
    assert outcome(his) == ("completed", ["Hello, Bob"])
    assert "My secret" not in str(desk.model.requests[-1].history)
    assert state(await get(ann, hers)) == "input_required"


async def test_one_principals_memory_chats_and_tasks_do_not_reach_another_through_the_agent(desk):
    desk.bot.configure(DESK.replace("own, files, workspaces", "memory, messages, tasks"))
    await until(lambda: "tasks" in str(desk.bot.yard.setup().default.toolsets))
    note = Call("memory", action="apply", operations=[{"op": "add", "text": "Is job hunting"}])
    desk.model.queue([note, Call("task_create", title="Job hunting")], "Noted")
    await send(await desk.client(), "I am job hunting")
    chat = await desk.bot.read(lambda tx: tx.conversations.first(channel="a2a").id)
    looks = [Call("memory", action="read"), Call("task_list"), Call("message_list", conversation=chat)]
    for principal, sees in {"api:ann": True, "api:bob": False}.items():
        desk.model.queue([*looks, Call("recall", query="job")], "Looked")
        await send(await desk.client(principal))
        assert ["hunting" in each.text for each in desk.bot.results] == [sees] * 4
    assert "hunting" not in desk.model.requests[-1].instructions


async def test_an_owners_token_gets_no_more_of_an_agent_than_a_member(desk):
    desk.model.queue(Call("own__poke"), "Poked")
    await send(await desk.client(f"mem:{OWNER}"), at_once=True)
    await until(lambda: desk.bot.read(lambda tx: tx.waits.count(kind="approval")))
    wait = await desk.bot.read(lambda tx: tx.waits.first(kind="approval"))
    await desk.bot.say(f"/approve {wait.id}", by=OWNER)
    assert desk.bot.results[0].text == f"mem:{OWNER} member"


async def test_the_yards_own_fault_is_logged_and_not_shown(desk, monkeypatch, caplog):
    def fail(*_):
        raise OSError("/srv/private is full")

    monkeypatch.setattr("botyard.service.a2a.handler.receive", fail)
    with pytest.raises(errors.InternalError, match="Its log says more"):
        await send(await desk.client())
    assert "/srv/private" in caplog.text


async def test_requests_are_limited_for_each_principal(desk, monkeypatch):
    monkeypatch.setattr("botyard.service.http.limits.REQUESTS_PER_MESSAGE", 1)
    ann, bob = await desk.http("api:ann"), await desk.http("api:bob")
    statuses = [(await each.post(desk.url, json={})).status_code for each in (*[ann] * 7, bob)]
    assert statuses == [*[200] * 6, 429, 200]


async def test_a_callers_mistake_is_answered_and_not_logged(desk, caplog):
    ann = await desk.http("api:ann")
    for version, body in [
        ("1.0", {"method": "SendMessage", "params": {"message": "private"}}),
        ("1.0", {"method": ["private"]}),
        ("1.0", {"method": "GetTask", "params": {"id": "private"}}),
        ("0.3", {"method": "message/send", "params": {"message": "private"}}),
        ("9.0", {"method": "GetTask", "params": {"id": "private"}}),
    ]:
        sent = {"jsonrpc": "2.0", "id": 1} | body
        assert "error" in (await ann.post(desk.url, json=sent, headers={"A2A-Version": version})).json()
    assert not [each for each in caplog.records if each.name.startswith("a2a")]


@pytest.mark.parametrize("names_the_task", [True, False])
@pytest.mark.parametrize("by_a_child", [True, False])
async def test_a_question_needs_input_and_the_next_message_answers_it(desk, names_the_task, by_a_child):
    ann = await desk.client()
    question = Call("system__ask_user", prompt="Which?", choices=["A7", "B2"])
    delegation = [Call("system__invoke_agent", agent_id="clerk", prompt="Refund"), question, "It is done"]
    desk.model.queue(*(delegation if by_a_child else [question]), "Refunded")
    task = await send(ann)
    assert state(task) == "input_required" and "- B2" in get_message_text(task.status.message)
    ids = {"task_id": task.id} if names_the_task else {"context_id": task.context_id}
    done = await send(ann, "The blue one", **ids)
    assert (done.id, outcome(done)) == (task.id, ("completed", ["Refunded"]))
    assert [each.role for each in done.history] == [Role.ROLE_USER, Role.ROLE_AGENT, Role.ROLE_USER]
    assert "The blue one" in str(desk.model.requests[2 if by_a_child else 1].last)


async def test_an_approval_leaves_it_working_through_a_restart_until_an_owner_decides(desk):
    desk.model.queue(Call("own__poke"), "Poked")
    task = await send(await desk.client(), at_once=True)
    await until(lambda: desk.bot.sent)
    await desk.bot.restart()
    ann = await (await desk.open()).client(streaming=True)
    updates = ann.subscribe(SubscribeToTaskRequest(id=task.id))
    waiting = (await anext(updates)).task
    assert outcome(waiting) == ("working", []) and "approval" in get_message_text(waiting.status.message)

    await desk.bot.press("Approve", by=OWNER)
    rest = [each async for each in updates]
    assert [
        get_artifact_text(each.artifact_update.artifact) for each in rest if each.HasField("artifact_update")
    ] == ["Poked"]
    assert state(rest[-1].status_update) == "completed"
    assert desk.bot.results[0].text == "api:ann member"


async def test_a_stream_ends_when_its_token_is_revoked(desk):
    desk.model.queue(Hang())
    ann = await desk.client(streaming=True)
    updates = ann.send_message(request())
    task = (await anext(updates)).task
    await desk.bot.yard.store.write(lambda tx: tx.tokens.delete(principal="api:ann"))
    await (await desk.client()).cancel_task(CancelTaskRequest(id=task.id))
    with pytest.raises(errors.InvalidRequestError):
        await anext(updates)


async def test_cancelling_ends_one_task_and_spares_the_next(desk):
    ann = await desk.client()
    desk.model.queue(Hang(), "Second")
    first = await send(ann, at_once=True)
    await desk.bot.requests(1)
    second = asyncio.create_task(send(ann, context_id=first.context_id))
    await until(lambda: desk.bot.read(lambda tx: tx.task_messages.count() == 2))
    assert outcome(await ann.cancel_task(CancelTaskRequest(id=first.id))) == ("canceled", [])
    assert outcome(await second) == ("completed", ["Second"])
    with pytest.raises(errors.TaskNotCancelableError):
        await ann.cancel_task(CancelTaskRequest(id=second.result().id))


async def test_cancelling_withdraws_an_approval(desk):
    ann = await desk.client()
    desk.model.queue(Call("own__poke"))
    task = await send(ann, at_once=True)
    await until(lambda: desk.bot.sent)
    assert state(await ann.cancel_task(CancelTaskRequest(id=task.id))) == "canceled"
    assert await desk.bot.press("Approve", by=OWNER) == ["That request is no longer open."]


@pytest.mark.parametrize("is_cancelled", [False, True])
async def test_a_session_is_part_of_the_task_that_began_it(desk, is_cancelled):
    def script(seen):
        if seen.instructions.startswith("clerk"):
            return f"Made it {seen.results[0].text}" if seen.results else Call("ask_user", prompt="Colour?")
        if "Made it red" in seen.prompt:
            return "It is red"
        return "Begun" if seen.results else Call("start_session", agent_id="clerk", prompt="Paint")

    ann, desk.model.script = await desk.client(), script
    task = await send(ann)
    assert outcome(task) == ("input_required", ["Begun"])
    if is_cancelled:
        assert outcome(await ann.cancel_task(CancelTaskRequest(id=task.id))) == ("canceled", ["Begun"])
        assert await desk.bot.read(lambda tx: tx.conversations.first(kind="session").status) == "cancelled"
    else:
        done = await send(ann, "red", context_id=task.context_id)
        assert (done.id, outcome(done)) == (task.id, ("completed", ["Begun", "It is red"]))


async def test_a_file_that_the_bot_sends_is_an_artifact(desk):
    write, share = Call("write_file", path="/sums.csv", content="a,b"), Call("send_file", path="/sums.csv")
    desk.model.queue(write, share, "Here")
    (file,) = (await send(await desk.client())).artifacts[0].parts
    assert (file.filename, file.raw) == ("sums.csv", b"a,b")


async def test_a_failure_fails_the_task(desk):
    desk.model.queue(Fail(401))
    task = await send(await desk.client())
    assert outcome(task) == ("failed", []) and "could not answer" in get_message_text(task.status.message)


async def test_what_cannot_be_taken_gets_the_protocols_error_and_leaves_nothing(desk):
    ann = await desk.client()
    for fields, error in [
        ({"parts": [Part(raw=b"%PDF")]}, errors.ContentTypeNotSupportedError),
        ({"parts": [Part(text="See"), Part(url=desk.url)]}, errors.ContentTypeNotSupportedError),
        ({"parts": []}, errors.InvalidParamsError),
        ({"context_id": "x" * 201}, errors.InvalidParamsError),
        ({"parts": [Part(text="x" * 201)]}, errors.InvalidRequestError),
    ]:
        with pytest.raises(error):
            await send(ann, **fields)
    assert await desk.bot.read(lambda tx: tx.conversations.count() + tx.task_messages.count()) == 0

    for _ in range(6):
        assert state(await send(ann, "/help")) == "completed"
    with pytest.raises(errors.InvalidRequestError, match="in a minute"):
        await send(ann)


async def test_forgetting_a_principal_takes_their_tasks(desk):
    ann = await desk.client()
    desk.model.queue("One")
    await send(ann)
    await desk.bot.yard.store.write(lambda tx: tx.erase("api:ann"))
    assert await desk.bot.read(lambda tx: tx.task_messages.count() + tx.posts.count()) == 0
