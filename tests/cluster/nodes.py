"""Yards in one process that share a database, each with a folder of its own."""

from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count

import psycopg

from botyard import Yard
from botyard.testing.clock import ManualClock
from botyard.testing.script import ScriptedModel
from botyard.testing.server import until

SCHEMA = "botyard_jobs_public"
BOT = """
id: desk
instructions: Help.
timezone: UTC
while_busy: queue
yard: {{database: "{url}", search: {{embeddings: false}}, {yard}}}
"""


class Node:
    def __init__(self, root, clock):
        self.root, self.model = root, ScriptedModel(lambda seen: f"re {seen.prompt.splitlines()[-1]}")
        self.yard = Yard(root, environ={}, clock=clock, models=self.model)
        self.serving = AsyncExitStack()

    async def serve(self):
        await self.serving.enter_async_context(self.yard.serving())

    async def say(self, text, room="one", bot=None):
        await self.yard.terminal(bot, room).say(text)

    async def asked(self, times=1):
        await until(lambda: len(self.model.requests) >= times, 20)

    async def posts(self, at_least=1):
        async def enough():
            found = await self.yard.store.read(lambda tx: tx.posts.find())
            return len(found) >= at_least and [post.text for post in found]

        return await until(enough, 20)

    async def epochs(self):
        return await self.yard.store.read(lambda tx: [each.epoch for each in tx.conversations.find()])


class Cluster:
    def __init__(self, url, folder, stack):
        self.url, self.clock, self.sources = url, ManualClock(), {}
        self._folders, self._stack = (folder / str(number) for number in count()), stack

    async def open(self, more="", yard="drain: 0s", files=None, root=None):
        root = root or next(self._folders)
        for name, text in {"bot.yaml": BOT.format(url=self.url, yard=yard) + more, **(files or {})}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        node = Node(root, self.clock)
        await self._stack.enter_async_context(node.yard)
        self._stack.push_async_callback(node.serving.aclose)
        return node

    async def start(self, *args, **options):
        node = await self.open(*args, **options)
        await node.serve()
        return node

    def sql(self, statement, *values):
        with psycopg.connect(self.url, options=f"-c search_path=public,{SCHEMA}") as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.statusmessage.startswith("SELECT") else None

    @asynccontextmanager
    async def silencing(self, node):
        """Its worker says nothing, and has said nothing for a minute."""
        async with self.sources[node.yard.store].connector._alone:
            aged = "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1m' WHERE node = %s"
            self.sql(aged, node.yard.store.node)
            yield

    async def is_idle(self):
        await until(lambda: not self.sql("SELECT FROM procrastinate_jobs"), 20)
