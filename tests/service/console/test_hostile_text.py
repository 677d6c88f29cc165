"""Markup in whatever people, models and files write stays text."""

import json

from botyard.store.records import Memory, Skill
from botyard.testing.script import Call
from operating import operating

HOSTILE = "\"'></textarea></title><img class=injected src=x>"


async def test_it_stays_text_on_the_pages_that_manage_the_yard(serve):
    quoted = json.dumps(HOSTILE)
    yaml = f"""\
        catalog: {{sums: {{description: {quoted}, tools: [calculate]}}}}
        knowledge: {{faq: {{folder: faq, description: {quoted}}}}}
        schedules: [{{id: up, cron: "0 9 * * *", text: {quoted}, to: "mem:team"}}]
        triggers: [{{id: late, description: {quoted}, cron: "0 3 * * *", text: {quoted}, to: "mem:team"}}]
    """
    async with operating(serve, yaml, {"faq/.keep": ""}) as (bot, page):
        own = {"bot": "desk", "audience": f"room:{HOSTILE}", "principal": HOSTILE}

        def add(tx):
            tx.memories.add(Memory(**own, text=HOSTILE, created_at=tx.now))
            tx.skills.add(Skill(**own, name=HOSTILE, description=HOSTILE, body=HOSTILE))
            return tx.triggers.first(is_schedule=True)

        schedule = await bot.yard.store.write(add)
        bot.model.queue(Call("system__ask_user", prompt=HOSTILE, choices=[HOSTILE, "No"]))
        session = await bot.yard.start_session("desk", HOSTILE)
        await bot.settle()
        for path in (
            *("/toolsets", "/toolsets/sums", "/toolsets/sums/edit"),
            *("/schedules", f"/schedules/{schedule.id}"),
            *("/schedules/triggers", "/schedules/triggers/desk/late"),
            *("/sessions", f"/conversations/{session.id}"),
            *("/memory", f"/memory?q={HOSTILE}", "/memory/knowledge", "/memory/skills"),
        ):
            html = (await page(path)).html
            assert ("&lt;img class=injected" in html, "<img class" in html) == (True, False), path
