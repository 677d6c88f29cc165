import json
import os
from dataclasses import dataclass
from textwrap import dedent

import pytest

from botyard.testing.model_server import FakeModelServer
from processes import Command


@dataclass
class Ran:
    status: int
    out: str
    err: str


class Shell:
    """Runs `botyard` in a folder, as a process of its own."""

    def __init__(self, root, model):
        self.root = root
        self.model = model

    def write_bot(self, yaml=""):
        (self.root / "bot.yaml").write_text(
            f"id: desk\ninstructions: Help.\nmodel: {json.dumps(self.model.spec())}\n{dedent(yaml)}"
        )

    def start(self, *arguments, stdin=""):
        return Command(self.root, *arguments, stdin=stdin, env=os.environ)

    async def __call__(self, *arguments, stdin=""):
        ran = await self.start(*arguments, stdin=stdin).ended()
        assert "Traceback" not in ran.stderr, ran.stderr
        return Ran(ran.returncode, ran.stdout, ran.stderr)


@pytest.fixture
async def botyard(tmp_path):
    async with FakeModelServer() as model:
        yield Shell(tmp_path, model)
        assert model.violations == []
