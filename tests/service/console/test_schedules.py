from botyard.testing.script import Call
from operating import operating, written
from visiting import sign_in


async def only_schedule(bot):
    return await bot.read(lambda tx: tx.triggers.first(is_schedule=True))


async def test_a_files_schedule_is_run_paused_resumed_and_deleted(serve):
    yaml = '# Mornings\nschedules:\n  - {id: up, cron: "0 9 * * *", text: <i>Stand up</i>, to: "mem:team"}\n'
    async with operating(serve, yaml) as (bot, page):
        url = f"/schedules/{(await only_schedule(bot)).id}"
        assert (await page(url)).text.count("09:00 UTC") == 5
        await (await page("/schedules")).form("/run_now").send()
        await bot.settle()
        assert bot.texts("team") == ["<i>Stand up</i>"]
        assert "posted just now Timeline <i>Stand up</i>" in (await page(url)).text

        pause = (await page(url)).form("/pause")
        await pause.send()
        assert await bot.advance(86_400) == []
        await sign_in(pause.client, bot.yard)
        await (await page(url)).form("/resume").send()
        assert (await only_schedule(bot)).state == "active"
        await (await page(url)).form("/delete").send()
        assert written(bot) == "# Mornings\nschedules: []\n"
        assert "There are no schedules" in (await page("/schedules")).text


async def test_one_made_in_a_chat_is_listed_and_deleted(serve):
    async with operating(serve, "posture: trusted\n") as (bot, page):
        bot.model.queue(Call("bot__schedule", action="create", every="2h", text="Stretch"), "Set.")
        await bot.say("Remind me")
        assert "Stretch desk · made by mem:mia" in (await page("/schedules")).text
        await (await page(f"/schedules/{(await only_schedule(bot)).id}")).form("/delete").send()
        assert await bot.advance(7_200) == []
        await page("/schedules/nothing", 404)


async def test_a_trigger_shows_its_url_and_is_fired_with_a_payload(serve):
    yaml = """\
        triggers:
          - id: alert
            webhook: {auth: bearer, secret: hook-secret-0123456789}
            text: "Down: {{ payload.what }}"
            to: "mem:team"
          - {id: nightly, cron: "0 3 * * *", enabled: false, text: Hello}
    """
    async with operating(serve, yaml) as (bot, page):
        listed = await page("/schedules/triggers")
        assert ("/hooks/desk/alert" in listed.text, "hook-secret" in listed.html) == (True, False)
        form = (await page("/schedules/triggers/desk/alert")).form("/fire")
        assert "must be JSON" in await form.send(400, payload="{what")
        await form.send(payload='{"what": "mail"}')
        await bot.settle()
        assert bot.texts("team") == ["Down: mail"]
        assert "Timeline Down: mail" in (await page("/schedules/triggers/desk/alert")).text
        assert "has not fired" in (await page("/schedules/triggers/desk/nightly")).text
        await page("/schedules/triggers/desk/other", 404)
