import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from botyard.runtime.folders import snapshots
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.edits import History
from botyard.testing.script import Call
from botyard.testing.server import until
from harness import MEMBER, OTHER, OWNER

PROGRAM = '''
import asyncio

from botyard import tool
from botyard.runtime.contexts import CallContext
from botyard.runtime.folders.edits import undoable


@tool
async def run(context: CallContext, script: str, hang: bool = False):
    """Stands in for a sandboxed program."""
    folder = context.facilities.root / "notes"
    async with undoable(context, folder):
        await (await asyncio.create_subprocess_shell(script, cwd=folder)).wait()
        if hang:
            await asyncio.Event().wait()
'''

FILES = {"id": "files", "folder": "notes", "access": "edit_with_undo"}
DAY = 86_400


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes/old").mkdir(parents=True)
    for name in ("a", "b", "old/c"):
        (tmp_path / "notes" / name).write_text(name)
    return tmp_path / "notes"


@pytest.fixture
async def bot(serve, notes):
    settings = {
        "toolsets": ["system", "program", FILES],
        "catalog": {"program": {"python": "tools/program.py"}},
        "agents": {"scribe": {"instructions": "Write.", "toolsets": [FILES]}},
        "posture": "trusted",
    }
    return await serve(json.dumps(settings), {"tools/program.py": PROGRAM})


def write(path, content="new"):
    return Call("files__write_file", path=path, content=content)


def run(script, **more):
    return Call("program__run", script=script, **more)


async def turn(bot, *calls, **options):
    bot.model.queue(*calls, "ok")
    await bot.say("go", **options)


def tree(folder):
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


async def test_each_undo_takes_back_one_turn_even_after_a_restart(bot, notes):
    first = tree(notes)
    await turn(bot, write("a", "1"), write("a", "2"), write("new/deep/d"))
    second = tree(notes)
    await turn(bot, Call("files__delete_file", path="b"), write("a", "3"))
    await turn(bot, write("a", "3"), Call("files__delete_file", path="missing"))
    await bot.restart()

    assert await bot.say("/undo") == ["Undid the changes to:\n```\nnotes/a\nnotes/b\n```"]
    assert tree(notes) == second
    await bot.say("/undo")
    assert tree(notes) == first
    assert await bot.say("/undo") == ["There is nothing to undo."]

    await turn(bot)
    told = [each.text for each in bot.model.requests[-1].history if "used /undo" in each.text]
    assert len(told) == 2 and "notes/new/deep/d" in told[1]


async def test_a_child_s_edits_belong_to_the_turn(bot, notes):
    before = tree(notes)
    await turn(
        bot, write("a"), Call("system__invoke_agent", agent_id="scribe", prompt="b"), write("b"), "done"
    )
    assert (notes / "b").read_text() == "new"
    await bot.say("/undo")
    assert tree(notes) == before


async def test_a_file_that_somebody_has_changed_since_is_left_and_named(bot, notes):
    await turn(bot, write("a"), write("b"), write("made/d"))
    (notes / "a").write_text("mine")
    (notes / "made/d").write_text("mine")
    (said,) = await bot.say("/undo")
    assert "notes/a: it has been changed since\nnotes/made/d: it has been changed since" in said
    assert [(notes / name).read_text() for name in ("a", "b", "made/d")] == ["mine", "b", "mine"]


async def test_only_whose_turn_it_was_or_an_owner_undoes_it_and_only_in_its_chat(bot, notes):
    await turn(bot, write("a", "1"), room="team")
    await turn(bot, write("a", "2"), room="team")
    assert await bot.say("/undo") == ["There is nothing to undo."]
    assert "Only they or an owner" in (await bot.say("/undo", by=OTHER, room="team"))[0]
    for person, content in ((MEMBER, "1"), (OWNER, "a")):
        await bot.say("/undo", by=person, room="team")
        assert (notes / "a").read_text() == content


