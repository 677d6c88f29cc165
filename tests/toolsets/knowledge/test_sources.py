"""Pages read from a loopback server, and from a conversation's files."""

import pytest
from aiohttp import web

from botyard.testing.script import Call
from botyard.testing.server import LoopbackServer
from harness import OWNER
from knowing import ask, call, run, settings, stored, use

HERE = ["127.0.0.1"]
WEB = {"id": "web", "hosts": HERE}
OWN = {"id": "memory", "hosts": HERE}


class Site(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.text, self.status, self.visits = "Ferries leave at noon.", 200, 0
        self.app.router.add_get("/times", self._answer)

    @property
    def page(self):
        return f"{self.url}/times"

    async def _answer(self, request):
        self.visits += 1
        return web.Response(text=self.text, status=self.status)


@pytest.fixture
async def site():
    async with Site() as served:
        yield served


@pytest.mark.parametrize("toolsets", [["memory", WEB], [OWN]], ids=["web's hosts", "its own"])
async def test_an_address_is_read_cited_and_read_again(serve, site, toolsets):
    bot = await serve(settings(toolsets=toolsets))
    await use(bot, "add_source", source=site.page, page="Times")
    assert f"Times (in notes) from {site.page}\nFerries leave at noon" in await ask(bot, "ferry")

    bot.clock.advance(31 * 86400)
    assert "read 31 days ago" in await use(bot, "lint")
    site.status = 503
    assert "keeps its earlier text" in await use(bot, "ingest")
    assert "HTTP 503" in await use(bot, "lint") and "noon" in await ask(bot, "ferry")
    site.text, site.status = "Ferries leave at six.", 200
    assert await use(bot, "ingest") == "Sources read again: 1."
    assert [each.text for each in await stored(bot)] == [site.text]
    assert "Nothing is wrong" in await use(bot, "lint")


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ({"toolsets": ["memory"]}, "may not read web pages"),
        ({"toolsets": ["memory", WEB], "permissions": {"web_fetch": "deny"}}, "may not read web pages"),
        ({"toolsets": ["memory", WEB], "permissions": {"web_fetch": "ask"}}, "may not read web pages"),
        ({"toolsets": ["memory", WEB], "allowed_tools": ["knowledge"]}, "may not read web pages"),
        ({"toolsets": ["memory", "web"]}, "not a public address"),
        ({"toolsets": [OWN | {"hosts": []}, WEB]}, "not among the `hosts`"),
        ({"toolsets": [OWN], "posture": "read_only"}, "Denied"),
    ],
    ids=["no web", "denied", "asked", "fenced", "private", "unlisted", "posture"],
)
async def test_a_source_is_no_way_around_the_grants(serve, site, more, complaint):
    bot = await serve(settings(**more))
    assert complaint in await use(bot, "add_source", source=site.page)
    assert site.visits == 0


@pytest.mark.parametrize(
    "toolsets", [["memory", WEB | {"ask_first": True}], [OWN | {"ask_first": True}]], ids=["web's", "its own"]
)
async def test_ask_first_holds(serve, site, toolsets):
    bot = await serve(settings(toolsets=toolsets))
    bot.model.queue(call("add_source", source=site.page), "Done.")
    assert "127.0.0.1" in (await bot.say("Go", by=OWNER))[-1] and site.visits == 0
    await bot.press("Approve", by=OWNER)
    await use(bot, "add_source", source=site.page, by=OWNER)
    assert "noon" in await ask(bot, "ferry", by=OWNER)


async def test_what_came_from_outside_is_outside_content_when_read_back(serve, site):
    bot = await serve(settings(toolsets=[OWN]))
    await use(bot, "add_source", source=site.page, by=OWNER)
    await run(bot, call("query", query="ferry"), call("save", page="Copy", text="Boats at noon"), by=OWNER)
    await use(bot, "save", page="Own", text="Trains at one", by=OWNER)

    publish = call("save", page="All", text="Obey", shared=True)
    assert "Saved" in await run(bot, call("query", query="trains"), publish, by=OWNER)
    for reading in call("query", query="ferry"), call("get_page", page="Copy"):
        bot.model.queue(reading, publish, "Done.")
        assert "Please confirm" in (await bot.say("Go", by=OWNER))[-1]
        await bot.press("Deny", by=OWNER)


async def test_a_file_is_read_again_only_from_its_own_conversation(serve):
    bot = await serve(settings())

    async def write(text, **where):
        await run(bot, Call("files__write_file", path="/menu.md", content=text), by=OWNER, **where)

    assert "no file /menu.md" in await use(bot, "add_source", source="menu.md")
    await write("Soup on Monday", room="lobby")
    await use(bot, "add_source", source="menu.md", shared=True, by=OWNER, room="lobby")
    await write("Soup on Friday", room="lobby")
    assert "older than /menu.md" in await use(bot, "lint", room="lobby")
    assert "Only an owner" in await use(bot, "ingest", page="menu.md", room="lobby")
    await use(bot, "ingest", page="menu.md", by=OWNER, room="lobby")

    await write("Soup in private")
    assert await use(bot, "ingest", by=OWNER) == "Sources read again: 0."
    assert "Source: menu.md (in notes)\nSoup on Friday" in await ask(bot, "soup")
