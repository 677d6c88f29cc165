"""How a workspace's folder is filled, and when it goes."""

import asyncio
import os

import pytest

from botyard.common.errors import BotyardError
from botyard.runtime.remembering.forgetting import forget
from botyard.runtime.workspaces import add_workspace, folder_of
from botyard.runtime.workspaces.removing import delete_workspace
from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.toolsets.workspace.trial import try_workspaces
from repositories import Repository
from sandboxing import needs_bubblewrap
from working import folder, texts, use, work

DAY = 24 * 3600


def names(under):
    return sorted(str(path.relative_to(under)) for path in under.rglob("*") if not path.is_dir())


async def added(bot, audience="person:local", principal="local", lasting=False):
    spec = bot.yard.setup().default
    return await bot.yard.store.write(lambda tx: add_workspace(tx, spec, None, audience, principal, lasting))


async def filled(bot, workspace):
    return await folder_of(bot.yard.facilities, bot.yard.setup(), workspace)


async def test_a_copy_of_the_yard_leaves_out_the_yards_own_files(serve):
    bot = await serve(
        """
        workspaces:
          providers: {default: {folder: work}}
          templates: {default: {folder: ., files: {run: '#!/bin/sh'}}}
        """,
        {".env": "A=b", "notes/a.md": "tea"},
    )
    os.mkfifo(bot.root / "pipe")
    (bot.root / "link").symlink_to(".env")
    made = await filled(bot, await added(bot))
    assert made.is_relative_to(bot.root / "work")
    assert names(made) == ["link", "notes/a.md", "run"]
    assert not (made / "link").exists()
    assert os.access(made / "run", os.X_OK)


@needs_bubblewrap
async def test_a_clone(serve, tmp_path_factory):
    source = Repository(tmp_path_factory.mktemp("source") / "app")
    source.commit({"a.txt": "one"})
    source.git("tag", "v1")
    source.commit({"a.txt": "two"})
    template = f"{{git: '{source.url}', branch: v1, files: {{b.txt: new}}}}"
    bot = await serve(f"workspaces: {{templates: {{app: {template}}}}}")
    results = await texts(bot, use("read", path="a.txt"), use("git", args="status -sb"), template="app")
    assert results == ["one", "## work\n?? b.txt"]


async def test_a_filling_that_fails_leaves_no_folder_and_is_tried_again(serve):
    bot = await serve("workspaces: {templates: {default: {folder: starter}}}")
    workspace = await added(bot)
    with pytest.raises(BotyardError, match="folder starter does not exist"):
        await filled(bot, workspace)
    bot.write("starter/a.md", "tea")
    (made,) = set(await asyncio.gather(*(filled(bot, workspace) for _ in range(3))))
    assert names(made.parent) == ["lock", "work/a.md"]
    assert not list(made.parent.glob("draft*"))

    (made / "a.md").write_text("changed")
    await bot.restart()
    assert (await filled(bot, workspace) / "a.md").read_text() == "changed"


async def test_a_session_that_has_no_workspace_is_given_one(serve):
    bot = await serve("toolsets: [workspace_ext]")
    bot.model.queue(
        Call("sleep", seconds=60), use("write", path="a", content="x"), Call("task_complete", result=".")
    )
    bot.session = await bot.yard.start_session("desk", "Work.")
    await bot.settle()

    def as_released(tx):
        tx.workspaces.delete()
        tx.conversations.update(bot.session, workspace_id=None)

    await bot.yard.store.write(as_released)
    await bot.advance(60)
    assert names(await folder(bot)) == ["a"]
    assert await bot.read(lambda tx: tx.workspaces.count(principal="local")) == 1


