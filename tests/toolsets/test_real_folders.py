import json
import os

import pytest

from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.granted import OffLimits
from botyard.testing.script import Call
from botyard.toolsets.files import real
from harness import MEMBER, OWNER, STRANGER, WHOAMI


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.md").write_text("one\n")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/plans").write_text("private")
    return tmp_path / "notes"


@pytest.fixture
def start(serve, notes):
    def start(access="edit_with_undo", folder="notes", files=None, **more):
        toolsets = [{"id": "files", "folder": folder, "access": access}]
        return serve(json.dumps({"toolsets": toolsets, "posture": "trusted", **more}), files)

    return start


def read(path):
    return Call("files__read_file", path=path)


def write(path, content="new"):
    return Call("files__write_file", path=path, content=content)


def edit(path, old, new):
    return Call("files__edit_file", path=path, old=old, new=new)


def delete(path):
    return Call("files__delete_file", path=path)


async def use(bot, *calls, by=MEMBER):
    bot.model.queue(list(calls), "ok")
    await bot.say("go", by=by)
    return [f"Failed: {each.text}" if each.is_error else each.text for each in bot.results]


async def test_the_tools_work_on_the_real_folder(start, notes):
    (notes / ".git").mkdir()
    (notes / ".git/HEAD").write_text("two")
    *changes, listed, found, text = await use(
        await start(),
        write("deep/b.md", "one"),
        edit("/deep/b.md", "one", "two"),
        delete("a.md"),
        Call("files__list_files"),
        Call("files__search_files", text="TWO"),
        read("deep/b.md"),
    )
    assert changes == ["Saved /deep/b.md.", "Edited /deep/b.md.", "Deleted /a.md."]
    assert listed.startswith("/deep/b.md (3 bytes") and "\n" not in listed
    assert (found, text) == ("/deep/b.md:1: two", "two")
    assert {path.name for path in notes.iterdir()} == {".git", "deep"}


async def test_a_folder_is_read_only_unless_the_file_says_otherwise(serve, notes):
    bot = await serve("{toolsets: [{id: files, folder: notes}], posture: trusted}")
    text, refused = await use(bot, read("a.md"), write("a.md"))
    assert text == (notes / "a.md").read_text() == "one\n" and refused.startswith("Failed")
    withheld = bot.yard.setup().toolbox(bot.yard.scope()).withheld
    assert all("read_only" in withheld[f"files__{verb}_file"] for verb in ("write", "edit", "delete"))


async def test_the_posture_applies_to_a_real_folder(start, notes):
    bot = await start(posture="guarded")
    bot.model.queue(write("a.md"))
    await bot.say("go", by=OWNER)
    assert [button.label for button in bot.sent[-1].buttons] == ["Approve", "Always", "Deny"]
    assert (notes / "a.md").read_text() == "one\n"


async def test_ask_before_edit_asks_about_the_file_as_it_is_and_can_be_undone(start, notes):
    bot = await start("ask_before_edit", permissions={"write": "allow"})
    bot.model.queue(edit("a.md", "one", "two"), "ok")
    (asked,) = await bot.say("go", by=OWNER)
    assert "notes/a.md, 4 bytes" in asked and '"new": "two"' in asked
    assert [button.label for button in bot.sent[-1].buttons] == ["Approve", "Deny"]

    (notes / "a.md").write_text("one more\n")
    assert "9 bytes" in (await bot.press("Approve", by=OWNER))[-1]
    assert (notes / "a.md").read_text() == "one more\n"
    await bot.press("Approve", by=OWNER)
    assert (notes / "a.md").read_text() == "two more\n"
    await bot.say("/undo", by=OWNER)
    assert (notes / "a.md").read_text() == "one more\n"


async def test_no_path_or_link_leads_out(start, notes, tmp_path):
    plans = tmp_path / "outside/plans"
    (notes / "file").symlink_to(plans)
    (notes / "dir").symlink_to("../outside")
    (notes / "dangling").symlink_to("../outside/new")
    (notes / "loop").symlink_to("loop")
    os.mkfifo(notes / "pipe")
    bot = await start()

    paths = ["../outside/plans", "file", "dir/plans", "dir/new", "dangling", "pipe", "/"]
    calls = [read(str(plans)), read("loop"), delete("dir/plans"), *map(read, paths), *map(write, paths)]
    assert all(result.startswith("Failed") for result in await use(bot, *calls))
    (found,) = await use(bot, Call("files__search_files", text="private"))
    assert found == "No file under / contains that."

    os.link(plans, notes / "hard")
    assert await use(bot, write("hard"), delete("file")) == ["Saved /hard.", "Deleted /file."]
    assert list(plans.parent.iterdir()) == [plans] and plans.read_text() == "private"


