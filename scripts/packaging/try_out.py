"""Uses the Botyard that is installed in this interpreter, in a new yard at the given path."""

import asyncio
import json
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, STDOUT

import aiohttp

import botyard
from botyard.testing.model_server import FakeModelServer

FIRST_RELEASE = Path(__file__).parents[2] / "tests/store/releases/0001.sql"
BOTYARD = Path(sys.executable).with_name("botyard")
YARD = Path(sys.argv[1])
METRICS_TOKEN = "for-this-check"


async def output_of(*command: str | Path, may_fail: bool = False) -> str:
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=STDOUT)
    output = (await process.communicate(b""))[0].decode()
    assert "Traceback" not in output and (may_fail or process.returncode == 0), output
    return output


async def make_yard(model: FakeModelServer) -> None:
    await output_of(BOTYARD, "init", YARD)
    bot = (YARD / "bot.yaml").read_text().replace("model: auto", f"model: {json.dumps(model.spec())}")
    (YARD / "bot.yaml").write_text(f"{bot}\nyard: {{http: {{port: 0}}, search: {{embeddings: false}}}}\n")
    (YARD / ".env").write_text(f"BOTYARD_METRICS_TOKEN={METRICS_TOKEN}\n")
    (YARD / ".botyard").mkdir(exist_ok=True)
    with closing(sqlite3.connect(YARD / ".botyard/botyard.db")) as database:
        database.executescript(FIRST_RELEASE.read_text())


async def browse(link: str) -> None:
    site = link.partition("/sign-in")[0]
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True) as web:
        await (await web.get(link)).read()
        home = await (await web.get(site)).text()
        paths = set(re.findall(r'(?:href|src)="(/[^"#]*)"', home))
        assert "assistant" in home and any(path.endswith(".css") for path in paths), home
        for path in [*paths, "/readyz"]:
            await (await web.get(site + path)).read()
        metrics = await web.get(f"{site}/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"})
        assert "botyard_database_up 1.0" in await metrics.text()


async def serve_and_browse() -> str:
    """Returns what the bot says to a message."""
    server = await asyncio.create_subprocess_exec(BOTYARD, "run", "-C", YARD, stdout=PIPE)
    assert server.stdout
    try:
        await browse((await server.stdout.readline()).decode().split()[-1])
        return await output_of(BOTYARD, "chat", "-C", YARD, "-m", "Hello", may_fail=True)
    finally:
        server.terminate()
        assert await server.wait() == 0


async def main() -> None:
    assert Path(botyard.__file__).is_relative_to(sys.prefix)
    async with FakeModelServer(lambda seen: "It works") as model:
        await make_yard(model)
        said = await serve_and_browse()
        if not find_spec("openai"):
            hint = re.search(r"openai extra is not installed. Install it with: (.*'|.*)", said)
            assert hint, said
            await output_of(*shlex.split(hint[1]))
            said = await output_of(BOTYARD, "chat", "-C", YARD, "-m", "Hello")
        assert "It works" in said, said
    with closing(sqlite3.connect(YARD / ".botyard/botyard.db")) as database:
        assert database.execute("SELECT version_num FROM alembic_version").fetchone() > ("0001",)


asyncio.run(main())
