"""Every request goes to a loopback server that the test has started."""

import asyncio
import gzip
import json
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from aiohttp import web
from yarl import URL

from botyard.common.hosts import Hosts
from botyard.testing.script import Call
from botyard.testing.server import LoopbackServer
from botyard.tools import all_tools
from botyard.toolsets.files.paging import PAGE
from botyard.toolsets.web import client
from botyard.toolsets.web.guard import Refused
from botyard.toolsets.web.messages import LARGEST_BODY, Request, Response
from harness import OWNER

STORY = "The harbour froze over in January, and the ferries stayed in until the thaw came. " * 5
ARTICLE = f"""<!doctype html><html><head><title>Harbour news</title><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Buy a subscription</a></nav>
<article><h1>Ice</h1><p>{STORY}</p><p>See <a href="times">the timetable</a> for more. {STORY}</p></article>
</body></html>"""


class Site(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.seen = []
        self.pages = {}
        self.app.router.add_route("*", "/{path:.*}", self._answer)

    @property
    def by_name(self):
        return self.url.replace("127.0.0.1", "localhost")

    def offer(self, path, body="", kind="text/plain", status=200, **headers):
        async def page(request):
            return web.Response(body=body, status=status, headers={"Content-Type": kind, **headers})

        self.pages[path] = page
        return self.url + path

    def redirect(self, path, to, status=302):
        return self.offer(path, status=status, Location=to)

    async def _answer(self, request):
        parts = {name: getattr(request, name) for name in ("method", "path", "query", "headers")}
        self.seen.append(SimpleNamespace(**parts, body=await request.text()))
        if request.path not in self.pages:
            raise web.HTTPNotFound(text="No such page.")
        return await self.pages[request.path](request)


@pytest.fixture
async def sites():
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(Site()) for _ in range(2)]


@pytest.fixture
def site(sites):
    return sites[0]


@pytest.fixture
def other(sites):
    return sites[1]


@pytest.fixture
def start(serve):
    def start(posture="trusted", files=None, hosts=("127.0.0.1",), **binding):
        binding = {"id": "web", **({"hosts": hosts} if hosts else {}), **binding}
        return serve(json.dumps({"posture": posture, "toolsets": [binding]}), files)

    return start


def tool_named(bot, tool_id):
    return next(tool for tool in all_tools(bot.yard.setup().catalog) if tool.id == tool_id)


async def use(bot, tool, **arguments):
    bot.model.queue(Call(f"web__{tool}", **arguments), "ok")
    await bot.say("go")
    (result,) = bot.results
    return result


async def test_a_page_is_read_as_its_main_text(start, site):
    bot = await start()
    text = (await use(bot, "web_fetch", url=site.offer("/news/ice", ARTICLE, "text/html"))).text
    assert text.startswith(f"{site.url}/news/ice\nTitle: Harbour news")
    assert "The harbour froze over" in text
    assert f"[the timetable]({site.url}/news/times)" in text
    assert "subscription" not in text
    assert "track()" not in text
    assert await bot.read(lambda tx: tx.budgets.first(outside_content=True))


async def test_what_is_not_an_article_is_still_answered(start, site):
    bot = await start()
    for body, kind, expected in [
        ("<html><body><button>Sold out</button></body></html>", "text/html", "Sold out"),
        ("<html><body><div id=app></div><script>go()</script></body></html>", "text/html", "need JavaScript"),
        ("Just a line", "text/html", "Just a line"),
        ("", "text/html", "The page is empty"),
        ('{"stock": "<3"}', "application/json", '{"stock": "<3"}'),
        ("blåbær".encode("latin-1"), "text/plain; charset=iso-8859-1", "blåbær"),
        (b"\x89PNG\0", "image/png", "image/png, 5 bytes"),
    ]:
        result = await use(bot, "web_fetch", url=site.offer("/", body, kind))
        assert not result.is_error
        assert expected in result.text


