"""What follows a conversation from node to node, and what a node says when it lacks a shared volume."""

import asyncio
import time

import pytest

from botyard import BotyardError
from botyard.common.words import LOCAL
from botyard.resources import Target
from botyard.runtime.cluster import recovery
from botyard.runtime.folders.edits import History
from botyard.store.records import Edit
from botyard.testing.script import Call, Hang
from botyard.testing.server import until
from botyard.toolsets.browser.vault import Vault
from botyard.toolsets.knowledge.library import Library
from browsing import BOT as BROWSING
from browsing import step
from login_site import CHROMIUM_ENV, SIGN_IN, LoginSite, needs_chromium

KEY = "BOTYARD_KEY=the same on every node\n"


async def call(node, tool, **arguments):
    """Have the node's model make a call, and return its result."""
    node.model.queue(Call(tool, **arguments), "Done.")
    async with asyncio.timeout(100):
        await node.yard.terminal().ask("Go.")
    return node.model.requests[-1].results[0].text


async def move(source, target):
    await source.serving.aclose()
    await target.serve()


async def test_files_and_waits_follow_without_a_shared_folder(cluster):
    settings = "toolsets: [files, workspace_ext]\npermissions: {files__write_file: ask}"
    first, second = await cluster.start(settings), await cluster.open(settings)
    first.model.queue(Call("workspace_ext__sleep", seconds=60))
    session = await first.yard.start_session("desk", "Nap.")
    await until(lambda: cluster.sql("SELECT FROM waits"))
    first.model.queue(Call("files__write_file", path="/note.md", content="Buy tea."))
    await first.yard.terminal().ask("Note it.")

    await move(first, second)
    [(approval,)] = cluster.sql("SELECT id FROM waits WHERE kind = 'approval'")
    await second.yard.terminal().ask(f"/approve {approval}")
    second.model.queue(Call("task_complete", result="Rested."))
    cluster.clock.advance(60)
    await second.yard.tick()
    await until(
        lambda: cluster.sql("SELECT FROM conversations WHERE id = %s AND status <> 'open'", session.id)
    )
    assert second.model.requests[-1].results[0].is_error is False

    await move(second, first)
    assert "Buy tea." in await call(first, "files__read_file", path="/note.md")


@needs_chromium
async def test_a_login_follows_and_a_page_is_never_used_out_of_date(cluster):
    files = {".env": KEY + CHROMIUM_ENV}
    first, second = await cluster.start(BROWSING, files=files), await cluster.open(BROWSING, files=files)
    async with LoginSite() as site:
        site.pages["/form"] = "<title>Form</title><input id=note>"
        await call(first, "bot__browser", url=f"{site.url}/login", steps=SIGN_IN)

        await move(first, second)
        assert "Signed in as ada" in await call(second, "bot__browser")
        await call(second, "bot__browser", url=f"{site.url}/form")

        await move(second, first)  # Whose page still shows the account.
        assert "Page: Form" in await call(first, "bot__browser", steps=[step("type", "#note", text="Draft")])

        await second.serve()
        asked = len(second.model.requests)
        for _ in range(3):
            assert "Draft" in await call(first, "bot__browser")
        assert len(second.model.requests) == asked


async def test_a_job_that_is_kept_for_a_full_node_soon_goes_to_another(cluster, monkeypatch):
    keeper = await cluster.start(yard="drain: 0s, turns_at_once: 1")
    await keeper.say("one")
    await keeper.posts()
    [(chat,)] = cluster.sql("SELECT id FROM conversations")
    await keeper.yard.store.write(lambda tx: tx.jobs.keep_here(chat))
    await cluster.is_idle()
    keeper.model.queue(Hang())
    await keeper.say("Be busy.", room="two")
    await keeper.asked(2)

    monkeypatch.setattr(recovery, "HEAD_START_S", 60)
    other = await cluster.start()
    await other.say("two")
    await asyncio.sleep(0.3)
    assert not other.model.requests
    monkeypatch.setattr(recovery, "HEAD_START_S", 0)
    await other.asked()


