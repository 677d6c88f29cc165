"""`message_bot`, against an agent on the SDK's own server."""

import asyncio
import gzip

import pytest
from a2a.helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, AgentInterface, AgentSkill, Part
from aiohttp import web
from starlette.applications import Starlette

from botyard.cli.examining import examine
from botyard.policy.reach import findings
from botyard.service import tokens
from botyard.service.http import bridge
from botyard.service.http.site import Site
from botyard.testing.script import Call
from botyard.testing.server import LoopbackServer, until
from harness import OWNER
from visiting import ANY_PORT

TOKEN = "vendor-token-0123456789"


class Vendor(LoopbackServer, AgentExecutor):
    """It does what a message's text says."""

    def __init__(self):
        super().__init__()
        self.app.router.add_route("*", "/{path:.*}", self._serve)
        self.heard, self.requests, self.cancelled = [], [], []
        self.release, self.instead = asyncio.Event(), None

    async def __aenter__(self):
        await super().__aenter__()
        self.card = AgentCard(
            name="vendor",
            description="Sells",
            version="1",
            capabilities={},
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[AgentSkill(id="sell", name="sell", description="Sells", tags=["sell"])],
            supported_interfaces=[
                AgentInterface(url=f"{self.url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")
            ],
        )
        self._handler = DefaultRequestHandler(self, InMemoryTaskStore(), self.card)
        rpc = create_jsonrpc_routes(self._handler, "/rpc", enable_v0_3_compat=True)
        rest = create_rest_routes(self._handler, path_prefix="/rpc")
        self._asgi = Starlette(routes=[*create_agent_card_routes(self.card), *rpc, *rest])
        return self

    async def __aexit__(self, *_):
        self.release.set()
        await super().__aexit__()
        await self._handler.aclose()

    async def _serve(self, request):
        self.requests.append(request.method)
        if request.method == "POST" and request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.Response(status=401)
        if request.method == "POST" and self.instead:
            return await self.instead()
        return await bridge.answer(self._asgi, request, asyncio.Event())

    async def execute(self, context, event_queue):
        text = context.get_user_input()
        self.heard.append((text, context.context_id, context.task_id))
        if text == "ping":
            await event_queue.enqueue_event(new_text_message(f"pong {TOKEN}", context_id=context.context_id))
            return
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if text == "ask":
            await task.add_artifact([Part(text="A draft")])
            await task.requires_input(task.new_agent_message([Part(text="What colour?")]))
        elif text == "fail":
            await task.failed(task.new_agent_message([Part(text="Out of stock")]))
        else:
            if text == "slow":
                await self.release.wait()
            await task.add_artifact([Part(text=f"did {text}")])
            await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def desk(url, more="permissions: {message_bot: allow}", token=TOKEN):
    agents = f"{{vendor: {{url: '{url}', token: {token}, description: Sells paint}}}}"
    return f"toolsets: [system, bot]\ncontacts: [vendor]\na2a: {{agents: {agents}}}\n{more}\n"


@pytest.fixture
async def vendor():
    async with Vendor() as server:
        yield server


@pytest.fixture
async def bot(serve, vendor):
    return await serve(desk(vendor.url))


def message(text, to="vendor", wait=True, **more):
    return Call("bot__message_bot", to=to, text=text, wait=wait, **more)


async def as_time_passes(bot, condition):
    async def holds():
        if await bot.read(lambda tx: not tx.errands.count(state=("unsent", "sending"))):
            await bot.advance(1)
        return condition()

    await until(holds, timeout=30)


async def result_of(bot, text):
    bot.model.queue(message(text), "ok")
    before = len(bot.model.requests)
    await bot.send("go")
    await as_time_passes(bot, lambda: len(bot.model.requests) == before + 2)
    await bot.settle()
    return bot.results[0]


def has_left(bot):
    return until(lambda: bot.read(lambda tx: tx.errands.count(state="sent")))


async def test_a_conversation_keeps_its_context_and_the_next_message_answers_a_question(bot, vendor):
    assert (await result_of(bot, "ask")).text.startswith("A draft\n\nWhat colour?")
    assert (await result_of(bot, "red")).text == "did red"
    failure = await result_of(bot, "fail")
    assert failure.is_error and "Out of stock" in failure.text
    pong = await result_of(bot, "ping")
    assert pong.text.startswith("pong") and TOKEN not in pong.text
    await bot.say("/new")
    await result_of(bot, "ping")

    _, contexts, tasks = zip(*vendor.heard, strict=True)
    assert len(set(contexts[:4])) == 1 and contexts[4] != contexts[0]
    assert tasks[0] == tasks[1] != tasks[2]
    assert "- vendor: (outside the yard) Sells paint" in bot.model.requests[0].instructions


@pytest.mark.parametrize(("binding", "version"), [("HTTP+JSON", "1.0"), ("JSONRPC", "0.3")])
async def test_it_speaks_what_the_card_offers(bot, vendor, binding, version):
    (interface,) = vendor.card.supported_interfaces
    interface.protocol_binding, interface.protocol_version = binding, version
    assert "What colour?" in (await result_of(bot, "ask")).text
    assert (await result_of(bot, "red")).text == "did red"


