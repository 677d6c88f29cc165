import re

import pytest

from botyard.common.secrets import remember
from botyard.testing.script import Call

TOOLS = """
from botyard import tool

@tool(permission="read")
def dump(lines: int, last: str = ""):
    "Numbered lines."
    return "".join(f"línea {number}\\n" for number in range(lines)) + last
"""


def whole(lines):
    return "".join(f"línea {number}\n" for number in range(lines))


@pytest.fixture
def desk(serve):
    def start(files="", more=""):
        settings = f"""
            model: {{name: "openai:gpt-4o", context_window: 8000}}
            catalog: {{logs: {{python: logs.py}}}}
            toolsets: [logs, system, {files}]
            {more}
        """
        return serve(settings, {"logs.py": TOOLS, "shared/a.txt": ""})

    return start


async def kept(bot):
    return {file.path: file.content.decode() for file in await bot.read(lambda tx: tx.files.find())}


@pytest.mark.parametrize("files", ["files", "{id: files, workspace: bot}"])
async def test_a_large_result_can_be_read_to_its_end_and_is_kept_only_once(desk, files):
    bot = await desk(files)
    pages = []

    def script(seen):
        if not seen.results:
            return Call("logs__dump", lines=3000)
        page = re.fullmatch(r"(?s)(.*)\n\[[^\n]*offset=(\d+)\.\]", seen.results[0].text)
        pages.append(page[1] if page else seen.results[0].text)
        return Call("files__read_file", path="/results/1.txt", offset=int(page[2])) if page else "ok"

    bot.model.script = script
    assert await bot.say("Read the log.") == ["ok"]
    assert "is in /results/1.txt. To read on, call files__read_file" in bot.model.requests[1].results[0].text
    assert ("".join(pages), len(pages) > 4) == (whole(3000), True)
    assert await kept(bot) == {"/results/1.txt": whole(3000)}


@pytest.mark.parametrize(
    ("files", "more", "advice"),
    [
        ("", "", "You have no tool that can read it"),
        ("{id: files, folder: shared}", "", "You have no tool that can read it"),
        ("files", "allowed_tools: [dump]", "You have no tool that can read it"),
        ("", "discover: [files]", "through call_tool"),
        ("{id: files, aliases: {read_file: cat}}", "", "call cat with"),
    ],
)
async def test_the_model_is_told_whether_it_can_read_on(desk, files, more, advice):
    bot = await desk(files, more)
    bot.model.queue(Call("logs__dump", lines=3000), "ok")
    await bot.say("Read the log.")
    assert advice in bot.results[0].text


async def test_the_results_of_one_reply_share_the_room_and_small_ones_stay_whole(desk):
    bot = await desk("files")
    bot.model.queue([Call("logs__dump", lines=lines) for lines in (400, 5, 400, 400)], "ok")
    await bot.say("Read the logs.")
    assert bot.results[1].text == whole(5)
    assert sum(len(result.text) for result in bot.results) < 6000
    assert list((await kept(bot)).values()) == [whole(400)] * 3


async def test_a_kept_result_holds_no_secret(desk):
    remember("hunter2-in-a-log")
    bot = await desk("files")
    bot.model.queue(Call("logs__dump", lines=3000, last="hunter2-in-a-log"), "ok")
    await bot.say("Read the log.")
    assert list((await kept(bot)).values()) == [f"{whole(3000)}[secret]"]


async def test_the_oldest_kept_results_make_way(desk, monkeypatch):
    monkeypatch.setattr("botyard.runtime.keeping.MOST_KEPT", 2)
    bot = await desk("files")
    bot.model.queue(*[Call("logs__dump", lines=3000)] * 3, "ok")
    await bot.say("Read the logs.")
    assert list(await kept(bot)) == ["/results/2.txt", "/results/3.txt"]
