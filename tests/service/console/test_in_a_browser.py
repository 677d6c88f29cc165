"""The console of a real `botyard run`, in a real Chromium. It is one test, as each start takes seconds."""

import json
import os
import re
import signal

from aiohttp import web
from playwright.async_api import async_playwright, expect

from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Call
from botyard.testing.server import LoopbackServer
from botyard.testing.telegram import FakeTelegram
from botyard.toolsets.browser import chromium
from login_site import needs_chromium
from processes import PATIENCE_S, Server

HOSTILE = "<img class=injected src=x onerror=alert(1)><script>alert(2)</script>"
REPLY = f"**Bold** {HOSTILE} [a](javascript:alert(3)) ![b](/sign-out)\n\n| n |\n|--:|\n| 1 |"
OTHER_NAME = "elsewhere.test"


@needs_chromium
async def test_an_operator_chats_approves_and_rebinds_and_nobody_else_gets_in(tmp_path):
    expect.set_options(timeout=PATIENCE_S * 1000 / 4)
    async with FakeModelServer() as model, FakeTelegram() as telegram, async_playwright() as playwright:
        bot = {
            "id": "desk",
            "description": HOSTILE,
            "instructions": "Help.",
            "model": model.spec(),
            "toolsets": ["system", "misc"],
            "permissions": {"calculate": "ask"},
            "channels": {"telegram": telegram.settings()},
            "yard": {"http": {"port": 0}, "search": {"embeddings": False}},
        }
        (tmp_path / "bot.yaml").write_text(json.dumps(bot, indent=2))
        async with (
            Server(tmp_path, channels=1) as server,
            await playwright.chromium.launch(
                executable_path=await chromium.find(os.environ),
                args=[f"--host-resolver-rules=MAP {OTHER_NAME} 127.0.0.1"],
            ) as browser,
        ):
            link, address = re.search(r"((http://\S+)/sign-in\S+)", server.log).groups()
            context = await browser.new_context(base_url=address)
            faults = []
            context.on("console", lambda line: line.type == "error" and faults.append(line.text))
            context.on("weberror", lambda error: faults.append(error.error))
            context.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
            overview, chat, other = [await context.new_page() for _ in range(3)]

            await overview.goto(link)
            await expect(overview.locator("#bots")).to_contain_text("connected")
            await chatting(chat, model)
            await approving(chat, other, overview, model)
            await rebinding(chat, other, model)
            await reading_hostile_text(other, telegram)
            assert faults == []
            await coming_from_elsewhere(other, address, model)

            server.signal(signal.SIGTERM)
            await expect(overview.get_by_text("Not connected")).to_be_visible()
            assert await server.exit_code() == 0
            assert "Traceback" not in server.log


async def say(chat, model, text, *answers):
    model.queue(*answers)
    await chat.get_by_label("Message", exact=True).fill(text)
    await chat.keyboard.press("Enter")
    await expect(chat.get_by_label("Message", exact=True)).to_have_value("")


async def chatting(chat, model):
    await chat.goto("/chat")
    log, scroller = chat.get_by_role("log"), chat.locator("#scroller")
    model.queue(REPLY)
    await chat.get_by_label("Message", exact=True).fill(HOSTILE)
    for key in ("Shift+Enter", "2", "Enter", "Enter"):
        await chat.keyboard.press(key)
    await expect(log.locator("strong")).to_have_text("Bold")
    assert [seen.prompt.endswith(f"{HOSTILE}\n2") for seen in model.requests] == [True]

    first = await log.locator("article").first.element_handle()
    choose = Call("system__ask_user", prompt="Line\n\n" * 60 + "Which?", choices=["Red", "Blue"])
    await say(chat, model, "Ask me", choose, "Blue it is.")
    await expect(log.get_by_role("button", name="Blue")).to_be_in_viewport()
    assert await first.evaluate("node => node.isConnected"), "A screen reader would say it again."

    await scroller.evaluate("node => node.scrollTop = 0")
    await log.get_by_role("button", name="Blue").dispatch_event("click")
    await expect(log).to_contain_text("Blue it is.")
    assert await scroller.evaluate("node => node.scrollTop") == 0


async def approving(chat, pending, overview, model):
    await pending.goto("/pending")
    await say(chat, model, "Multiply", Call("misc__calculate", expression="6*7"), "It is 42.")
    await expect(overview.locator("#parked strong")).to_have_text("1")
    approve = pending.get_by_role("button", name="Approve")
    await expect(approve).to_be_visible()
    for key in ("Tab", "Enter", "Tab", "Tab"):  # Past the menu, and the link to the chat.
        await pending.keyboard.press(key)
    await expect(approve).to_be_focused()
    await pending.keyboard.press("Enter")
    await expect(pending.locator("#pending")).to_contain_text("Nothing awaits you")
    await expect(pending.locator("#pending")).to_be_focused()
    await expect(chat.get_by_text("It is 42.").first).to_be_in_viewport()
    await expect(chat.get_by_role("button", name="Approve")).to_have_count(0)
    assert model.requests[-1].results[0].text == "42"


async def rebinding(chat, tools, model):
    await tools.goto("/agents/desk/desk/tools")
    misc = tools.locator("#binding-misc-0")
    await misc.locator("summary").press("Enter")
    await misc.get_by_role("checkbox", name="calculate").press("Space")
    await misc.get_by_role("button", name="Save").press("Enter")
    await expect(misc.locator("summary")).to_contain_text(re.compile(r"\d+ of \d+ tools"))
    before = set(model.requests[-1].tools)
    await say(chat, model, "And now?", "No sums.")
    await expect(chat.get_by_role("log")).to_contain_text("No sums.")
    assert before - set(model.requests[-1].tools) == {"misc__calculate"}


async def reading_hostile_text(page, telegram):
    async def stays_text(path):
        await page.goto(path)
        await expect(page.locator("main")).to_contain_text(HOSTILE[:20])
        await expect(page.locator(".injected, main script, main img, [href^=javascript]")).to_have_count(0)

    stranger = telegram.user(1) | {"first_name": HOSTILE}
    telegram.user = lambda person: stranger
    await telegram.say("Let me in")
    await telegram.wait_for_posts(1)
    for path in ("/", "/chat", "/pending", "/agents"):
        await stays_text(path)
    await page.goto("/conversations")
    await expect(page.locator(".injected")).to_have_count(0)
    links = page.locator("main a[href^='/conversations/']")
    await stays_text(await links.last.get_attribute("href"))
    for path in ("/toolsets", "/schedules", "/sessions", "/memory"):
        assert (await page.goto(path)).ok


async def coming_from_elsewhere(page, address, model):
    """Another port of this host is sent the cookie, so only the guard stops it."""
    form = f"<form method=post action={address}/chat/desk><button name=text value=Hi>Go</button></form>"

    async def trap(request):
        return web.Response(text=form, content_type="text/html")

    asked, site = len(model.requests), LoopbackServer()
    site.app.router.add_get("/", trap)
    async with site:
        await page.goto(site.url)
        async with page.expect_response(f"{address}/chat/desk") as posted:
            await page.get_by_role("button").click()
    assert ((await posted.value).status, len(model.requests)) == (403, asked)
    await expect(page.get_by_text("Requests from other sites are refused.")).to_be_visible()
    assert (await page.goto(address.replace("127.0.0.1", OTHER_NAME))).status == 421