async def test_it_asks_under_guarded_though_a_message_to_a_bot_does_not(serve, vendor):
    yaml = desk(vendor.url, more="").replace("[vendor]", "[vendor, scout]")
    bot = await serve(yaml, {"bots/scout.yaml": "instructions: scout"})
    bot.model.queue(message("hi", to="scout"), "found", message("ping"), "ok")
    (request,) = await bot.say("go", by=OWNER)
    assert "Approval needed" in request and "127.0.0.1" in request and vendor.requests == []
    await bot.press("Approve", by=OWNER)
    await until(lambda: "ok" in bot.texts())

    setup, scope = bot.yard.setup(), bot.yard.scope()
    found = findings(scope, setup.toolbox(scope), setup.catalog)
    assert [(each.what, each.condition) for each in found if each.tool == "bot__message_bot"] == [
        ("the bots scout, which have tools of their own", ""),
        ("the outside agents vendor at `127.0.0.1`", "asks first"),
    ]


async def test_without_wait_the_reply_outlasts_a_restart_and_is_outside_content(bot, vendor):
    bot.model.queue(message("slow", wait=False), "Asked")
    assert await bot.say("go") == ["Asked"]
    await has_left(bot)
    await bot.restart()
    bot.model.queue(Call("bot__schedule", action="create", text="Buy", every="1d"))
    vendor.release.set()
    await as_time_passes(bot, lambda: len(bot.texts()) == 2)
    assert bot.model.requests[-1].prompt.startswith("[From vendor (outside the yard)")
    assert bot.model.requests[-1].prompt.endswith("did slow") and len(vendor.heard) == 1
    assert "I have just read outside content" in bot.texts()[-1]


async def test_messages_in_one_reply_share_a_context_and_the_budget(serve, vendor):
    bot = await serve(desk(vendor.url) + "limits: {bot_messages: 2}")
    bot.model.queue([message("ping", wait=False)] * 3, "ok", "ok", "ok")
    await bot.say("go")
    await as_time_passes(bot, lambda: len(vendor.heard) == 2)
    assert vendor.heard[0][1] == vendor.heard[1][1]
    assert any("used up its budget of bot messages" in text for text in bot.texts())


async def test_stop_cancels_the_remote_task(bot, vendor):
    bot.model.queue(message("slow"))
    await bot.say("go")
    await has_left(bot)
    assert await bot.say("/stop") == ["Stopped."]
    await as_time_passes(bot, lambda: vendor.cancelled)
    await until(lambda: bot.read(lambda tx: not tx.dues.count(kind="errand")))
    assert len(bot.model.requests) == 1


async def test_a_send_that_a_restart_cuts_off_is_never_repeated(bot, vendor):
    vendor.instead = lambda: vendor.release.wait()
    bot.model.queue(message("pay"), "ok")
    await bot.say("go")
    await until(lambda: "POST" in vendor.requests)
    await bot.restart(down_for=60)
    await bot.requests(2)
    assert bot.results[0].text.startswith("Outcome unknown") and vendor.requests.count("POST") == 1


async def test_a_task_that_never_ends_is_given_up(bot, vendor):
    bot.model.queue(message("slow", timeout_s=5), "Still waiting", "Gone")
    await bot.say("go")
    await has_left(bot)
    await as_time_passes(bot, lambda: "Still waiting" in bot.texts())
    await bot.advance(24 * 3600)
    await until(lambda: "Gone" in bot.texts())
    assert "24 hours" in bot.model.requests[-1].prompt and vendor.cancelled


async def test_neither_a_redirect_nor_the_card_leads_elsewhere_and_responses_are_bounded(bot, vendor):
    async with Vendor() as elsewhere:
        for response, told in [
            (web.Response(status=307, headers={"Location": f"{elsewhere.url}/rpc"}), "Redirects are not"),
            (web.Response(body=b" " * 5_000_000), "over 4 MB"),
            (web.Response(body=gzip.compress(b"{}"), headers={"Content-Encoding": "gzip"}), "compressed"),
            (web.Response(text="<html>"), "Outcome unknown"),
        ]:
            vendor.instead = lambda response=response: asyncio.sleep(0, response)
            result = await result_of(bot, "ping")
            assert result.is_error and told in result.text
        vendor.card.supported_interfaces[0].url = f"{elsewhere.url}/rpc"
        assert "was not sent: its card offers neither" in (await result_of(bot, "ping")).text
        assert elsewhere.requests == [] and vendor.requests.count("POST") == 4


@pytest.mark.parametrize(("token", "fine"), [(TOKEN, True), ("wrong-token-0123456789", False)])
async def test_doctor_tries_the_token(serve, vendor, token, fine):
    bot = await serve(desk(vendor.url, token=token).replace("[system, bot]", "[system]"))
    bot.model.queue("Hi")
    (found,) = [found async for about, found in examine(bot.yard) if "outside agent" in about]
    assert (found.fatal, "Check its `token`" in str(found)) == (not fine, not fine)
    assert vendor.heard == []


async def test_the_terminal_stays_for_the_reply(bot):
    bot.model.queue(message("ping"), "It answered")
    assert [post.text for post in (await bot.yard.terminal().ask("go")).posts] == ["It answered"]


async def test_bots_that_always_write_back_over_a2a_come_to_an_end(serve):
    bot = await serve(ANY_PORT)
    async with Site(bot.yard).running() as address:
        _, token = await bot.yard.store.write(lambda tx: tokens.issue(tx, "api", "api:peer", None))
        yaml = desk(f"{address}/a2a/desk", token=token).replace("a2a: {", "a2a: {publish: true, ")
        bot.configure(f"{ANY_PORT}{yaml}members: ['api:peer']")
        await until(lambda: bot.yard.setup().default.a2a.publish)
        bot.model.script = lambda seen: "done" if seen.results else message("Your turn")
        await bot.send("go")
        await as_time_passes(bot, lambda: bot.texts())
    assert bot.texts() == ["done"]
    assert await bot.read(lambda tx: tx.task_messages.count()) == 3
