import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from botyard.common.errors import BotyardError
from processes import botyard

LINES = "one\ntwo\nthree\nfour\nfive\n"


async def test_a_harness_installs_syncs_keeping_an_edit_and_uninstalls(bench):
    await bench.install(site="a.org")
    assert bench.bots["scout"].instructions == "Watch a.org."

    bench.edit("bots/scout.yaml", "Is it up?", "Is it down?")
    newer = (bench.origin.folder / "bots/scout.yaml").read_text().replace("Watch", "Guard")
    report = await bench.sync({"bots/scout.yaml": newer, "bots/clerk.yaml": "instructions: File."})
    assert "bots/scout.yaml: your edit is merged" in report
    assert (bench.bots["scout"].instructions, bench.bots["scout"].examples) == (
        "Guard a.org.",
        ["Is it down?"],
    )
    assert "clerk" in bench.bots

    with pytest.raises(BotyardError, match=r"would be lost.*\nharnesses/watch/bots/scout.yaml \(edited\)"):
        await bench.harnesses.uninstall("watch")
    await bench.harnesses.uninstall("watch", discard_edits=True)
    assert list(bench.bots) == ["desk"]
    assert not (bench.root / "harnesses").exists()
    assert list((bench.root / ".botyard/harnesses").iterdir()) == []


async def test_every_pair_of_changes_to_a_file(bench):
    ours, theirs = LINES.replace("one", "mine"), LINES.replace("five", "theirs")
    cases = {  # As installed, here, upstream, and afterwards.
        "followed": (LINES, LINES, theirs, theirs),
        "edited": (LINES, ours, LINES, ours),
        "merged": (LINES, ours, theirs, ours.replace("five", "theirs")),
        "clashing": (LINES, ours, LINES.replace("one", "first"), ours),
        "alike": (LINES, ours, ours, ours),
        "removed": (LINES, LINES, None, None),
        "edited-and-removed": (LINES, ours, None, ours),
        "deleted": (LINES, None, LINES, None),
        "deleted-and-changed": (LINES, None, theirs, None),
        "new": (None, None, theirs, theirs),
        "own": (None, ours, None, ours),
        "both-new": (None, ours, theirs, ours),
        "binary": ("\0a", "\0b", "\0c", "\0b"),
    }
    await bench.install({name: was for name, (was, *_) in cases.items() if was})
    for name, (_, here, *_) in cases.items():
        (bench.folder / name).write_text(here) if here else (bench.folder / name).unlink(missing_ok=True)
    shutil.rmtree(bench.root / ".botyard/harnesses")  # As in a new clone of the yard.
    report = await bench.sync({name: comes for name, (was, _, comes, _) in cases.items() if was or comes})

    found = {path.name: path.read_text() for path in bench.folder.iterdir() if path.is_file()}
    assert {name: found.get(name) for name in cases} == {name: case[3] for name, case in cases.items()}
    conflicts = {"clashing", "both-new", "binary"}
    assert {line.partition(":")[0] for line in report.splitlines() if "CONFLICT" in line} == conflicts
    assert {name: found[f"{name}.upstream"] for name in conflicts} == {
        name: cases[name][2] for name in conflicts
    }
    assert "deleted-and-changed: stays deleted, although" in report


async def test_only_a_sync_that_widens_needs_consent(bench):
    scout = "instructions: Watch.\ntoolsets: [web]\npolicies: {web_fetch: required}\n"
    code = {"shared.yaml": "mcpServers: {s: {command: node, args: [s.js]}}", "s.js": "1"}
    await bench.install({"bots/scout.yaml": scout, **code})

    async def proposal(files):
        return await bench.harnesses.sync(
            "watch", await bench.publish({"bots/scout.yaml": scout, **files}), {}
        )

    assert not (
        await proposal({"bots/scout.yaml": scout.replace("Watch", "Look"), "README.md": "x"})
    ).needs_consent
    for files, line in [
        ({"bots/scout.yaml": f"{scout}posture: trusted"}, "Posture: trusted"),
        ({"bots/scout.yaml": scout.replace("Watch", "${PRIVATE}")}, "PRIVATE: in instructions"),
        ({"bots/scout.yaml": scout.partition("policies")[0]}, "policies.web_fetch: (no longer set)"),
        ({"s.js": "2"}, "Digest"),
    ]:
        wider = await proposal(files)
        assert wider.needs_consent
        assert line in wider.summary