async def test_whatever_a_program_does_to_the_folder_is_undone(bot, notes, tmp_path):
    (tmp_path / "outside").mkdir()
    (notes / "link").symlink_to("a")
    (notes / "empty").mkdir()
    before = tree(notes)
    await turn(
        bot,
        run("rm -r a old link empty; mkdir -p a/deep; echo x > a/deep/f; ln -s ../outside old; mkfifo pipe"),
        run("chmod 700 b; truncate -s 10G huge; touch \"$(printf 'caf\\351')\""),
    )
    assert (notes / "huge").exists()
    (said,) = await bot.say("/undo")
    assert "Not restored" not in said
    assert tree(notes) == before and tree(tmp_path / "outside") == {}


@pytest.mark.parametrize("limit", ["MOST_ENTRIES", "MOST_BYTES", "LARGEST_FILE", None])
async def test_a_folder_that_cannot_be_protected_is_refused(bot, notes, tmp_path, monkeypatch, limit):
    if limit:
        monkeypatch.setattr(snapshots, limit, 2)
    else:
        os.link(notes / "a", tmp_path / "elsewhere")
    await turn(bot, run("echo x > a"))
    assert "could not be undone" in bot.results[0].text and (notes / "a").read_text() == "a"


async def test_an_unchanged_file_is_not_read_again(bot, monkeypatch):
    monkeypatch.setattr(snapshots, "COARSEST_TIMESTAMP_S", 0)
    await turn(bot, run("true"))
    reads, read = [], Disk.read
    monkeypatch.setattr(Disk, "read", lambda disk, path, most: reads.append(path) or read(disk, path, most))
    await turn(bot, run("echo changed > a"))
    assert reads == ["/a"]


@pytest.mark.parametrize("changed_meanwhile", [False, True])
async def test_a_crash_in_a_call_loses_no_original(bot, notes, monkeypatch, changed_meanwhile):
    async def dead(*_):
        pass

    before = tree(notes)
    bot.model.queue(run("echo x > a; rm b; touch made", hang=True), "ok")
    await bot.send("go")
    await until((notes / "made").exists)
    with monkeypatch.context() as patch:
        patch.setattr(History, "close_edit", dead)
        await bot.restart()
    await bot.settle()
    if changed_meanwhile:
        await bot.yard.store.write(lambda tx: tx.edits.update_all({"after": None}, running_at=0))

    (said,) = await bot.say("/undo")
    if changed_meanwhile:
        assert "notes/a: it has been changed since" in said
        assert [(notes / name).read_text() for name in ("a", "b", "made")] == ["x\n", "b", ""]
    else:
        assert tree(notes) == before


async def test_two_chats_calls_are_not_mixed_up(bot, notes):
    bot.model.queue(run("echo x > a", hang=True), write("b"), "ok")
    await bot.send("go")
    await until(lambda: (notes / "a").read_text() == "x\n")
    await bot.send("go", by=OTHER)
    await bot.requests(2)
    await bot.say("/stop")
    await bot.say("/undo")
    assert [(notes / name).read_text() for name in "ab"] == ["a", "new"]


async def test_undo_waits_for_a_folder_that_is_gone(bot, notes, tmp_path):
    await turn(bot, write("a"))
    shutil.move(notes, tmp_path / "away")
    assert "notes is gone" in (await bot.say("/undo"))[0]
    shutil.move(tmp_path / "away", notes)
    await bot.say("/undo")
    assert (notes / "a").read_text() == "a"


async def test_edits_and_their_copies_expire(bot, notes, tmp_path):
    await turn(bot, write("a"))
    await turn(bot, write("b"))
    await bot.advance(6.9 * DAY)
    await bot.say("/undo")
    assert (notes / "b").read_text() == "b"
    await bot.advance(3 * DAY)
    assert await bot.say("/undo") == ["There is nothing to undo."]
    with closing(sqlite3.connect(tmp_path / ".botyard/undo.db")) as copies:
        await until(lambda: copies.execute("SELECT count(*) FROM contents").fetchall() == [(0,)])
