"""The HTTP API, over a real socket."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

import httpx2
import pytest

from botyard.common.secrets import redact
from botyard.service import tokens
from botyard.testing.script import Call, Hang
from calling import OLGA, Caller
from visiting import ANY_PORT, visiting

DESK = f"""{ANY_PORT}
members: ["api:ann", "api:bob"]
owners: ["api:boss", "mem:olga"]
toolsets: [bot, system, misc, work, workspaces]
permissions: {{platform_action: allow, uuid_v4: ask}}
"""
ASK = Call("system__ask_user", prompt="Which shelf?", choices=["top", "bottom"])
ACT = Call("work__platform_action", action="scan", arguments={"shelf": 3})


class Client(httpx2.AsyncClient):
    async def __call__(self, path, body=None, **options):
        """The JSON of a success. It is a POST if there is a body."""
        response = await self.request("GET" if body is None else "POST", path, json=body, **options)
        assert response.is_success, response.text
        return response.json()

    async def refusal(self, path, body=None, **options):
        response = await self.request("GET" if body is None else "POST", path, json=body, **options)
        assert set(response.json()["error"]) == {"code", "message", "field"}
        return response.status_code, response.json()["error"]["code"]

    @asynccontextmanager
    async def follow(self, **options):
        async with self.stream("GET", "events", **options) as response:
            yield (json.loads(line[5:]) async for line in response.aiter_lines() if line.startswith("data:"))


@pytest.fixture
async def bot(serve):
    bot = await serve(DESK)
    async with AsyncExitStack() as stack:
        bot.console = await stack.enter_async_context(visiting(bot.yard, signed_in=False))

        async def client(name, lasts=None, use="api", **options):
            _, secret = await bot.yard.store.write(
                lambda tx: tokens.issue(
                    tx, use, name if ":" in name else f"api:{name}", lasts, bot="desk", **options
                )
            )
            headers = {"Authorization": f"Bearer {secret}"}
            made = Client(base_url=bot.console.base_url.join("/api/v1/"), headers=headers)
            made.secret = secret
            return await stack.enter_async_context(made)

        bot.client = client
        yield bot


async def test_a_token_calls_tools_and_errors_have_one_shape(bot):
    ann = await bot.client("ann")
    assert (await ann("me"))["principal"] == "api:ann"
    assert (await ann("tools/task_create", {"title": "Tea"}))["result"]["title"] == "Tea"
    assert await ann.refusal("tools/task_create", {}) == (422, "invalid_arguments")
    assert await ann.refusal("nowhere") == (404, "not_found")
    assert await ann.refusal("me", {}) == (405, "method_not_allowed")
    assert await ann.refusal("chat", {"text": "x" * 50_001}) == (413, "too_large")
    assert await ann.refusal("chat", {"text": "x" * 2**20}) == (413, "too_large")
    wrong = await ann.post("chat", json={"text": ["hunter2"]})
    assert (wrong.json()["error"]["field"], "hunter2" in wrong.text) == ("text", False)
    assert await (await bot.client("boss", use="console")).refusal("me") == (401, "unauthenticated")
    assert redact(f"It is {ann.secret}.") == "It is [secret]."
    spec = (await bot.console.get("/api/openapi.json")).json()
    assert all(each["security"] for path in spec["paths"].values() for each in path.values())


async def test_a_token_opens_only_what_it_exposes(bot):
    outsider, tasks = await bot.client("ann", expose=["a2a"]), await bot.client("ann", expose=["tasks"])
    for path in ("conversations", "chat/x", "events", "pending", "sessions"):
        assert await outsider.refusal(path) == await tasks.refusal(path) == (403, "denied")
    assert await outsider.refusal("me") == (403, "denied")
    assert await (await bot.client("ann", expose=["chat"])).refusal("tools") == (403, "denied")
    assert {each["id"].partition("__")[0] for each in await tasks("tools")} == {"tasks"}


async def test_an_owners_token_has_no_manager_tools_even_through_an_agent(bot):
    boss = await bot.client("boss")
    assert await boss.refusal("tools/resource_list", {}) == (404, "unknown_tool")
    bot.model.queue(Call("system__resource_list"), "No.")
    await boss("chat?wait=20", {"text": "List them"})
    assert bot.results[0].is_error
    bot.model.violations.clear()


async def test_what_an_owners_token_schedules_has_no_manager_tools_in_that_owners_own_chat(bot):
    olga = await bot.client("mem:olga")
    await olga("tools/timer_set", {"prompt": "By a timer", "after": "1m"})
    by_agent = Call("schedule", action="create", prompt="By an agent", after="2m", to="mem:@olga")
    bot.model.queue(by_agent, "Set.")
    await olga("chat?wait=20", {"text": "Set one"})
    await Caller(bot, OLGA)("timer_set", prompt="From the shell", after="3m")

    bot.model.script = lambda seen: f"{seen.prompt[-5:]} {'system__resource_list' in seen.tools}"
    said = [await bot.advance(60) for _ in range(3)]
    assert said == [["timer False"], ["agent False"], ["shell True"]]


async def test_revoking_a_token_pauses_what_it_scheduled_and_nothing_else(bot):
    leaked, other = await bot.client("mem:olga"), await bot.client("mem:olga")
    timer = (await leaked("tools/timer_set", {"text": "Leaked", "after": "1m"}))["result"]["id"]
    await other("tools/timer_set", {"text": "Other", "after": "1m"})
    _, paused = await bot.yard.store.write(lambda tx: tokens.revoke(tx, leaked.secret))
    assert (paused, await bot.advance(60)) == ([timer], ["Other"])
    await bot.say(f"/schedules resume {timer}", by="olga")
    await bot.advance(1)
    assert "Leaked" in bot.texts()


async def test_a_repeated_key_gives_the_first_exchange(bot):
    ann, key = await bot.client("ann"), {"Idempotency-Key": "one"}
    bot.model.queue("Hello.")
    first, again = await asyncio.gather(*(ann("chat?wait=20", {"text": "Hi"}, headers=key) for _ in "12"))
    assert first == again == await ann(f"chat/{first['id']}")
    assert (first["status"], first["replies"][0]["text"]) == ("done", "Hello.")
    assert await ann.refusal("chat", {"text": "Bye"}, headers=key) == (409, "conflict")
    messages = (await ann(f"conversations/{first['conversation']}/messages"))["messages"]
    assert [each["text"] for each in messages] == ["Hi", "Hello."]


async def test_forgetting_a_principal_takes_their_exchanges(bot):
    await (await bot.client("ann"))("chat", {"text": "/help"})
    await bot.yard.store.write(lambda tx: tx.erase("api:ann"))
    assert await bot.read(lambda tx: tx.exchanges.count()) == 0


async def test_a_client_that_leaves_loses_nothing(bot):
    ann, key = await bot.client("ann"), {"Idempotency-Key": "one"}
    bot.model.queue(Hang(), "Hello.")
    waiting = asyncio.create_task(ann("chat?wait=1", {"text": "Hi"}, headers=key))
    await bot.requests(1)
    waiting.cancel()
    assert (await ann("chat", {"text": "Hi"}, headers=key))["status"] == "working"
    assert await bot.read(lambda tx: tx.inputs.count(origin="person")) == 1


async def test_only_an_approver_approves(bot):
    ann, bob, boss = [await bot.client(name) for name in ("ann", "bob", "boss")]
    bot.model.queue(Call("misc__uuid_v4"), "Made.")
    exchange = await ann("chat?wait=20", {"text": "An id"})
    (own,), (shown,) = await ann("pending"), await boss("pending")
    assert (exchange["status"], own["decisions"], shown["conversation"]) == ("waiting", ["deny"], None)
    approve = f"pending/{own['id']}/approve"
    assert await ann.refusal(approve, {}) == (403, "denied")
    assert (await bob("pending"), await bob.refusal(approve, {})) == ([], (404, "not_found"))
    await boss(approve, {})
    assert (await ann(f"chat/{exchange['id']}?wait=20"))["replies"][-1]["text"] == "Made."
    assert await boss.refusal(f"pending/{own['id']}/deny", {}) == (409, "conflict")


async def test_a_session_is_answered_resumed_and_cancelled(bot):
    ann = await bot.client("ann")
    bot.model.queue(ASK, ACT, ACT, ASK, "Noted.")
    session = f"sessions/{(await ann('sessions', {'prompt': 'Count'}))['id']}"
    for verb, body in (("answer", {"text": "top"}), ("finish", {"result": [7]}), ("fail", {"error": "Jam"})):
        await bot.settle()
        (item,) = await ann("pending")
        await ann(f"pending/{item['id']}/{verb}", body)
    await bot.settle()
    log = await ann(f"{session}/logs")
    ends = [(each["kind"], each["text"]) for each in log if each["kind"] in ("result", "error")]
    assert ends == [("result", "top"), ("result", "[7]"), ("error", "Jam")]
    assert (await ann("sessions"))["sessions"][0]["status"] == "parked"
    assert (await ann(f"{session}/cancel", {}))["status"] == "cancelled"
    bot.configure(DESK.replace(", workspaces]", "]"))
    assert await ann.refusal("sessions", {"prompt": "Count"}) == (403, "denied")


@pytest.mark.parametrize("name", ["bob", "boss"])
async def test_nothing_of_one_principals_reaches_another(bot, name):
    ann, other = await bot.client("ann"), await bot.client(name)
    async with other.follow() as lines:
        start = await anext(lines)
    bot.model.queue("Hello.", ACT)
    exchange = await ann("chat?wait=20", {"text": "private"})
    session = await ann("sessions", {"prompt": "private"})
    await ann("tools/task_create", {"title": "private"})
    await ann("tools/memory", {"action": "apply", "operations": [{"op": "add", "text": "private"}]})
    await bot.settle()
    (action,) = await ann("pending")
    for path, theirs, body in (
        ("chat/{}", exchange["id"], None),
        ("conversations/{}/messages", exchange["conversation"], None),
        ("events?conversation={}", exchange["conversation"], None),
        ("sessions/{}", session["id"], None),
        ("sessions/{}/logs", session["id"], None),
        ("sessions/{}/cancel", session["id"], {}),
        ("pending/{}/finish", action["id"], {"result": 1}),
    ):
        method = "GET" if body is None else "POST"
        hidden, absent = [await other.request(method, path.format(id), json=body) for id in (theirs, "x")]
        assert (hidden.status_code, hidden.text) == (404, absent.text)
    assert (await other("pending"), (await other("sessions"))["sessions"]) == ([], [])
    assert exchange["conversation"] not in str(await other("conversations"))
    for tool, arguments in (("task_list", {}), ("memory", {"action": "read"})):
        assert "private" in str(await ann(f"tools/{tool}", arguments))
        assert "private" not in str(await other(f"tools/{tool}", arguments))
    own = (await other("tools/task_create", {"title": "Mine"}))["result"]
    async with other.follow(headers={"Last-Event-ID": start["cursor"]}) as lines:
        _, *heard = [await anext(lines) for _ in range(3)]
    (chat,) = (await other("conversations"))["conversations"]
    assert [(each["conversation"], each.get("task")) for each in heard] == [
        (chat["id"], None),
        (None, own["id"]),
    ]


@pytest.mark.parametrize("how", ["revoke", "expire", "remove"])
async def test_losing_access_ends_a_stream(bot, how):
    ann = await bot.client("ann", timedelta(hours=1))
    async with ann.follow(params={"after": "unknown"}) as lines:
        assert [(await anext(lines))["type"] for _ in "12"] == ["ready", "resync_required"]
        if how == "revoke":
            await bot.yard.store.write(lambda tx: tokens.revoke(tx, ann.secret))
        elif how == "expire":
            bot.clock.advance(3600)
        else:
            bot.configure(DESK.replace('"api:ann", ', ""))
        (last,) = [line async for line in lines]
    expected = (403, "unknown_principal") if how == "remove" else (401, "unauthenticated")
    assert (last["error"]["code"], await ann.refusal("me")) == (expected[1], expected)


async def test_limits_are_for_each_principal(bot, monkeypatch):
    monkeypatch.setattr("botyard.service.http.limits.MOST_HELD", 1)
    monkeypatch.setattr("botyard.service.http.limits.REQUESTS_PER_MESSAGE", 4)
    bot.configure(DESK + "limits: {messages_per_minute: 1}")
    ann, bob = await bot.client("ann"), await bot.client("bob")
    async with ann.follow():
        assert await ann.refusal("events") == (429, "limit_reached")
    await ann("chat", {"text": "/help"})
    assert await ann.refusal("chat", {"text": "/help"}) == await ann.refusal("me") == (429, "limit_reached")
    await bob("me")
    bot.clock.advance(61)
    await ann("me")
