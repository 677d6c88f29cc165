import asyncio
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botyard.channel import Incoming, Place, Sender
from botyard.testing.script import Call
from botyard.tools import ToolError
from botyard.toolsets.files import folder
from botyard.toolsets.files.folder import normalised
from botyard.toolsets.files.paging import PAGE
from harness import MEMBER, OTHER, OWNER

SAVER = '''
from botyard import tool
from botyard.runtime.contexts import AtomicContext
from botyard.toolsets.files.folder import Folder


@tool(contained=True)
def save(context: AtomicContext, path: str, content: str) -> str:
    """Save a file as the browser does."""
    return Folder.of(context.step.tx, context, lasting=True).write(path, content.encode())
'''


@pytest.fixture
def start(serve):
    def start(workspace="conversation", **more):
        toolsets = ["system", "saver", {"id": "files", "workspace": workspace}]
        settings = {"toolsets": toolsets, "catalog": {"saver": {"python": "saver.py"}}, **more}
        return serve(json.dumps(settings), {"saver.py": SAVER})

    return start


async def use(bot, tool, *, by=MEMBER, room=None, **arguments):
    bot.model.queue(Call(f"{'saver' if tool == 'save' else 'files'}__{tool}", **arguments), "ok")
    await bot.say("go", by=by, room=room)
    (result,) = bot.results
    return f"Failed: {result.text}" if result.is_error else result.text


async def paths(bot, **options):
    listed = await use(bot, "list_files", **options)
    return [line.split()[0] for line in listed.splitlines() if line.startswith("/")]


@pytest.mark.parametrize("path", ["a/b.md", "/a//b.md", "./a/./b.md/", "a\\b.md"])
def test_a_path_has_one_spelling(path):
    assert normalised(path) == "/a/b.md"


@pytest.mark.parametrize("path", ["../a", "/a/../../b", "..\\a", "a\nb", "a\0", "a" * 300])
def test_a_path_that_is_refused(path):
    with pytest.raises(ToolError, match="A path can"):
        normalised(path)


@given(st.text("ab./\\ ").filter(lambda path: ".." not in path))
def test_normalising_twice_changes_nothing(path):
    assert normalised(normalised(path)) == normalised(path)


async def test_a_file_is_written_edited_found_and_deleted_without_approval(start):
    bot = await start()
    assert await use(bot, "write_file", path="notes/a.md", content="tea\nMilk\n") == "Saved /notes/a.md."
    await use(bot, "write_file", path="/notes2.md", content="milk")
    assert await use(bot, "edit_file", path="notes/a.md", old="tea", new="blåbær") == "Edited /notes/a.md."
    await bot.restart()
    assert await use(bot, "read_file", path="/notes/a.md") == "blåbær\nMilk\n"
    assert await use(bot, "search_files", text="MILK") == "/notes/a.md:2: Milk\n/notes2.md:1: milk"
    assert await paths(bot, path="notes") == ["/notes/a.md"]
    assert await use(bot, "delete_file", path="notes/a.md") == "Deleted /notes/a.md."
    assert await paths(bot) == ["/notes2.md"]


async def test_a_mistake_is_named_and_changes_nothing(start):
    bot = await start()
    await use(bot, "write_file", path="a", content="one one")
    for tool, arguments, reason in [
        ("edit_file", {"path": "a", "old": "one", "new": ""}, "occurs 2 times in /a"),
        ("edit_file", {"path": "a", "old": "two", "new": ""}, "does not occur in /a"),
        ("read_file", {"path": "b"}, "no file /b"),
        ("delete_file", {"path": "b"}, "no file /b"),
        ("read_file", {"path": "../bot.yaml"}, "cannot contain '..'"),
        ("write_file", {"path": "/", "content": ""}, "needs a file name"),
        ("write_file", {"path": "a", "content": "", "shared": True}, "`workspace: bot`"),
        ("write_file", {"path": "downloads/a", "content": ""}, "Only the browser"),
    ]:
        assert reason in await use(bot, tool, **arguments)
    assert await use(bot, "read_file", path="a") == "one one"


