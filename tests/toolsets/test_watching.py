import json
import os

import pytest

from botyard.runtime.watches import scanning
from botyard.runtime.workspaces import workspace_folder
from botyard.testing.script import Call

CSV = ["inbox/*.csv"]


def watch(globs=CSV, **more):
    return Call("workspace_ext__watch_files", globs=globs, **more)


@pytest.fixture
async def bot(serve):
    return await serve("toolsets: [system, workspace_ext]")


class Session:
    """One that is asleep, in a workspace that the test can write to."""

    async def start(self, bot):
        self.bot = bot
        bot.model.queue(Call("workspace_ext__sleep", seconds=1))
        self.row = await bot.yard.start_session("desk", "Watch")
        await bot.settle()
        self.folder = await workspace_folder(bot.yard.facilities, bot.yard.setup(), self.row)
        return self

    def write(self, name, text="x"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    async def goes_on(self, *replies):
        self.bot.model.queue(*replies)
        await self.bot.advance(1)

    async def news(self, seconds=(15, 1)):
        """What the model is told in that time, if anything."""
        asked = len(self.bot.model.requests)
        for each in seconds:
            await self.bot.advance(each)
        if len(self.bot.model.requests) > asked:
            result = self.bot.model.requests[asked].results[0]
            return result.text if result.is_error else json.loads(result.text)
        return None


@pytest.fixture
async def session(bot):
    return await Session().start(bot)


async def test_it_reports_what_was_created_changed_and_deleted(session):
    for name in ("same", "edited", "gone"):
        session.write(f"inbox/{name}.csv")
    await session.goes_on([watch(), Call("workspace_ext__sleep", seconds=1)])
    session.write("inbox/other.txt")
    assert await session.news() is None
    session.write("inbox/new.csv")
    session.write("inbox/edited.csv", "longer")
    (session.folder / "inbox/gone.csv").unlink()
    expected = {"created": ["inbox/new.csv"], "changed": ["inbox/edited.csv"], "deleted": ["inbox/gone.csv"]}
    assert await session.news() == expected
    assert session.bot.results[1].text.startswith("Skipped")


async def test_changes_while_the_process_was_down_win_over_the_timeout(bot, session):
    await session.goes_on(watch(timeout_s=60), watch(timeout_s=60))
    await bot.stop()
    session.write("inbox/a.csv")
    bot.clock.advance(3600)
    await bot.start()
    assert await session.news((0, 1)) == {"created": ["inbox/a.csv"]}
    assert await session.news((59,)) is None
    assert await session.news((1,)) == "Nothing happened in 1m."


async def test_a_file_is_reported_when_it_has_stopped_growing_or_after_a_minute(session):
    await session.goes_on(watch(), watch())
    for size in range(1, 4):
        session.write("inbox/a.csv", "x" * size)
        assert await session.news((1,)) is None
    assert await session.news((1,)) == {"created": ["inbox/a.csv"]}
    session.write("inbox/a.csv", "x" * 10)
    assert await session.news((1,)) is None
    session.write("inbox/a.csv", "x" * 11)
    assert await session.news((60,)) == {"changed": ["inbox/a.csv"], "still_changing": ["inbox/a.csv"]}


async def test_a_file_that_came_while_the_model_was_thinking_counts(bot, session):
    def slowly(seen):
        bot.model.script = None
        session.write("inbox/a.csv")
        bot.clock.advance(5)
        return watch()

    bot.model.script = slowly
    await session.goes_on()
    assert await session.news() == {"created": ["inbox/a.csv"]}


async def test_nothing_is_missed_between_two_watches(bot, session):
    session.write("inbox/a.csv")
    await session.goes_on(watch(existing=True), Call("workspace_ext__sleep", seconds=1))
    assert await session.news() == {"created": ["inbox/a.csv"]}
    session.write("inbox/b.csv")
    await session.goes_on(watch())
    assert await session.news() == {"created": ["inbox/b.csv"]}
    await bot.advance(3600)
    assert await bot.read(lambda tx: tx.watches.count()) == 0


async def test_a_parked_watch_backs_off_and_adds_no_events(bot, session):
    await session.goes_on(watch())
    events = await bot.read(lambda tx: tx.events.count())
    assert await session.news((1, 1, 600)) is None
    assert await bot.read(lambda tx: tx.events.count()) == events
    assert await bot.read(lambda tx: (tx.dues.first(kind="look").at - tx.now).total_seconds()) == 15


async def test_links_are_not_followed_and_any_name_can_be_reported(bot, session):
    await session.goes_on(watch(["**"]))
    (session.folder / "out").symlink_to(bot.root)
    session.write(os.fsdecode(b"caf\xe9"))
    assert await session.news() == {"created": ["caf\\xe9", "out"]}
    assert await bot.read(lambda tx: tx.budgets.count(outside_content=True))


async def test_too_many_files_end_the_watch(session, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_FILES", 1)
    await session.goes_on(watch())
    session.write("inbox/a.csv")
    session.write("inbox/b.csv")
    assert (await session.news()).startswith("More than 1 files match.")


@pytest.mark.parametrize("glob", ["../*", "/etc/*"])
async def test_a_glob_outside_the_workspace_is_refused(bot, session, glob):
    await session.goes_on(watch([glob]))
    assert bot.results[0].is_error and "outside the workspace" in bot.results[0].text


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.md", "a.md"),
        ("**/*.md", "a.md d/b.md d/e/c.md"),
        ("d/*", "d/b.md"),
        ("./d/", "d/b.md d/e/c.md"),
        ("/workspace/a.md", "a.md"),
        (".git/*", ".git/x.md"),
    ],
)
def test_globs_are_read_as_in_a_shell(tmp_path, glob, expected):
    for name in ("a.md", ".a.md", "d/b.md", "d/e/c.md", ".git/x.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert sorted(scanning.scan(tmp_path, [glob])) == expected.split()


async def test_braces_are_alternatives(bot):
    session = await Session().start(bot)
    await session.goes_on(watch(["*.{csv,json}"]), "Done")
    session.write("a.json")
    assert await session.news() == {"created": ["a.json"]}
