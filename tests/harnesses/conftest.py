from contextlib import closing
from textwrap import dedent

import pytest

from botyard.common.words import LOCAL
from botyard.resources import Resources
from botyard.store import Store
from botyard.testing.clock import ManualClock
from botyard.yard.files import Files
from repositories import Repository

MANIFEST = """\
description: Keeps an eye on a site.
overrides:
  type: object
  properties:
    site: {type: string, default: example.com, description: The site to watch.}
    turns: {type: integer, minimum: 1, default: 5}
    people: {type: array, items: {type: string}}
"""
SCOUT = """\
instructions: Watch ${overrides.site}.
description: A scout.
timezone: UTC
toolsets:
  - {id: web, tools: [web_fetch], hosts: ["${overrides.site}"]}
limits:
  model_requests: ${overrides.turns}
examples: [Is it up?]
"""


class Bench:
    """A yard that is not served, and a repository to install from."""

    def __init__(self, root, origin, files, store):
        self.root, self.origin, self.files, self.store = root, origin, files, store
        self.folder = root / "harnesses/watch"
        self.harnesses = Resources(files).harnesses(store, LOCAL)

    async def publish(self, files):
        """Commit, and fetch that."""
        self.origin.commit(
            {name: dedent(text) if isinstance(text, str) else text for name, text in files.items()}
        )
        await self.harnesses.register("watch", self.origin.url)
        return await self.harnesses.fetch("watch")

    async def install(self, files=None, into=None, **overrides):
        commit = await self.publish(files or {})
        return await self.harnesses.apply(await self.harnesses.install("watch", commit, overrides, into))

    async def sync(self, files, **overrides):
        commit = await self.publish(files)
        return await self.harnesses.apply(await self.harnesses.sync("watch", commit, overrides))

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(dedent(text))

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def contents(self):
        paths = (self.root / "harnesses").rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc"}

    @property
    def bots(self):
        loaded = self.files.load()
        assert loaded.errors == []
        return loaded.bots


@pytest.fixture
def origin(tmp_path_factory):
    origin = Repository(tmp_path_factory.mktemp("git") / "watch")
    origin.commit({"harness.yaml": MANIFEST, "bots/scout.yaml": SCOUT})
    return origin


@pytest.fixture
async def bench(tmp_path, origin):
    (tmp_path / "bot.yaml").write_text("id: desk\ninstructions: Help.\n")
    with closing(Files(tmp_path, {"PRIVATE": "kept-private"})) as files:
        store = Store(files.database, ManualClock())
        yield Bench(tmp_path, origin, files, store)
        await store.close()