async def test_a_missing_page_is_a_failure(start, site):
    result = await use(await start(), "web_fetch", url=f"{site.url}/gone")
    assert result.is_error
    assert "HTTP 404 Not Found.\nNo such page." in result.text


async def test_a_long_page_is_read_in_parts(start, site):
    bot, url = await start(), site.offer("/", "a" * PAGE + "the end")
    assert (await use(bot, "web_fetch", url=url)).text.endswith(f"Go on with offset={PAGE}.]")
    assert (await use(bot, "web_fetch", url=url, offset=PAGE)).text == f"{url}\nthe end"
    assert "past the end" in (await use(bot, "web_fetch", url=url, offset=2 * PAGE)).text


async def test_a_body_is_limited_after_decompression(start, site):
    url = site.offer("/", gzip.compress(b"a" * 3 * LARGEST_BODY), **{"Content-Encoding": "gzip"})
    result = await use(await start(), "web_fetch", url=url, offset=LARGEST_BODY - 3)
    assert result.text == f"{url}\naaa\n[Only the first {LARGEST_BODY:,} bytes were read.]"


async def test_a_body_that_never_ends_times_out(start, site, monkeypatch):
    async def stall(request):
        await web.StreamResponse().prepare(request)
        await asyncio.Future()

    site.pages["/"] = stall
    bot = await start()
    monkeypatch.setitem(vars(tool_named(bot, "web__web_fetch")), "timeout_s", 0.1)
    assert "Timed out" in (await use(bot, "web_fetch", url=site.url)).text


@pytest.mark.parametrize("hosts", [None, ["*"], ["example.com"]])
async def test_a_private_host_that_is_not_named_gets_no_request(start, site, hosts):
    bot = await start(hosts=hosts)
    for tool in ("web_fetch", "http_request"):
        for host in ("127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"):
            result = await use(bot, tool, url=site.url.replace("127.0.0.1", host))
            assert result.is_error
            assert "`hosts`" in result.text
    assert site.seen == []


async def test_a_file_address_is_refused(start, tmp_path):
    result = await use(await start(), "web_fetch", url=(tmp_path / "bot.yaml").as_uri())
    assert "file: addresses are refused" in result.text


@pytest.mark.parametrize("hosts", [["127.0.0.1"], ["127.0.0.1", "*"]])
async def test_each_redirect_is_guarded(start, site, other, hosts):
    result = await use(await start(hosts=hosts), "web_fetch", url=site.redirect("/", other.by_name))
    assert result.text.startswith("Refused: localhost")
    assert other.seen == []


async def test_the_connection_goes_to_the_address_that_the_guard_passed(site, monkeypatch):
    loop, asked = asyncio.get_running_loop(), []
    look_up = loop.getaddrinfo

    async def counted(host, *arguments, **options):
        asked.append(host)
        return await look_up(host, *arguments, **options)

    monkeypatch.setattr(loop, "getaddrinfo", counted)
    await client.send(Request("GET", URL(site.by_name)), Hosts(["localhost"]))
    assert asked == ["localhost"]
    assert site.seen[0].headers["Host"].startswith("localhost:")


async def test_five_redirects_are_followed_and_no_more(start, site):
    bot = await start()
    site.offer("/0", "arrived")
    urls = [site.redirect(f"/{hops}", str(hops - 1)) for hops in range(1, 7)]
    assert "Gave up after 5 redirects" in (await use(bot, "web_fetch", url=urls[5])).text
    assert "/0" not in [request.path for request in site.seen]
    assert (await use(bot, "web_fetch", url=urls[4])).text == f"{site.url}/0\narrived"


@pytest.mark.parametrize(
    ("to", "reason"),
    [("http://example.com/", "from https"), ("file:///a", "file:"), ("http://[", "not an address")],
)
def test_a_redirect_that_is_refused(to, reason):
    url = URL("https://example.com/")
    redirect = Response(url, 301, "", {"Location": to}, "text/html", None, b"", cut_off=False)
    with pytest.raises(Refused, match=reason):
        Request("GET", url).redirected_by(redirect, Hosts())


