"""The first request to each listed host waits for a person. `127.0.0.1` and `localhost` are the two hosts."""

import json

import pytest
from aiohttp import web

from botyard.runtime import pending
from botyard.testing.script import Call
from browsing import FILES, browse, settled, step
from harness import MEMBER, OWNER, STRANGER
from login_site import LoginSite, needs_chromium

BOTH = ["127.0.0.1", "localhost"]


@pytest.fixture
async def site():
    async with LoginSite() as served:

        async def away(request):
            raise web.HTTPFound(f"{served.alias}/there")

        served.pages = {
            "/here": f"<p>Here</p><a href={served.alias}/there>Onward</a>",
            "/there": "<p>There</p>",
            "/away": away,
            "/shop": f"<p id=out>Plain</p><script src={served.alias}/code></script>",
            "/code": "out.innerText = 'Scripted'",
        }
        yield served


@pytest.fixture
def start(serve):
    def start(toolset, hosts=BOTH, **more):
        binding = {"id": toolset, "hosts": hosts, "ask_first": True}
        return serve(json.dumps({"posture": "trusted", "toolsets": ["system", binding], **more}), FILES)

    return start


async def attempt(bot, call, by=OWNER):
    bot.model.queue(call, "Done.")
    await settled(bot, after=bot.send("Go.", by=by))


async def decide(bot, host, decision="approve"):
    (request,) = await bot.read(pending.awaiting)
    prompt = next(message for message in reversed(bot.sent) if message.buttons)
    assert f"on `{host}`" in prompt.text and "first request" in prompt.text
    await settled(bot, after=bot.send(f"/{decision} {request.id}", by=OWNER))


async def result(bot):
    assert await bot.read(pending.awaiting) == []
    return bot.results[-1].text


async def revoke(bot, host):
    (item,) = [item for item in await bot.read(pending.granted) if item.about.endswith(host)]
    assert "asks again" in (await bot.say(f"/revoke {item.id}", by=OWNER))[0]


def fetch(url):
    return Call("web__web_fetch", url=url)


def visit(url=None, *steps):
    return Call("bot__browser", url=url, steps=steps)


async def test_each_host_of_a_redirect_is_asked_about_once_and_restarts_lose_nothing(start, site):
    bot = await start("web")
    await attempt(bot, fetch(f"{site.url}/away"))
    assert site.requests == []
    await decide(bot, "127.0.0.1")
    assert site.requests == ["/away"]
    await bot.restart()
    await decide(bot, "localhost")
    assert "There" in await result(bot)

    await bot.restart()
    await attempt(bot, fetch(f"{site.alias}/here"), by=MEMBER)
    assert "Here" in await result(bot)


async def test_a_yes_is_for_one_tool_and_a_no_sends_nothing(start, site):
    bot = await start("web")
    await attempt(bot, fetch(f"{site.url}/here"))
    await decide(bot, "127.0.0.1")
    await attempt(bot, Call("web__http_request", url=f"{site.url}/there", method="POST"))
    await decide(bot, "127.0.0.1", "deny")
    assert "Denied" in await result(bot) and site.requests == ["/here"]


async def test_an_unlisted_host_is_refused_without_asking(start, site):
    bot = await start("web", ["127.0.0.1"])
    await attempt(bot, fetch(f"{site.alias}/there"))
    assert "localhost is not among" in await result(bot)
    await attempt(bot, fetch(f"{site.url}/away"))
    await decide(bot, "127.0.0.1")
    assert "localhost is not among" in await result(bot) and site.requests == ["/away"]


async def test_a_guest_reaches_only_what_is_already_allowed_and_nobody_is_asked(start, site):
    bot = await start("web", channels={"mem": {"allow": ["*"]}})
    await attempt(bot, fetch(f"{site.url}/here"), by=STRANGER)
    assert "Denied" in await result(bot) and site.requests == []
    await attempt(bot, fetch(f"{site.url}/here"))
    await decide(bot, "127.0.0.1")
    await attempt(bot, fetch(f"{site.url}/away"), by=STRANGER)
    assert "localhost has not been allowed" in await result(bot)
    assert site.requests == ["/here", "/away"]


async def test_allowed_hosts_are_listed_and_revoked_by_those_who_may(start, site):
    bot = await start("web")
    await attempt(bot, fetch(f"{site.url}/here"), by=MEMBER)
    await decide(bot, "127.0.0.1")
    (item,) = await bot.read(pending.granted)
    assert (item.kind, item.about) == ("host", "web__web_fetch 127.0.0.1")
    command = f"/revoke {item.id}"
    assert await bot.say(command) == ["You can revoke nothing with that id."]
    await bot.say(command, by=OWNER)
    await attempt(bot, fetch(f"{site.url}/there"))
    assert site.requests == ["/here"]
    await decide(bot, "127.0.0.1")
    assert "There" in await result(bot)


@needs_chromium
async def test_the_browser_asks_for_what_a_page_loads_and_where_it_leads(start, site):
    bot = await start("bot")
    await attempt(bot, visit(f"{site.url}/shop"))
    await decide(bot, "127.0.0.1")
    await decide(bot, "localhost", "deny")
    page = await browse(bot, f"{site.url}/shop", by=OWNER)
    assert "Plain" in page and "Nothing was loaded from localhost" in page

    await attempt(bot, visit(f"{site.url}/away"))
    assert not {"/code", "/there"} & set(site.requests)
    await decide(bot, "localhost")
    assert "There" in await result(bot)

    # Chromium still has a connection to it.
    await revoke(bot, "localhost")
    await attempt(bot, visit(f"{site.url}/shop"))
    assert "/code" not in site.requests
    await decide(bot, "localhost")
    assert "Scripted" in await result(bot)

    await revoke(bot, "localhost")
    site.requests.clear()
    await attempt(bot, visit(f"{site.url}/here", step("click", "a"), step("goto", url=f"{site.url}/never")))
    await decide(bot, "localhost")
    assert "may have done part of its work" in await result(bot)
    assert [path for path in site.requests if path != "/favicon.ico"] == ["/here"]


@needs_chromium
async def test_one_agents_hosts_do_not_serve_anothers_in_the_same_browser(serve, site):
    def agent(**grants):
        return {"instructions": "Help.", "toolsets": [{"id": "bot", "hosts": BOTH, **grants}]}

    agents = {"careful": agent(ask_first=True), "narrow": agent(hosts=["localhost"], ask_first=True)}
    bot = await serve(json.dumps({"posture": "trusted", **agent(), "agents": agents}), FILES)
    assert "Scripted" in await browse(bot, f"{site.url}/shop", by=OWNER)

    await bot.say("/agent narrow", by=OWNER)
    assert "127.0.0.1 is not among" in await browse(bot, by=OWNER, fails=True)

    await bot.say("/agent careful", by=OWNER)
    await attempt(bot, visit())
    await decide(bot, "127.0.0.1")
    await decide(bot, "localhost")
    assert "loaded before localhost was allowed" in await result(bot)
    assert site.requests.count("/code") == 1


async def test_access_lists_an_allowed_host_to_those_who_can_revoke_it(start, site):
    bot = await start("web")
    await attempt(bot, fetch(f"{site.url}/here"))
    await decide(bot, "127.0.0.1")
    assert await bot.say("/access", by=MEMBER) == ["There is nothing that you could revoke."]
    (listed,) = await bot.say("/access", by=OWNER)
    assert "127.0.0.1`, an allowed host" in listed
    assert "asks again" in (await bot.say(listed.split("`")[-2], by=OWNER))[0]
    assert await bot.say("/access", by=OWNER) == ["There is nothing that you could revoke."]
