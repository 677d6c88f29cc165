"""What the browser does with a page, and what it may not do."""

import asyncio
import json
import os
import signal
import socket

import pytest
from aiohttp import web

from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.toolsets import browser
from botyard.toolsets.browser import actions, downloads, snapshot, tab, visit
from browsing import BOT, FILES, browse, browser_processes, processes, reference, settled, step
from harness import OWNER
from login_site import PASSWORD, SIGN_IN, USER, LoginSite, needs_chromium

SHOP = """<title>Shop</title><h1>Shop</h1>
<input aria-label=Search id=q
 onkeydown="if (event.key == 'Enter') out.innerText = `Found ${q.value} ${cup.value}`">
<select id=cup aria-label=Size><option value=s>Small<option value=l>Large</select>
<button id=empty onclick="out.innerText = confirm('Really?') ? 'Emptied' : 'Kept'">Empty</button>
<button id=later onclick="setTimeout(() => out.innerText = 'Arrived', 500)">Later</button>
<button disabled>Pay</button> <a href=/help target=_blank>Help</a> <a href=/prices>Prices</a>
<p id=out></p><div style="height: 3000px"></div>
<script>addEventListener('scroll', () => out.innerText = 'Scrolled', {once: true})</script>"""


@pytest.fixture
async def site():
    async with LoginSite() as served:
        yield served


def attachment(name, body):
    async def serve(request):
        return web.Response(body=body, headers={"Content-Disposition": f'attachment; filename="{name}"'})

    return serve


async def endless(request):
    response = web.StreamResponse(headers={"Content-Disposition": "attachment; filename=endless.bin"})
    await response.prepare(request)
    while request.transport and not request.transport.is_closing():
        await response.write(bytes(50_000))
        await asyncio.sleep(0.01)
    return response


def redirect(url):
    async def serve(request):
        raise web.HTTPFound(url)

    return serve


@needs_chromium
async def test_steps_act_on_a_page_and_a_failed_one_says_what_it_shows(serve, site, monkeypatch):
    monkeypatch.setattr(tab, "FIND_S", 0.3)
    site.pages = {"/": SHOP}
    bot = await serve(BOT, FILES)
    page = await browse(bot, site.url)
    assert page.startswith(f'Page: Shop <{site.url}/>\nheading "Shop"')

    search = step("type", reference(page, "Search"), text="tea")
    choose = step("select", reference(page, "Size"), text="Large")
    assert "Found tea l" in await browse(bot, None, choose, search, step("press", key="Enter"))

    later = [step("click", "#later"), step("wait", "text=Arrived"), step("read", "#out")]
    scroll = [step("scroll"), step("wait", text="Scrolled")]
    rest = [step("script", text="[1 + 1, out.innerText]"), step("click", "#empty")]
    page = await browse(bot, None, *later, *scroll, *rest)
    for expected in ("Arrived", '[2, "Scrolled"]', "A dialog (confirm) was accepted: Really?", "Emptied"):
        assert expected in page

    page = await browse(
        bot, None, step("click", "#missing"), step("goto", url=f"{site.url}/never"), fails=True
    )
    assert page.startswith("Step 1 (click #missing) failed. 0 elements match")
    assert 'heading "Shop"' in page and "/never" not in site.requests
    assert "not on the page any more" in await browse(bot, None, step("click", "e999"), fails=True)
    monkeypatch.setattr(actions, "ACT_MS", 1500)
    assert "element is not enabled" in await browse(bot, None, step("click", "text=Pay"), fails=True)


