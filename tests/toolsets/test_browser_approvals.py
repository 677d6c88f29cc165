from botyard.testing.script import Call
from browsing import FILES, browse, settled, step
from harness import OWNER
from login_site import LoginSite, needs_chromium


@needs_chromium
async def test_an_approved_click_is_not_spent_on_another_page(serve):
    async with LoginSite() as site:
        site.pages["/news"] = "<form action=/subscribed><button id=go>Subscribe</button></form>"
        site.pages["/close"] = "<form action=/deleted><button id=go>Delete account</button></form>"
        bot = await serve("toolsets: [{id: bot, hosts: [127.0.0.1]}]", FILES)
        await browse(bot, f"{site.url}/news")
        bot.model.queue(Call("bot__browser", steps=[step("click", "#go")]))
        await settled(bot, after=bot.send("Subscribe."))
        await browse(bot, f"{site.url}/close")
        await settled(bot, after=bot.press("Approve", by=OWNER))

    first, second = (message.text for message in bot.sent if message.buttons)
    assert (f"from `{site.url}/news`" in first, f"from `{site.url}/close`" in second) == (True, True)
    assert "/deleted" not in site.requests
