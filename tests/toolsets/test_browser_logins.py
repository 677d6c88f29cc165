"""What the browser keeps: pages across waits, and logins across everything."""

import asyncio
import json
import os
import sys

import pytest

from botyard.common.errors import BotyardError
from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Call, Hang
from botyard.testing.server import until
from botyard.toolsets.browser import by_hand, pool
from botyard.toolsets.browser.state import Key, merged
from browsing import BOT, FILES, browse, browser_processes, processes, reference, step
from harness import OWNER, STRANGER
from login_site import CHROMIUM_ENV, CODE, SIGN_IN, LoginSite, needs_chromium
from processes import PATIENCE_S, botyard

STORAGE = """<script>
const store = mode => new Promise(resolve => {
    const opening = indexedDB.open("app");
    opening.onupgradeneeded = () => opening.result.createObjectStore("all");
    opening.onsuccess = () => resolve(opening.result.transaction("all", mode).objectStore("all"));
});
const result = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
</script>"""
WRITE = step(
    "script", text="localStorage.a = 'local'; store('readwrite').then(s => result(s.put('indexed', 'a')))"
)
READ = step("script", text="store().then(s => result(s.get('a'))).then(value => [localStorage.a, value])")


@pytest.fixture
async def site():
    async with LoginSite() as served:
        yield served


async def pass_time(bot, minutes):
    """Returns once the browser has looked for idle pages."""

    def sweeper_sleeps():
        return any(
            (at - bot.clock.now()).total_seconds() == pool.SWEEP_S for at in bot.clock.sleepers.values()
        )

    await bot.advance(minutes * 60)
    await until(sweeper_sleeps)


@needs_chromium
async def test_after_kill_9_nothing_is_left_running_and_the_next_call_is_signed_in(tmp_path, site):
    async with FakeModelServer() as model:
        (tmp_path / ".env").write_text(CHROMIUM_ENV)
        (tmp_path / "bot.yaml").write_text(f"instructions: Help.\nmodel: {json.dumps(model.spec())}\n{BOT}")
        model.queue(Call("bot__browser", url=f"{site.url}/login", steps=SIGN_IN), Hang())
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "botyard", "chat", "-m", "Sign in.", cwd=tmp_path
        )
        try:
            await until(lambda: len(model.requests) == 2, PATIENCE_S)
            driver, chromium = browser_processes(process.pid)
        finally:
            process.kill()
            await process.wait()
        await until(lambda: not {driver, chromium} & processes().keys(), PATIENCE_S)

        model.queue(Call("bot__browser"), "Still in.")
        await botyard(tmp_path, "chat", "-m", "Well?")
        result = model.requests[3].results[0].text
        assert "its address was opened again" in result and "Signed in as ada" in result


@needs_chromium
async def test_the_page_is_still_there_when_the_code_comes_and_is_closed_when_idle(serve, site):
    site.asks_for_code = True
    bot = await serve(BOT, FILES)
    page = await browse(bot, f"{site.url}/login", *SIGN_IN[:2])
    bot.model.queue(Call("system__ask_user", prompt="What is the code?"))
    await bot.say("Go on.")
    await pass_time(bot, minutes=90)

    finish = [step("type", reference(page, "Code"), text=CODE), step("click", reference(page, "Sign in"))]
    assert (await browse(bot, None, *finish)).startswith("Page: Account")

    await pass_time(bot, minutes=16)
    assert browser_processes(os.getpid()) == []
    page = await browse(bot, None, step("click", finish[1]["target"]), fails=True)
    assert "its address was opened again" in page and "Signed in" in page

    bot.model.queue(Call("system__ask_user", prompt="Anything else?"))
    await bot.say("Go on.")
    await pass_time(bot, minutes=24 * 60)
    assert browser_processes(os.getpid()) == []


@needs_chromium
async def test_a_failed_call_saves_all_storage_and_a_wrong_key_destroys_nothing(serve, site, tmp_path):
    site.pages = {"/app": STORAGE}
    bot = await serve(BOT, FILES)
    to_app = step("goto", url=f"{site.url}/app")
    await browse(bot, f"{site.url}/login", *SIGN_IN, to_app, WRITE, step("click", "e999"), fails=True)
    saved = await bot.read(lambda tx: tx.logins.first(bot="desk"))
    (session,) = site.sessions
    assert not any(session.encode() in file.read_bytes() for file in (tmp_path / ".botyard").glob("*.db*"))
    assert (tmp_path / ".botyard/browser.key").stat().st_mode & 0o777 == 0o600

    bot.write(".env", f"{CHROMIUM_ENV}BOTYARD_KEY=not-the-right-key")
    await bot.restart()
    assert "saved with another key" in await browse(bot, site.url, fails=True)
    assert await bot.read(lambda tx: tx.logins.first(bot="desk")) == saved

    bot.write(".env", f"{CHROMIUM_ENV}BOTYARD_KEY={(tmp_path / '.botyard/browser.key').read_text()}")
    page = await browse(bot, None, READ, step("goto", url=f"{site.url}/account"))
    assert '["local", "indexed"]' in page and "Signed in" in page