@needs_chromium
async def test_popups_downloads_and_screenshots(serve, site, monkeypatch):
    monkeypatch.setattr(downloads, "LARGEST_FILE", 1_000_000)
    site.pages = {
        "/": SHOP,
        "/help": "<title>Help</title><button onclick='window.close()'>Close</button>",
        "/prices": attachment("../prices.csv", b"tea,3"),
        "/endless": endless,
    }
    bot = await serve(BOT, FILES)
    assert "Popup (a goto closes it): Help" in await browse(bot, site.url, step("click", "text=Help"))
    assert "Page: Shop" in await browse(bot, None, step("click", "text=Close"))
    await browse(bot, None, step("script", text="window.open().document.write('<button>Blank</button>')"))
    assert "can only be read" in await browse(bot, None, step("click", "button"), fails=True)

    page = await browse(
        bot, site.url, step("click", "text=Prices"), step("screenshot"), step("screenshot", "h1")
    )
    files = {file.path: file.content for file in await bot.read(lambda tx: tx.files.find(folder=""))}
    assert all(path in page for path in files)
    assert [content for path, content in files.items() if path.startswith("/downloads/")] == [b"tea,3"]
    assert [content[1:4] for path, content in files.items() if path.startswith("/shots/")] == [b"PNG"] * 2
    assert "endless.bin, because a download can have at most 1 MB" in await browse(bot, f"{site.url}/endless")


@needs_chromium
async def test_the_next_call_works_after_a_stuck_page_or_the_death_of_chromium_or_its_driver(
    serve, site, monkeypatch
):
    bot = await serve(BOT, FILES)
    await browse(bot, f"{site.url}/login", *SIGN_IN)
    with monkeypatch.context() as impatient:
        impatient.setattr(visit, "STEP_S", 2)
        impatient.setattr(visit, "LOOK_S", 0.1)
        page = await browse(bot, None, step("script", text="for (;;);"), fails=True)
    assert "may still have taken effect" in page and "stopped responding" in page
    assert "Signed in" in await browse(bot)

    for which in (1, 0):
        running = browser_processes(os.getpid())
        os.kill(running[which], signal.SIGKILL)
        await until(lambda chromium=running[1]: chromium not in processes())
        assert "Signed in" in await browse(bot)


@needs_chromium
async def test_no_kind_of_request_gets_round_the_hosts(serve, site, tmp_path):
    async with LoginSite() as other:
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(("127.0.0.1", 0))
            udp.setblocking(False)
            off, port = other.alias, udp.getsockname()[1]
            site.pages = {
                "/away": redirect(f"{off}/redirected"),
                "/": f"""<img src={off}/image><iframe src={off}/frame></iframe><iframe src=/away></iframe>
                <link rel=prefetch href={off}/prefetch><a href={off}/popup target=_blank>Popup</a>
                <a href={(tmp_path / "bot.yaml").as_uri()}>File</a><script>
                const ended = (source, event) => new Promise(end => source.addEventListener(event, end));
                const worker = new Worker(URL.createObjectURL(new Blob([
                    "fetch('{off}/worker').catch(() => 0).then(() => postMessage(0))"])));
                const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{port}"}}]}});
                peer.createDataChannel("");
                peer.setLocalDescription();
                navigator.sendBeacon("{off}/beacon");
                Promise.allSettled([
                    fetch("{off}/fetch"),
                    ended(worker, "message"),
                    ended(new WebSocket("{off.replace("http", "ws")}/socket"), "close"),
                    new WebTransport("https://127.0.0.1:{port}").ready,
                    new Promise(end => peer.onicecandidate = event => event.candidate || end()),
                ]).then(() => document.body.append("All tried"));</script>""",
            }
            bot = await serve("{posture: trusted, toolsets: [{id: bot, hosts: [127.0.0.1]}]}", FILES)
            refusal = "Refused: localhost is not among the `hosts`"
            assert refusal in await browse(bot, site.url, step("wait", "text=All tried"))
            assert refusal in await browse(bot, None, step("click", "text=Popup"))
            assert "instructions" not in await browse(bot, None, step("click", "text=File"))
            assert refusal in await browse(bot, f"{site.url}/away", fails=True)
            assert refusal in await browse(bot, off, fails=True)

            bot.configure("{posture: trusted, toolsets: [bot]}")
            assert "127.0.0.1 is not a public address" in await browse(bot, other.url, fails=True)
            assert other.requests == []
            with pytest.raises(BlockingIOError):
                udp.recv(1)