async def test_a_sync_that_would_break_the_yard_or_lose_a_late_edit_changes_nothing(bench):
    await bench.install()
    bench.write("bots/friend.yaml", "instructions: Ask.\ncontacts: [scout]")
    before = bench.contents()
    with pytest.raises(BotyardError, match=r"friend.yaml:2.*unknown bot or group 'scout'"):
        await bench.harnesses.uninstall("watch")
    scout = (bench.origin.folder / "bots/scout.yaml").read_text()
    with pytest.raises(BotyardError, match=r"friend.yaml:2"):
        await bench.sync({"bots/scout.yaml": None})
    assert bench.contents() == before

    proposal = await bench.harnesses.sync(
        "watch", await bench.publish({"bots/scout.yaml": scout, "a": "a"}), {}
    )
    bench.edit("bots/scout.yaml", "A scout.", "Typed just now.")
    with pytest.raises(BotyardError, match="edited or fetched meanwhile"):
        await bench.harnesses.apply(proposal)
    assert bench.bots["scout"].description == "Typed just now."


async def test_overrides_follow_a_new_manifest(bench):
    await bench.install(turns=9)
    manifest = "overrides: {properties: {room: {type: string, description: Where.}}, required: [room]}"
    files = {"harness.yaml": manifest, "bots/scout.yaml": "instructions: In ${overrides.room}."}
    with pytest.raises(BotyardError, match=r"'room' needs a value. Where."):
        await bench.sync(files)
    assert "'turns' is dropped" in await bench.sync({}, room=12)
    assert bench.bots["scout"].instructions == "In 12."


async def test_a_crash_at_any_rename_leaves_the_old_or_the_new(bench, monkeypatch, tmp_path_factory):
    """The folder is copied before each rename, as a kill there would leave it."""
    await bench.install({"bots/a.yaml": "instructions: Old.", "bots/b.yaml": "instructions: Old."})
    commit = await bench.publish({"bots/a.yaml": "instructions: New.", "bots/b.yaml": "instructions: New."})
    remains, numbers, rename = tmp_path_factory.mktemp("remains"), count(), Path.rename
    harnesses = bench.root / "harnesses"

    def copy_and_rename(path, target):
        shutil.copytree(harnesses, remains / str(next(numbers)))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", copy_and_rename)
        await bench.harnesses.apply(await bench.harnesses.sync("watch", commit, {}))
    states = []
    for left in sorted(remains.iterdir()):
        shutil.rmtree(harnesses)
        shutil.copytree(left, harnesses)
        states.append({bench.bots[bot].instructions for bot in "ab"})
        await bench.harnesses.apply(await bench.harnesses.sync("watch", await bench.publish({}), {}))
        assert [path.name for path in harnesses.iterdir()] == ["watch"]
        assert bench.bots["a"].instructions == "New."
    assert states == [{"Old."}, {"Old."}, {"New."}]


async def test_a_kill_between_the_two_renames_loses_no_edit(bench):
    tools = """
        import os, sys
        from botyard import tool

        def die(event, arguments):
            if event == "os.rename" and ".incoming-watch" in str(arguments[0]):
                os.kill(os.getpid(), 9)

        if "DIE" in os.environ:
            sys.addaudithook(die)

        @tool
        def nod():
            "Nod."
    """
    await bench.install()
    bench.edit("bots/scout.yaml", "A scout.", "Mine.")
    await bench.publish({"shared.yaml": "catalog: {nodding: {python: t.py}}", "t.py": tools})
    env = {"PATH": os.environ["PATH"], "DIE": "1"}
    killed = await botyard(bench.root, "harness", "sync", "watch", "--yes", env=env)
    assert killed.returncode == -signal.SIGKILL and not bench.folder.exists()
    assert (bench.bots["scout"].description, list(bench.bots["desk"].catalog)) == ("Mine.", [])
    await bench.sync({})
    assert (bench.bots["scout"].description, list(bench.bots["desk"].catalog)) == ("Mine.", ["nodding"])