@needs_chromium
async def test_agents_with_different_hosts_share_logins_and_bots_do_not(serve, site):
    site.pages = {"/app": STORAGE}
    narrow = "{instructions: Help., posture: trusted, toolsets: [{id: bot, hosts: [127.0.0.1]}]}"
    rival = f"id: rival\ninstructions: Help.\n{BOT}channels: {{mem: {{allow: [mia], account: rival}}}}"
    bot = await serve(f"{BOT}agents: {{narrow: {narrow}}}", FILES | {"bots/rival.yaml": rival})
    await bot.say("/agent narrow", by=OWNER)
    assert "Page: Sign in" in await browse(bot, f"{site.url}/account", by=OWNER)

    await browse(bot, f"{site.url}/login", *SIGN_IN, step("goto", url=f"{site.url}/app"), WRITE)
    page = await browse(bot, f"{site.url}/account", step("script", text="localStorage.a"), by=OWNER)
    assert "Signed in" in page and '"local"' in page
    assert "Refused" in await browse(bot, site.alias, by=OWNER, fails=True)
    await until(lambda: "rival" in bot.hosts)
    assert "Page: Sign in" in await browse(bot, f"{site.url}/account", account="rival")

    await browse(bot, f"{site.url}/logout", by=OWNER)
    assert "Page: Sign in" in await browse(bot, f"{site.url}/account")


@needs_chromium
async def test_a_session_of_none_keeps_its_page_saves_nothing_and_is_all_that_guests_get(
    serve, site, monkeypatch
):
    monkeypatch.setattr(pool, "MOST_PAGES", 2)
    bot = await serve(BOT + "channels: {mem: {allow: [mia, '*']}}", FILES)
    assert "Denied" in await browse(bot, site.url, by=STRANGER, fails=True)
    await browse(bot, f"{site.url}/login", *SIGN_IN[:2], session="none")
    assert "Page: Sign in" in await browse(bot, f"{site.url}/account", session="none", by=STRANGER)
    await bot.advance(1)
    assert "Signed in" in await browse(bot, None, SIGN_IN[2], session="none")
    assert await bot.read(lambda tx: tx.logins.find() + tx.pages.find()) == []

    assert "Page: Sign in" in await browse(bot, f"{site.url}/account")  # One page too many.
    assert "No page is open" in await browse(bot, session="none", by=STRANGER, fails=True)
    assert "Signed in" in await browse(bot, session="none")


@needs_chromium
async def test_import_and_reset_reach_a_running_browser(serve, site, tmp_path):
    def command(*arguments):
        return botyard(tmp_path / "shell", "browser", *arguments)

    # The same database, without the channel that exists only in this process.
    same_yard = "{id: desk, instructions: Help., yard: {database: 'sqlite:///../.botyard/botyard.db'}}"
    cookie = {"name": "session", "value": site.new_session(), "domain": "127.0.0.1", "path": "/"}
    files = {"shell/bot.yaml": same_yard, "shell/.env": CHROMIUM_ENV}
    bot = await serve(BOT, FILES | files | {"shell/login.json": json.dumps({"cookies": [cookie]})})
    assert "Page: Sign in" in await browse(bot, f"{site.url}/account")
    assert "Imported the logins for 127.0.0.1" in (await command("import", "desk", "login.json")).stdout
    assert "Signed in" in await browse(bot, f"{site.url}/account")

    reached, was_reset = asyncio.Event(), asyncio.Event()

    async def slow(request):
        reached.set()
        await was_reset.wait()
        return ""

    site.pages = {"/slow": slow}
    call = asyncio.create_task(
        browse(bot, None, step("script", text="fetch('/slow').then(() => localStorage.a = 1)"))
    )
    await reached.wait()
    await bot.yard.store.write(lambda tx: tx.logins.delete(bot="desk"))
    was_reset.set()
    await call
    assert await bot.read(lambda tx: tx.logins.find()) == []

    assert "Signed in" in await browse(bot, f"{site.url}/login", *SIGN_IN)
    assert "signed out" in (await command("reset", "desk")).stdout
    assert "Page: Sign in" in await browse(bot, f"{site.url}/account")


@pytest.mark.parametrize("content", ["id: desk", "[]", "{}"])
async def test_import_refuses_a_file_that_is_not_a_storage_state(tmp_path, content):
    (tmp_path / "login.json").write_text(content)
    with pytest.raises(BotyardError, match=r"login\.json is not a Playwright storage state"):
        await by_hand.load_file({}, tmp_path / "login.json")


def test_login_without_a_screen_points_to_import(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BotyardError, match=r"no screen.*botyard browser import"):
        by_hand.check_screen()


def test_a_cookie_that_expired_in_one_browser_stays_if_another_renewed_it():
    renewed, dropped, added = (Key("cookie", "example.com", name) for name in "abc")
    saved = {renewed: "new", dropped: "old"}
    assert merged(saved, {renewed: "old", dropped: "old"}, {added: "1"}) == {renewed: "new", added: "1"}
