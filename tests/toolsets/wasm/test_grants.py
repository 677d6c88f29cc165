"""Every request goes to a loopback server that the test has started."""

import json
from dataclasses import replace

import pytest
from aiohttp import web

from botyard.common.words import Role
from botyard.testing.server import LoopbackServer
from components import RELAY, SYSTEM, kit, results, toolbox, with_kit
from harness import OWNER

FILES = {"kit.wat": SYSTEM, "notes/a.txt": "old", "private.txt": "private"}


class Shop(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.seen = []
        self.app.router.add_route("*", "/{path:.*}", self._answer)

    async def _answer(self, request):
        self.seen.append((request.method, request.headers.get("x-key"), await request.text()))
        if request.path == "/away":
            raise web.HTTPFound(self.url.replace("127.0.0.1", "localhost"))
        return web.Response(text="in stock", headers={"X-Shelf": "4"})


@pytest.fixture
async def shop():
    async with Shop() as server:
        yield server


def send(url, method="GET", headers=(), body=None):
    return kit("send", method=method, url=url, headers=headers, body=body)


async def test_it_has_its_credentials_and_no_other_variable_folder_or_socket(serve):
    bot = await serve(with_kit(credentials={"REGION": "north"}, hosts="127.0.0.1"), FILES)
    variables, socket, read = await results(
        bot, kit("variables"), kit("socket"), kit("read", path="bot.yaml")
    )
    assert json.loads(variables) == [["REGION", "north"]]
    assert socket == "! access-denied"
    assert read.startswith("! The component crashed")


async def test_a_read_only_folder_is_read_and_neither_changed_nor_left(serve):
    bot = await serve(with_kit({"functions": {"write": {"permission": "write"}}}, folder="notes"), FILES)
    (bot.root / "notes/link").symlink_to("../private.txt")
    paths = "a.txt", "../private.txt", "link"
    calls = [*(kit("read", path=path) for path in paths), kit("write", path="a.txt", text="new")]
    assert await results(bot, *calls) == ["old", *["! not-permitted"] * 3]
    assert (bot.root / "notes/a.txt").read_text() == "old"


async def test_an_edit_can_be_undone(serve):
    bot = await serve(with_kit(folder="notes", access="edit_with_undo"), FILES)
    await results(bot, kit("write", path="a.txt", text="new"))
    assert (bot.root / "notes/a.txt").read_text() == "new"
    await bot.say("/undo", by=OWNER)
    assert (bot.root / "notes/a.txt").read_text() == "old"


async def test_ask_before_edit_asks_even_a_trusted_bot(serve):
    bot = await serve(with_kit(folder="notes", access="ask_before_edit"), FILES)
    bot.model.queue(kit("write", path="a.txt", text="new"), "ok")
    (request,) = await bot.say("go", by=OWNER)
    assert "It may change files in notes." in request
    assert (bot.root / "notes/a.txt").read_text() == "old"
    await bot.press("Approve", by=OWNER)
    assert (bot.root / "notes/a.txt").read_text() == "new"


async def test_a_tool_of_the_class_read_cannot_edit(serve):
    wasm = {"functions": {"write": {"permission": "read"}}}
    bot = await serve(with_kit(wasm, folder="notes", access="ask_before_edit"), FILES)
    assert await results(bot, kit("write", path="a.txt", text="new")) == ["! not-permitted"]


@pytest.mark.parametrize(
    ("grants", "reason"),
    [
        ({"folder": "."}, "the yard's own .botyard"),
        ({"folder": "bots", "access": "edit_with_undo"}, "the yard's own bots"),
        ({"folder": "nowhere"}, "does not exist"),
    ],
)
async def test_a_folder_that_cannot_be_granted_withholds_it(serve, grants, reason):
    bot = await serve(with_kit(**grants), FILES | {"bots/README": ""})
    assert reason in (await toolbox(bot)).withheld["kit"]


async def test_it_reaches_its_hosts_and_no_others(serve, shop):
    bot = await serve(with_kit(hosts="127.0.0.1"), {"kit.wat": RELAY})
    unlisted = shop.url.replace("127.0.0.1", "localhost")
    posted, direct, redirected, disguised = await results(
        bot,
        send(shop.url, "post", [["X-Key", "k"]], "två"),
        send(unlisted),
        send(f"{shop.url}/away"),
        send(shop.url, headers=[["Host", "localhost"]]),
    )
    response = json.loads(posted)
    assert (response["status"], response["body"], dict(response["headers"])["x-shelf"]) == (
        200,
        "in stock",
        "4",
    )
    assert direct == redirected
    assert direct.startswith("! Refused: localhost is not among the `hosts`")
    assert "Host cannot be set" in disguised
    assert shop.seen == [("POST", "k", "två"), ("GET", None, "")]
    assert await bot.read(lambda tx: tx.budgets.first(outside_content=True))


async def test_without_grants_it_has_no_network_and_no_storage(serve, shop):
    bot = await serve(with_kit(), {"kit.wat": RELAY})
    sent, got = await results(bot, send(shop.url), kit("get", key="a"))
    assert "has no network" in sent
    assert "needs `storage: true`" in got
    assert shop.seen == []


async def test_ask_first_holds_the_request_and_a_read_changes_nothing(serve, shop):
    wasm = {"functions": {name: {"permission": "read"} for name in ("send", "set")}}
    bot = await serve(with_kit(wasm, hosts="127.0.0.1", ask_first=True, storage=True), {"kit.wat": RELAY})
    bot.model.queue(send(shop.url), "ok")
    await bot.say("go", by=OWNER)
    assert shop.seen == []
    await bot.press(bot.sent[-1].buttons[0].label, by=OWNER)
    assert "in stock" in bot.results[0].text

    assert await results(bot, send(shop.url, "POST"), kit("set", key="a", value="b")) == [
        "! Refused: a tool of the class read cannot make a POST request.",
        "! Refused: a tool of the class read cannot change its storage.",
    ]
    assert len(shop.seen) == 1


async def test_only_a_payment_may_post_to_a_money_host(serve, shop):
    money = {"yard": {"money": {"hosts": "127.0.0.1"}}}
    bot = await serve(with_kit(bot=money, hosts="127.0.0.1"), {"kit.wat": RELAY})
    assert "needs the class pay" in (await results(bot, send(shop.url, "POST")))[0]
    assert shop.seen == []

    money["yard"]["money"]["tools"] = "kit__send"
    bot.configure(with_kit(bot=money, hosts="127.0.0.1"))
    bot.model.queue(send(shop.url, "POST"), "ok")
    await bot.say("go", by=OWNER)
    await bot.press("Approve", by=OWNER)
    assert shop.seen == [("POST", None, "")]


async def test_storage_needs_no_approval_and_outlives_a_restart(serve):
    bot = await serve(with_kit(bot={"posture": "guarded"}, storage=True), {"kit.wat": RELAY})
    assert await results(bot, kit("set", key="colour", value="blå")) == ["Done."]
    await bot.restart()
    assert await results(bot, kit("get", key="colour")) == ["blå"]


async def test_a_request_cannot_pass_for_storage_and_so_escape_approval(serve, shop):
    swapped = RELAY.replace("host/http@0.1.0", "host/storage@0.1.1")
    bot = await serve(with_kit(hosts="127.0.0.1", storage=True), {"kit.wat": swapped})
    assert "which botyard:host does not have" in (await results(bot, send(shop.url, "POST")))[0]
    assert shop.seen == []


async def test_it_cannot_edit_a_folder_that_holds_a_component(serve):
    yaml = with_kit({"file": "notes/kit.wat"}, folder="notes", access="edit_with_undo")
    bot = await serve(yaml, {"notes/kit.wat": SYSTEM})
    (refusal,) = await results(bot, kit("write", path="kit.wat", text="new"))
    assert "the yard's own kit.wat" in refusal


async def test_its_folder_is_outside_content_and_closed_to_guests(serve):
    bot = await serve(with_kit(folder="notes"), FILES)
    assert await results(bot, kit("read", path="a.txt")) == ["old"]
    assert await bot.read(lambda tx: tx.budgets.count(outside_content=True)) == 1
    for_guests = bot.yard.setup().toolbox(replace(bot.yard.scope(), role=Role.GUEST))
    assert for_guests.withheld["kit__read"] == "denied to guests"
