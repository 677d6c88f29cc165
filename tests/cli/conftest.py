import asyncio
import json
import sys
from dataclasses import dataclass
from textwrap import dedent

import pytest

from botyard.testing.model_server import FakeModelServer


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

    async def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        return await asyncio.create_subprocess_exec(
            sys.executable, "-m", "botyard", *arguments, cwd=self.root, **pipes
        )

    async def __call__(self, *arguments, stdin=""):
        process = await self.start(*arguments)
        out, err = await process.communicate(stdin.encode())
        assert b"Traceback" not in err, err.decode()
        return Ran(process.returncode, out.decode(), err.decode())


@pytest.fixture
async def botyard(tmp_path):
    async with FakeModelServer() as model:
        yield Shell(tmp_path, model)
        assert model.violations == []