@needs_chromium
async def test_an_approval_holds_only_for_the_hosts_that_it_named(serve, site):
    site.pages = {
        "/away": redirect(f"{site.alias}/till"),
        "/till": "<form action=/paid><button>Pay</button></form>",
        "/framed": f"<iframe src={site.alias}/till></iframe>",
    }
    bot = await serve(BOT.replace("trusted", "guarded"), FILES)

    async def approved(**arguments):
        bot.model.queue(Call("bot__browser", **arguments), "Done.")
        await settled(bot, after=bot.send("Pay.", by=OWNER))
        request = bot.sent[-1]
        await settled(bot, after=bot.send(button=request.buttons[0].value, by=OWNER))
        return request.text, bot.results[0].text

    request, result = await approved(url=f"{site.url}/away", steps=[step("click", "button")])
    assert "on `127.0.0.1`" in request
    assert "It would act on localhost, but this call is for 127.0.0.1. Call again" in result
    assert "/paid" not in site.requests

    page = await browse(bot, f"{site.url}/framed", by=OWNER)
    request, _ = await approved(steps=[step("click", reference(page, "Pay"))])
    assert "on `127.0.0.1, localhost`" in request
    assert site.requests.count("/paid") == 1


@needs_chromium
async def test_a_secret_is_typed_only_on_its_host_and_cannot_be_read_back(serve, site):
    site.pages = {"/framed": f"<iframe src={site.alias}/login></iframe>"}
    secrets = json.dumps({"shop": {"value": PASSWORD, "host": "127.0.0.1"}})
    bot = await serve(BOT.replace("localhost]", f"localhost], secrets: {secrets}"), FILES)

    async def refusal(url, *steps):
        return (await browse(bot, url, *steps, fails=True)).splitlines()[0]

    field = reference(await browse(bot, f"{site.url}/framed"), "Password")
    assert "only on 127.0.0.1" in await refusal(None, step("type", field, secret="shop"))
    assert "password field" in await refusal(f"{site.url}/login", step("type", "#user", secret="shop"))
    assert "no secret 'shp'" in await refusal(None, step("type", "#password", secret="shp"))

    page = await browse(bot, None, step("type", "#password", secret="shop"))
    assert "[secret]" in page and "Secrets for this site: shop" in page
    assert "Scripts cannot run" in await refusal(None, step("script", text="btoa(password.value)"))
    assert "the only keys" in await refusal(None, step("press", "#password", key="Backspace"))
    assert "Signed in" in await browse(
        bot, None, step("type", "#user", text=USER), step("press", key="Enter")
    )
    assert "sesame" not in repr(bot.model.requests)


async def test_calls_that_cannot_work_fail_before_chromium_is_needed(serve, site, tmp_path):
    bot = await serve(BOT, {".env": "BOTYARD_CHROMIUM=/no/such/chromium"})
    for url in ((tmp_path / "bot.yaml").as_uri(), f"view-source:{site.url}", "javascript:1", "data:,hi"):
        assert "addresses are refused" in await browse(bot, url, fails=True)
    assert "No page is open" in await browse(bot, None, step("click", "e1"), fails=True)
    assert "click needs target" in await browse(bot, site.url, step("click"), fails=True)
    assert "BOTYARD_CHROMIUM is '/no/such/chromium'" in await browse(bot, site.url, fails=True)


async def test_it_is_withheld_without_its_extra(serve, monkeypatch):
    monkeypatch.setattr(browser, "find_spec", lambda name: None)
    bot = await serve(BOT)
    await bot.say("Hello.")
    assert "bot__browser" not in bot.model.requests[-1].tools


def test_a_long_page_comes_in_parts_that_leave_nothing_out():
    lines = [f"- paragraph [ref=e{number}]: Row {number}" for number in range(600)] + [
        "- text: " + "x" * 12_000
    ]
    text = snapshot.compact("- generic [ref=e0]:\n" + "\n".join(f"  {line}" for line in lines))
    parts = [snapshot.part_of(text, number).rpartition("\n[Part") for number in range(1, 5)]
    assert max(len(body) for body, *_ in parts) <= snapshot.PART
    assert "".join(body for body, *_ in parts).replace("\n", "") == "".join(line[2:] for line in lines)
    assert "part: 2" in parts[0][2] and parts[3][2] == " 4 of 4.]"
