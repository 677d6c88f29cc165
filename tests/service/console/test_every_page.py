"""Every page that a link leads to, in a yard with something of everything, on each database."""

import re
from html import unescape

import pytest

from botyard.store.records import Memory
from botyard.testing.script import Call, Fail
from harness import OWNER, STRANGER
from operating import operating

YARD = """\
toolsets: [{id: system, tools: [ask_user, invoke_agent]}, sums]
permissions: {calculate: ask}
catalog: {sums: {tools: [calculate]}}
agents: {aide: {instructions: Aid., description: Aids., toolsets: []}}
schedules: [{id: up, cron: "0 9 * * *", text: Stand up, to: "mem:team"}]
triggers: [{id: late, cron: "0 3 * * *", text: Late, to: "mem:team"}]
"""
FILTERED = (
    "/conversations?bot=desk&kind=chat&channel=mem",
    "/sessions?status=open",
    "/memory?audience=room&q=tea",
)
SKIPPED = re.compile(r"^/toolsets/(?!sums|misc|new)|/scenario$")
"""The built-in toolsets are many and alike, and not every chat makes a scenario."""


async def fill(bot):
    note = {"bot": "desk", "audience": "room:mem:team", "principal": "mem:mia", "text": "Likes tea."}
    await bot.yard.store.write(lambda tx: tx.memories.add(Memory(**note, created_at=tx.now)))
    bot.model.queue(
        Call("misc__calculate", expression="1"), Fail(400), Call("system__ask_user", prompt="Red?")
    )
    for speaker in ("mia", OWNER, STRANGER):
        await bot.say("Hello", by=speaker)
    await bot.yard.start_session("desk", "Paint")
    await bot.settle()


@pytest.mark.usefixtures("database_url")
async def test_every_link_leads_to_a_page(serve):
    async with operating(serve, YARD) as (bot, page):
        await fill(bot)
        for path, ending in (("/schedules", "/run_now"), ("/schedules/triggers/desk/late", "/fire")):
            await (await page(path)).form(ending).send()
        await bot.settle()

        ahead, texts = {"/", "/chat/desk", *FILTERED}, {"/chat": "It leads to /chat/desk."}
        while ahead:
            path = ahead.pop()
            drawn = await page(path)
            texts[path] = drawn.text
            ids = re.findall(r' id="([^"]+)', drawn.html)
            assert len(ids) == len(set(ids)), f"A live page finds its parts by their ids: {path}"
            links = {unescape(each) for each in re.findall(r'<a [^>]*href="(/[^"#]*)', drawn.html)}
            ahead |= {each for each in links - texts.keys() if not SKIPPED.search(each)}

    assert {"/agents/desk/aide/tools", "/toolsets/sums/edit", "/memory/skills?bot=desk"} <= texts.keys()
    for path, words in zip(FILTERED, ("Chat with Mia", "Red?", "Likes tea."), strict=True):
        assert words in texts[path]
    assert all(words in texts["/pending"] for words in ("wants to run", "Red?", "mem:sam", "Failed input"))
    assert "Session of desk parked Paint" in texts["/conversations"]