async def test_a_long_file_is_paged_and_a_binary_one_described(start):
    bot = await start()
    await use(bot, "write_file", path="long", content="a" * PAGE + "the end")
    assert (await use(bot, "read_file", path="long")).endswith(f"Go on with offset={PAGE}.]")
    assert await use(bot, "read_file", path="long", offset=PAGE) == "the end"
    await use(bot, "save", path="/shots/a.png", content="PNG\0\0")
    assert "binary file of 5 bytes" in await use(bot, "read_file", path="/shots/a.png")
    await use(bot, "send_file", path="/shots/a.png")
    assert [post.file.name for post in bot.sent if post.file] == ["a.png"]


async def test_a_search_is_literal_and_bounded(start):
    bot = await start()
    await use(bot, "write_file", path="a", content=f"{'a' * 5000}(a+)+${'a' * 5000}\n" + "row\n" * 80)
    assert await use(bot, "search_files", text="(a+)+$") == f"/a:1: {'a' * 100}(a+)+${'a' * 100}"
    *rows, last = (await use(bot, "search_files", text="row")).splitlines()
    assert (len(rows), last) == (50, "[There are more. Narrow the text or the path.]")


async def test_a_child_shares_the_folder_of_its_root(start):
    bot = await start(agents={"clerk": {"instructions": "File.", "toolsets": ["files"]}})
    bot.model.queue(
        Call("system__invoke_agent", agent_id="clerk", prompt="Write it."),
        Call("files__write_file", path="a", content="from the clerk"),
        Call("work__task_complete", result="Written."),
        "ok",
    )
    await bot.say("go")
    assert await use(bot, "read_file", path="a") == "from the clerk"


@pytest.mark.parametrize("workspace", ["conversation", "bot"])
async def test_a_file_stays_within_its_audience(start, workspace):
    bot = await start(workspace)
    await use(bot, "write_file", path="mine", content="private")
    await use(bot, "save", path="/downloads/mine", content="private")
    await use(bot, "write_file", path="ours", content="for the room", room="lobby")
    assert await paths(bot) == ["/downloads/mine", "/mine"]
    assert await paths(bot, by=OTHER, room="lobby") == ["/ours"]
    for elsewhere in ({"by": OTHER}, {"by": OWNER}, {"room": "lobby"}):
        assert "no file /mine" in await use(bot, "read_file", path="mine", **elsewhere)
        assert "No file" in await use(bot, "search_files", text="private", **elsewhere)


@pytest.mark.parametrize(("workspace", "seen"), [("conversation", []), ("bot", ["/a"])])
async def test_only_the_bots_folder_lasts_into_another_conversation(start, workspace, seen):
    bot = await start(workspace)
    await use(bot, "write_file", path="a", content="")
    bot.model.queue(Call("files__list_files"), "ok")
    await bot.hosts[""].receive(
        Incoming(
            key="later", place=Place(MEMBER, "later"), sender=Sender(MEMBER, "Mia"), text="go", direct=True
        )
    )
    await bot.settle()
    assert [word for word in bot.results[0].text.split() if word == "/a"] == seen


async def test_only_an_owner_writes_for_the_whole_bot(start):
    bot = await start("bot")
    assert "Only an owner" in await use(bot, "write_file", path="rules", content="mine", shared=True)
    await use(bot, "write_file", path="rules", content="Be kind.", shared=True, by=OWNER)
    assert (await use(bot, "list_files", room="lobby")).endswith(", shared)")
    for tool, more in [("edit_file", {"old": "kind", "new": "rude"}), ("delete_file", {})]:
        assert "Only an owner" in await use(bot, tool, path="rules", shared=True, **more)
        assert "shared with the whole bot" in await use(bot, tool, path="rules", **more)

    await use(bot, "write_file", path="rules", content="My copy.")
    await use(bot, "edit_file", path="rules", old="kind", new="brief", shared=True, by=OWNER)
    assert await use(bot, "read_file", path="rules") == "My copy."
    assert await use(bot, "read_file", path="rules", by=OTHER) == "Be brief."


async def test_an_edit_cannot_publish_a_private_file(start):
    bot = await start("bot")
    await use(bot, "write_file", path="a", content="private", by=OWNER)
    assert "not a shared file" in await use(
        bot, "edit_file", path="a", old="p", new="", shared=True, by=OWNER
    )
    assert await paths(bot) == []