async def test_old_workspaces_go_unless_they_last_or_are_in_use(serve):
    bot = await serve("toolsets: [workspace_ext]\nworkspaces: {providers: {default: {keep_for: 2d}}}")
    await work(bot, use("ls"))
    old, lasting = await folder(bot), await filled(bot, await added(bot, lasting=True))
    await work(bot, Call("sleep", seconds=5 * DAY))
    parked, workspace_id = await folder(bot), bot.session.workspace_id
    with pytest.raises(BotyardError, match=f"in use by the session {bot.session.id}"):
        await delete_workspace(
            bot.yard.facilities, await bot.read(lambda tx: tx.workspaces.get(workspace_id))
        )

    for _ in range(2):  # The second time, the parked session has only just ended.
        await bot.advance(3 * DAY)
        await filled(bot, await added(bot))
        assert (old.parent.exists(), lasting.exists(), parked.exists()) == (False, True, True)


async def test_an_old_workspace_goes_although_no_other_is_used(serve):
    bot = await serve("workspaces: {providers: {default: {keep_for: 2d}}}")
    old = await filled(bot, await added(bot))
    await bot.advance(DAY)
    assert old.exists()
    await bot.advance(2 * DAY)
    await until(lambda: not old.parent.exists())


async def test_a_finished_session_that_set_a_wake_finds_its_files_when_it_wakes(serve):
    bot = await serve("toolsets: [bot]\nworkspaces: {providers: {default: {keep_for: 2d}}}")
    wake = Call("schedule", action="wake", prompt="Look again", after="5d")
    await work(bot, use("write", path="notes", content="Kept"), wake)
    workspace = await bot.read(lambda tx: tx.workspaces.get(bot.session.workspace_id))
    await bot.advance(3 * DAY)
    await filled(bot, await added(bot))
    with pytest.raises(BotyardError, match=f"in use by the session {bot.session.id}"):
        await delete_workspace(bot.yard.facilities, workspace)

    bot.model.queue(use("read", path="notes"), "Still there.")
    await bot.advance(2 * DAY)
    assert bot.results[0].text == "Kept"
    await delete_workspace(bot.yard.facilities, workspace)


async def test_none_goes_unless_the_file_says_so(serve):
    bot = await serve("workspaces: {providers: {default: {description: Ours}}}")
    old = await filled(bot, await added(bot))
    await bot.advance(400 * DAY)
    await filled(bot, await added(bot))
    assert old.exists()


async def test_forgetting_a_person_removes_their_folders(serve):
    bot = await serve()
    whose = [("person:mem:mia", "bot:desk"), ("room:mem:hall", "mem:mia"), ("room:mem:hall", "mem:max")]
    folders = [await filled(bot, await added(bot, *each)) for each in whose]
    (folders[0] / "locked/in").mkdir(parents=True)
    (folders[0] / "locked").chmod(0)
    (folders[0] / "link").symlink_to(folders[2])
    await forget(bot.yard.facilities, "mem:mia")
    assert [each.parent.exists() for each in folders] == [False, False, True]
    assert await bot.read(lambda tx: tx.workspaces.count()) == 1


@needs_bubblewrap
async def test_doctor_tries_each_provider(serve):
    bot = await serve("workspaces: {providers: {bare: {sandbox: none}, odd: {programs: no-such-program}}}")
    found = [each async for _, each in try_workspaces(bot.yard.facilities, bot.yard.setup().default)]
    assert [each.about for each in found[:2]] == [
        "commands run in a sandbox",
        "commands run, with no sandbox",
    ]
    assert found[2].fatal
    assert "no program 'no-such-program'" in found[2].fix


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("templates: {a: {provider: defualt}}", "Did you mean 'default'"),
        ("templates: {a: {files: {../x: y}}}", "is not a file's path inside"),
        ("templates: {a: {files: {.git/config: y}}}", "git's own"),
        ("templates: {a: {files: {x: y, x/z: y}}}", "both a file and a directory"),
        ("templates: {a: {git: 'ext::sh'}}", "is not a transport"),
        ("templates: {a: {git: app.git, folder: app}}", "Remove one of them"),
        ("providers: {a: {sandbox: none, hosts: example.invalid}}", "cannot be enforced"),
        ("providers: {a: {limits: {time: 2h}}}", "at most 1h"),
    ],
)
async def test_mistakes_in_the_file(serve, written, said):
    with pytest.raises(BotyardError, match=said):
        await serve(f"workspaces: {{{written}}}")