async def test_cookies_and_the_environments_proxy_are_not_used(start, site, other, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url)
    bot = await start(hosts=["localhost"])
    site.offer("/", "hello", **{"Set-Cookie": "session=abc"})
    for _ in range(2):
        assert "session=abc" not in (await use(bot, "http_request", url=site.by_name)).text
    assert ["Cookie" in request.headers for request in site.seen] == [False, False]
    assert other.seen == []


async def test_a_request_is_sent_as_given(start, site):
    bot, url = await start(), site.offer("/orders", '{"id": 7}', "application/json", 201, ETag="v1")
    result = await use(bot, "http_request", url=url, method="post", headers={"X-Key": "k"}, body={"a": 1})
    assert result.text.startswith(f"HTTP 201 Created from {url}\n")
    assert "etag: v1" in result.text.lower()
    assert result.text.endswith('\n\n{"id": 7}')
    await use(bot, "http_request", url=url, method="PUT", headers={"Content-Type": "text/csv"}, body="a,ø")
    assert [(each.method, each.headers.getall("Content-Type"), each.body) for each in site.seen] == [
        ("POST", ["application/json"], '{"a": 1}'),
        ("PUT", ["text/csv"], "a,ø"),
    ]
    assert site.seen[0].headers["X-Key"] == "k"


async def test_the_method_decides_the_class(start, site):
    bot, url = await start("read_only"), site.offer("/")
    for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"):
        await use(bot, "http_request", url=url, method=method)
    assert [request.method for request in site.seen] == ["GET", "HEAD"]
    assert tool_named(bot, "web__http_request").classes({"method": "DELETE"}) == {"delete": "delete"}


async def test_a_write_waits_for_an_approval_that_names_its_host(start, site):
    bot = await start("guarded")
    bot.model.queue(Call("web__http_request", url=site.offer("/"), method="POST"), "ok")
    (prompt,) = await bot.say("go", by=OWNER)
    assert "on `127.0.0.1`" in prompt
    assert site.seen == []
    await bot.press("Approve", by=OWNER)
    assert len(site.seen) == 1


async def test_a_request_cannot_pass_for_another(start, site):
    bot = await start()
    for arguments, reason in [
        ({"headers": {"X-Note": "a\r\nX-Other: b"}}, "line breaks"),
        ({"headers": {"X-Note: a\r\nX-Other": "b"}}, "not a header name"),
        ({"headers": {"Host": "localhost"}}, "Host cannot be set"),
        ({"headers": {"X-HTTP-Method-Override": "DELETE"}}, "cannot be set"),
        ({"body": "a"}, "GET request cannot have a body"),
    ]:
        assert reason in (await use(bot, "http_request", url=site.url, **arguments)).text
    assert site.seen == []


async def test_credentials_do_not_follow_a_redirect_to_another_site(start, site, other):
    site.redirect("/next", other.offer("/"))
    headers = {"Authorization": "Bearer t", "Cookie": "a=b", "X-Key": "k", "Accept": "text/csv"}
    await use(await start(), "http_request", url=site.redirect("/", "/next"), headers=headers)
    assert headers.items() <= site.seen[1].headers.items()
    assert [name for name in headers if other.seen[0].headers.get(name)] == ["Accept"]


async def test_a_write_follows_redirects_only_within_its_site(start, site, other):
    bot = await start()
    site.offer("/done")
    for status in (303, 307):
        await use(bot, "http_request", url=site.redirect("/", "/done", status), method="POST", body="a")
    assert [(each.method, each.body) for each in site.seen[1::2]] == [("GET", ""), ("POST", "a")]

    for to, expected in [(other.url, "HTTP 307"), (other.by_name, "The request was sent, and got HTTP 307")]:
        result = await use(bot, "http_request", url=site.redirect("/", to, 307), method="POST", body="a")
        assert result.text.startswith(expected)
    assert other.seen == []