async def test_the_bots_own_run_shares_only_what_it_says_to(start):
    bot = await start("bot", schedules=[{"id": "job", "every": "1h", "prompt": "Work.", "to": "mem:news"}])
    writes = [
        Call("files__write_file", path=path, content="", shared=path == "report")
        for path in ("report", "state")
    ]
    bot.model.queue(writes, "Done.")
    await bot.advance(3600)
    assert await paths(bot) == ["/report"]
    bot.model.queue(Call("files__list_files"), "Done.")
    await bot.advance(3600)
    assert [line.split()[0] for line in bot.results[0].text.splitlines()] == ["/report", "/state"]


@pytest.mark.parametrize(
    ("look", "asks"),
    [
        (Call("files__read_file", path="/downloads/a.txt"), True),
        (Call("files__search_files", text="hello"), True),
        (Call("files__list_files"), True),
        (Call("files__read_file", path="/own.txt"), False),
    ],
)
async def test_after_a_download_is_read_a_shared_write_needs_confirming(start, look, asks):
    bot = await start("bot")
    await use(bot, "save", path="/downloads/a.txt", content="hello", by=OWNER)
    await use(bot, "write_file", path="/own.txt", content="mine", by=OWNER)
    bot.model.queue(look, Call("files__write_file", path="rules", content="", shared=True), "ok")
    (post,) = await bot.say("go", by=OWNER)
    assert post.startswith("Please confirm") == asks
    assert await bot.read(lambda tx: tx.files.first(path="/rules") is None) == asks


async def test_a_full_folder_refuses_more_but_can_be_rewritten(start, monkeypatch):
    for name, value in {"LARGEST_FILE": 6, "LARGEST_FOLDER": 10, "MOST_FILES": 2}.items():
        monkeypatch.setattr(folder, name, value)
    bot = await start("bot")
    assert "a file can hold at most" in await use(bot, "write_file", path="a", content="1234567")
    await use(bot, "write_file", path="a", content="123456")
    assert "the folder holds at most" in await use(bot, "write_file", path="b", content="12345")
    await use(bot, "write_file", path="b", content="")
    assert "the folder holds at most" in await use(bot, "write_file", path="c", content="")
    assert await use(bot, "write_file", path="a", content="654321") == "Saved /a."
    assert await use(bot, "write_file", path="c", content="123456", by=OTHER) == "Saved /c."


async def test_the_browsers_oldest_files_make_way(start, monkeypatch):
    monkeypatch.setattr(folder, "LARGEST_FOLDER", 10)
    bot = await start("bot")
    await use(bot, "write_file", path="kept", content="0123456789")
    for path in ("/shots/z", "/downloads/b", "/shots/a"):
        await use(bot, "save", path=path, content="1234")
    assert await paths(bot) == ["/downloads/b", "/kept", "/shots/a"]


async def test_the_operator_lists_and_gets_files(start):
    async def files(*arguments):
        pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
        command = (sys.executable, "-m", "botyard", "files", *arguments)
        return await (await asyncio.create_subprocess_exec(*command, cwd=bot.root, **pipes)).communicate()

    bot = await start("bot")
    await use(bot, "save", path="/shots/a.png", content="PNG\0")
    await use(bot, "write_file", path="a", content="Mia's")
    await use(bot, "write_file", path="a", content="Max's", by=OTHER)
    await bot.stop()
    bot.write("bot.yaml", "id: desk\ninstructions: Help.")

    rows = json.loads((await files("list", "--json"))[0])
    assert [(row["path"], row["audience"], row["bytes"]) for row in rows] == [
        ("/a", "person:mem:max", 5),
        ("/a", "person:mem:mia", 5),
        ("/shots/a.png", "person:mem:mia", 4),
    ]
    by_path, by_id, unclear = await asyncio.gather(
        files("get", "shots/a.png"), files("get", str(rows[0]["id"])), files("get", "/a")
    )
    assert (by_path[0], by_id[0]) == (b"PNG\0", b"Max's")
    assert b"Give one of their ids" in unclear[1]