async def test_a_node_makes_no_second_key(cluster):
    first, second = await cluster.open(), await cluster.open()
    await Vault(first.yard.facilities, "desk").open()
    with pytest.raises(BotyardError, match="Set BOTYARD_KEY on every node"):
        await Vault(second.yard.facilities, "scout").open()
    assert not (second.root / ".botyard/browser.key").exists()

    key = (first.root / ".botyard/browser.key").read_text()
    third = await cluster.open(files={".env": f"BOTYARD_KEY={key}"})
    saved = await Vault(third.yard.facilities, "scout").open()
    assert await Vault(first.yard.facilities, "scout").read() == saved


async def test_a_workspace_is_not_begun_again_on_a_node_that_lacks_it(cluster):
    settings = "toolsets: [workspace_ext]\nposture: trusted"
    first, apart = await cluster.start(settings), await cluster.open(settings)
    sharing = await cluster.open(settings, root=first.root)
    nap, read = Call("workspace_ext__sleep", seconds=60), Call("workspace__read", path="a.txt")
    first.model.queue(Call("workspace__write", path="a.txt", content="Half done."), nap)
    await first.yard.start_session("desk", "Work.")

    last = first
    for node, result in (apart, "are not on this node"), (sharing, "Half done."):
        await until(lambda: cluster.sql("SELECT FROM waits WHERE state = 'open'"))
        await move(last, last := node)
        node.model.queue(read, nap)
        cluster.clock.advance(60)
        await node.yard.tick()
        await node.asked(2)
        assert result in node.model.requests[1].results[0].text
    assert not (apart.root / ".botyard/workspaces").exists()


async def test_undo_says_when_the_copies_are_on_another_node(cluster, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (note := folder / "a.md").write_text("Old.")
    settings = f"toolsets: [{{id: files, folder: {folder}, access: edit_with_undo}}]\nposture: trusted"
    first, apart = await cluster.start(settings), await cluster.open(settings)
    await call(first, "files__write_file", path="/a.md", content="New.")

    await move(first, apart)
    (post,) = (await apart.yard.terminal().ask("/undo")).posts
    assert "shared volume" in post.text and note.read_text() == "New."

    await move(apart, sharing := await cluster.open(settings, root=first.root))
    await sharing.yard.terminal().ask("/undo")
    assert note.read_text() == "Old."


async def test_an_edit_waits_for_one_that_another_node_is_making(cluster, tmp_path):
    node = await cluster.open()
    fields = {"root_id": "", "budget_id": "", "principal": LOCAL, "whole": True, "before": "elsewhere"}
    edit = Edit(**fields, folder=str(tmp_path), running_at=time.time(), created_at=cluster.clock.now())
    await node.yard.store.write(lambda tx: tx.edits.add(edit))

    async def make_an_edit():
        async with node.yard.facilities.get(History).alone_in(tmp_path):
            pass

    editing = asyncio.create_task(make_an_edit())
    assert not (await asyncio.wait([editing], timeout=0.3))[0]
    cluster.sql("UPDATE edits SET running_at = 0")  # That node has died, with the copies.
    await editing
    assert cluster.sql("SELECT before FROM edits") == [("elsewhere",)]


async def test_a_file_is_changed_only_if_every_node_has_that_very_file(cluster):
    first = await cluster.start()
    apart = await cluster.start()

    def reword(tx):
        target = Target(LOCAL, "desk", "bot", "desk")
        return first.yard.facilities.resources.update(tx, target, {"instructions": "Be brief."})

    with pytest.raises(BotyardError, match="another node has its own copy"):
        await first.yard.store.write(reword)
    with pytest.raises(BotyardError, match="another node has its own copy"):
        await first.yard.facilities.resources.harnesses(first.yard.store, LOCAL).register("kit", "./kit")
    assert "Be brief." not in (first.root / "bot.yaml").read_text()

    await move(apart, sharing := await cluster.open(root=first.root))
    await first.yard.store.write(reword)
    await until(lambda: sharing.yard.setup().default.instructions == "Be brief.")


async def test_a_knowledge_folder_is_read_once_and_kept_by_a_node_that_lacks_it(cluster):
    copy, stored = {"docs/leave.md": "Twelve weeks."}, []
    for files in copy, copy, None:
        node = await cluster.open("knowledge: {hr: {folder: docs}}", files=files)
        setup = node.yard.setup()
        surveys = await node.yard.facilities.get(Library).follow(setup, setup.default)
        stored += cluster.sql("SELECT id FROM articles")
    assert stored == [(1,)] * 3
    assert "does not exist" in surveys["hr"].problem