async def test_a_link_within_the_folder_is_followed_and_kept(start, notes):
    (notes / "latest").symlink_to("a.md")
    await use(await start(), edit("latest", "one", "two"))
    assert (notes / "latest").is_symlink() and (notes / "a.md").read_text() == "two\n"


def test_a_link_that_is_swapped_in_after_the_check_leads_nowhere(notes, tmp_path):
    disk = Disk(notes, OffLimits(frozenset(), frozenset()))
    through, direct = disk.followed("/sub/plans"), disk.followed("/plans")
    (notes / "sub").symlink_to(tmp_path / "outside")
    (notes / "plans").symlink_to(tmp_path / "outside/plans")
    for attempt in (
        lambda: disk.read(through, 100),
        lambda: disk.read(direct, 100),
        lambda: disk.write(through, b"new"),
        lambda: disk.remove(through),
    ):
        with pytest.raises(OSError):
            attempt()
    disk.write(direct, b"new")
    assert (tmp_path / "outside/plans").read_text() == "private"


@pytest.mark.parametrize(("database", "code"), [(".botyard/botyard.db", "tools/own.py"), ("y.db", "own.py")])
async def test_the_yard_itself_stays_out_of_reach(start, tmp_path, database, code):
    (tmp_path / "notes/env").symlink_to("../.env")
    bot = await start(
        folder=".",
        files={".env": "A=b", code: WHOAMI},
        catalog={"own": {"python": code}},
        yard={"database": f"sqlite:///{database}", "drain": "0s"},
    )
    hidden = [".env", ".ENV", "notes/env", database, f"{database}-wal"]
    fixed = [
        "bot.yaml",
        "bot.yml",
        "bots/new.yaml",
        "harnesses/new/bots/new.yaml",
        code,
        code.replace("own", "ssl"),
        ".git/hooks/pre-commit",
    ]
    calls = [*map(read, hidden), *map(write, hidden + fixed), *map(delete, ["bot.yaml", ".env", code])]
    for result in await use(bot, *calls):
        assert result.startswith("Failed") and "the yard" in result

    saved, listed = await use(bot, write("README.md"), Call("files__list_files"))
    assert saved == "Saved /README.md."
    names = {line.split()[0] for line in listed.splitlines()}
    assert names == {"/README.md", "/bot.yaml", f"/{code}", "/notes/a.md", "/outside/plans"}


async def test_a_policy_and_a_server_s_script_cannot_be_changed(start):
    bot = await start(
        folder=".",
        files={"rules.rego": "package botyard\nallow := true", "server.js": ""},
        catalog={"server": {"mcp": {"command": "node", "args": ["server.js", "notes"]}}},
        policies={"pay": {"rego": "rules.rego"}},
    )
    policy, script, note = await use(bot, write("rules.rego"), write("server.js"), write("notes/a.md"))
    assert "the yard itself" in policy and "the yard itself" in script and note == "Saved /notes/a.md."


async def test_a_file_keeps_the_way_that_it_was_saved(start, notes):
    file = notes / "a.md"
    file.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9")
    file.chmod(0o750)
    (notes / "locked").touch(0o444)
    text, _, locked = await use(
        await start(), read("a.md"), edit("a.md", "one\ntwo", "1\n2\n3"), write("locked")
    )
    assert text.startswith("one") and "read-only" in locked
    assert file.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n3\r\ncaf\xe9"
    assert file.stat().st_mode & 0o777 == 0o750


async def test_big_and_binary_files_and_big_trees_are_bounded(start, notes, monkeypatch):
    (notes / "huge").touch()
    os.truncate(notes / "huge", 10**10)
    (notes / "image").write_bytes(b"one\0")
    bot = await start()
    huge, kept, image, edited, found = await use(
        bot,
        read("huge"),
        delete("huge"),
        read("image"),
        edit("image", "one", "two"),
        Call("files__search_files", text="one"),
    )
    assert "the limit is 20,000,000" in huge and "could not be undone" in kept
    assert "binary" in image and "binary" in edited and found == "/a.md:1: one"

    monkeypatch.setattr(real, "MOST_LISTED", 2)
    for result in await use(bot, Call("files__list_files"), Call("files__search_files", text="nothing")):
        assert "Narrow the path" in result


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("~/notes", "one\n"), ("nowhere", "nowhere does not exist"), (".botyard", "the yard's own data")],
)
async def test_where_a_folder_is(start, folder, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (result,) = await use(await start(folder=folder), read("a.md"))
    assert expected in result


@pytest.mark.parametrize("granted", [False, True])
async def test_a_guest_sees_a_real_folder_only_if_the_file_says_so(start, granted):
    permissions = {"read_file": "allow"} if granted else {}
    bot = await start(channels={"mem": {"allow": ["*"]}}, guests={"permissions": permissions})
    assert (await use(bot, read("a.md"), by=STRANGER) == ["one\n"]) is granted