async def test_a_write_whose_connection_drops_is_not_repeated(start, site):
    async def drop(request):
        request.transport.close()
        return web.Response()

    site.pages["/"] = drop
    result = await use(await start(), "http_request", url=site.url, method="DELETE")
    assert "Outcome unknown" in result.text
    assert len(site.seen) == 1


HIT = {"title": "Ice & ferries", "url": "https://news.example/ice"}
FOUND = "Ice & ferries\nhttps://news.example/ice\nIt froze."
RESULTS = json.dumps({"results": [HIT | {"content": "It froze."}, HIT]})


async def search_with(start, site, provider, files=None, **settings):
    """A provider's address is the operator's choice, so `hosts` does not have to name it."""
    search = {"provider": provider, "base_url": site.url, **settings}
    return await use(await start(files=files, hosts=None, search=search), "web_search", query="ice", count=1)


async def test_duckduckgo(start, site):
    page = """<html><body><div class="links_main result__body"><h2><a>Ice &amp; ferries</a></h2>
    <a class="result__snippet" href="https://news.example/ice">It <b>froze</b>.</a></div></body></html>"""
    site.offer("/html/", page, "text/html")
    assert (await search_with(start, site, "duckduckgo")).text == FOUND
    assert "q=ice" in site.seen[0].body


async def test_brave(start, site):
    results = [HIT | {"title": "Ice &amp; ferries", "description": "It froze."}]
    site.offer("/res/v1/web/search", json.dumps({"web": {"results": results}}))
    assert (await search_with(start, site, "brave", api_key="brave-test-key")).text == FOUND
    assert site.seen[0].headers["X-Subscription-Token"] == "brave-test-key"
    assert dict(site.seen[0].query) == {"q": "ice", "count": "1", "text_decorations": "false"}


async def test_tavily(start, site):
    site.offer("/search", RESULTS)
    assert (await search_with(start, site, "tavily", {".env": "TAVILY_API_KEY=tvly-test"})).text == FOUND
    assert site.seen[0].headers["Authorization"] == "Bearer tvly-test"
    assert (site.seen[0].method, json.loads(site.seen[0].body)) == (
        "POST",
        {"query": "ice", "max_results": 1},
    )


async def test_searxng(start, site):
    site.offer("/search", RESULTS)
    assert (await search_with(start, site, "searxng")).text == FOUND
    assert dict(site.seen[0].query) == {"q": "ice", "format": "json"}


@pytest.mark.parametrize(
    ("provider", "path", "status", "body", "expected"),
    [
        ("duckduckgo", "/html/", 202, "Are you a person?", "turned the search away"),
        ("duckduckgo", "/html/", 200, "<html><body><p>No results</p></body></html>", "Nothing was found"),
        ("brave", "/res/v1/web/search", 200, "{}", "Set BRAVE_API_KEY"),
        ("tavily", "/search", 401, "", "Check TAVILY_API_KEY"),
        ("tavily", "/search", 429, "", "Try again later"),
        ("tavily", "/search", 500, "No use for tvly-from-the-env", "No use for [secret]"),
        ("searxng", "/search", 403, "", "`search.formats`"),
        ("searxng", "/search", 200, "<html>", "not a JSON object"),
    ],
)
async def test_a_search_without_results_says_why(start, site, provider, path, status, body, expected):
    site.offer(path, body, status=status)
    result = await search_with(start, site, provider, {".env": "TAVILY_API_KEY=tvly-from-the-env"})
    assert expected in result.text


async def test_search_is_withheld_without_its_address(start):
    bot = await start(search="searxng")
    bot.model.queue("ok")
    await bot.say("hello")
    assert bot.model.requests[-1].tools == ["web__web_fetch", "web__http_request"]
