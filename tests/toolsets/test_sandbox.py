"""Real programs in real bubblewrap. They reach only for files and loopback servers that the test has made."""

import asyncio
import os
import shutil
import sys
import venv
from asyncio.subprocess import PIPE, STDOUT
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from botyard.common.errors import BotyardError
from botyard.common.hosts import Hosts
from botyard.testing.server import until
from botyard.toolsets.sandbox import Confinement, confined
from browsing import processes
from login_site import LoginSite
from sandboxing import needs_bubblewrap

pytestmark = needs_bubblewrap

# Evaluates each line that it is sent.
PROBE = """
import http.client, os, socket, sys, urllib.request
from pathlib import Path

def get(url):
    return urllib.request.urlopen(url).read().decode()

def tunnel(port, host="127.0.0.1"):
    connection = http.client.HTTPConnection(os.environ["https_proxy"].removeprefix("http://"))
    connection.set_tunnel(host, port)
    return connection

def ask(connection):
    connection.request("GET", "/")
    return connection.getresponse().read().decode()

for line in sys.stdin:
    try:
        print(repr(eval(line)), flush=True)
    except Exception as error:
        print("Failed:", error, flush=True)
"""
FILES = {"probe.py": PROBE, ".env": "KEY=hush", "notes/a.txt": "tea", "diary.txt": "mine", "bots/b.txt": ""}
MISSING, READ_ONLY = "No such file", "Read-only file system"


@pytest.fixture
async def bot(serve):
    return await serve(files=FILES)


@pytest.fixture
async def site():
    async with LoginSite() as served:
        served.pages = {"/": "hello"}
        yield served


@asynccontextmanager
async def started(bot, command, *args, env=None, **confinement):
    async with confined(
        str(command), args, env or {}, Confinement(**confinement), bot.yard.facilities
    ) as launch:
        assert "hush" not in str(launch.args)
        process = await asyncio.create_subprocess_exec(
            launch.command, *launch.args, env=launch.env, stdin=PIPE, stdout=PIPE, stderr=STDOUT
        )
        try:
            yield process
        finally:
            process.stdin.close()
            await process.wait()


async def output(bot, *command, **options):
    async with started(bot, *command, **options) as process:
        return (await process.communicate())[0].decode().strip()


@asynccontextmanager
async def probing(bot, **options):
    async with started(bot, sys.executable, "probe.py", **options) as process:

        async def probe(expression):
            process.stdin.write(f"{expression}\n".encode())
            return (await process.stdout.readline()).decode().strip()

        yield probe


def granting(*listed, allowed=None):
    async def hosts():
        return Hosts(listed, allowed)

    return hosts


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


async def test_it_reads_its_folder_and_no_path_or_link_leads_out(bot):
    (bot.root / "notes/link").symlink_to(bot.root / "diary.txt")
    async with probing(bot, folder=bot.root / "notes", env={"TOKEN": "hush"}) as probe:
        assert await probe("open('a.txt').read(), os.environ['TOKEN']") == "('tea', 'hush')"
        for path in ("../diary.txt", "link", bot.root / ".env", f"/proc/self/root{bot.root}/bot.yaml"):
            assert MISSING in await probe(f"open('{path}')")
        assert await probe("sorted(os.listdir('..'))") == "['notes', 'probe.py']"
        for write in ("open('a.txt', 'w')", "os.mkdir('new')", "open('../probe.py', 'a')"):
            assert READ_ONLY in await probe(write)
        assert await probe("'CapEff:\\t0000000000000000' in open('/proc/self/status').read()") == "True"


async def test_only_what_it_writes_in_its_folder_is_kept(bot):
    async with probing(bot, folder=bot.root / "notes", writable=True) as probe:
        for path in ("b.txt", "~/c.txt", "../d.txt", f"/tmp/{bot.root.name}.txt"):
            await probe(f"Path('{path}').expanduser().write_text('x')")
        assert await probe("os.listdir(Path.home())") == "['c.txt']"
    assert (bot.root / "notes/b.txt").read_text() == "x"
    assert not (bot.root / "d.txt").exists() and not Path(f"/tmp/{bot.root.name}.txt").exists()


async def test_a_folder_is_shown_without_the_yards_own_files_or_the_home_in_it(bot, monkeypatch):
    bot.write("people/me/key", "hush")
    bot.write("people/list.txt", "")
    monkeypatch.setenv("HOME", str(bot.root / "people/me"))
    async with probing(bot, folder=bot.root, writable=True) as probe:
        assert await probe("sorted(os.listdir())") == "['diary.txt', 'notes', 'people', 'probe.py']"
        assert await probe("os.listdir('people')") == "['list.txt']"
        (bot.root / "saved").write_text("KEY=other")
        (bot.root / "saved").replace(bot.root / ".env")
        assert MISSING in await probe("open('.env')")
        assert READ_ONLY in await probe("open('bot.yml', 'w')")
        assert await probe("Path('notes/b.txt').write_text('x')") == "1"


async def test_it_cannot_change_code_that_the_yard_runs_or_have_a_link_followed(bot, monkeypatch):
    bot.write("notes/tools/orders.py", "")
    monkeypatch.syspath_prepend(bot.root / "notes/tools")
    async with probing(bot, folder=bot.root / "notes", writable=True) as probe:
        assert READ_ONLY in await probe("open('tools/orders.py', 'w')")
        assert await probe("Path('a.txt').write_text('x')") == "1"

    bot.write("elsewhere.py", "print('followed')")
    (bot.root / "notes/server.py").symlink_to(bot.root / "elsewhere.py")
    assert MISSING in await output(
        bot, sys.executable, "notes/server.py", folder=Path("notes"), writable=True
    )


@pytest.mark.parametrize(
    ("command", "options", "reason"),
    [
        ("nonesuch", {}, "There is no program 'nonesuch'"),
        ("npx", {}, "npx downloads what it runs"),
        ("sh", {"folder": Path("absent")}, "absent does not exist"),
        ("sh", {"folder": Path(".botyard")}, "never shown"),
        ("sh", {"folder": Path.home()}, "never shown"),
        ("notes/run", {"folder": Path("notes"), "writable": True}, "could widen its own sandbox"),
        ("nobody/shims/python", {}, "Give the real path"),
    ],
)
async def test_what_cannot_be_confined_says_why(bot, command, options, reason):
    for name in ("notes/run", "nobody/shims/python"):
        program(bot.root / name, "#!/bin/sh")
    with pytest.raises(BotyardError, match=reason):
        await output(bot, command, **options)


async def test_a_system_that_cannot_make_a_sandbox_says_what_it_lacks(bot, monkeypatch):
    monkeypatch.setenv("PATH", str(bot.root / "bin"))
    with pytest.raises(BotyardError, match="apt-get install bubblewrap"):
        await output(bot, "/bin/sh")
    program(bot.root / "bin/bwrap", "#!/bin/sh\necho No permissions to create a namespace >&2; exit 1")
    with pytest.raises(BotyardError, match=r"No permissions.*user namespaces"):
        await output(bot, "/bin/sh")
    with monkeypatch.context() as mac, pytest.raises(BotyardError, match="only on Linux"):
        mac.setattr(sys, "platform", "darwin")
        await output(bot, "/bin/sh")


async def test_a_script_has_its_modules_and_a_console_script_its_environment(bot):
    bot.write("server.py", "import menu, prices; print(menu.ITEM, prices.TEA)")
    bot.write("menu.py", "ITEM = 'tea'")
    bot.write("prices/__init__.py", "TEA = 3")
    assert await output(bot, sys.executable, "-u", "server.py") == "tea 3"

    venv.create(bot.root / "env", symlinks=True)
    bot.write("source/editable.py", "WORD = 'ready'")
    (next(bot.root.glob("env/lib/*/site-packages")) / "e.pth").write_text(f"{bot.root}/source\n{bot.root}")
    code = f"import editable, os; print(editable.WORD, sorted(os.listdir('{bot.root}')))"
    script = program(bot.root / "env/bin/serve", f"#!{bot.root}/env/bin/python\n{code}")
    (bot.root / "serve").symlink_to(script)
    assert await output(bot, "./serve") == "ready ['env', 'serve', 'source']"


async def test_a_version_managers_shim_is_asked_for_the_real_program(bot):
    real = program(bot.root / ".xenv/versions/1/bin/tool", "#!/usr/bin/env sh\necho real")
    program(bot.root / ".xenv/bin/xenv", f"#!/bin/sh\necho {real}")
    shim = program(bot.root / ".xenv/shims/tool", "#!/bin/sh\nexit 1")
    assert await output(bot, "tool", env={"PATH": f"{shim.parent}:{os.defpath}"}) == "real"


async def test_a_program_in_node_modules_has_the_packages_beside_it(bot):
    bot.write("node_modules/words/ready", "ready")
    cli = program(bot.root / "node_modules/server/cli", f"#!/bin/sh\ncat {bot.root}/node_modules/words/ready")
    (bot.root / "node_modules/.bin").mkdir()
    (bot.root / "node_modules/.bin/server").symlink_to(f"../server/{cli.name}")
    assert await output(bot, "node_modules/.bin/server") == "ready"


async def test_a_javascript_entry_point_is_shown_its_package_but_not_the_data_there(bot):
    needed = ["app/dist/index.js", "app/dist/deep/part.js", "app/node_modules/a/b.js", "app/package.json"]
    for name in (*needed, "app/customers.csv"):
        bot.write(name, "")
    shown = await output(bot, "sh", "-c", f"cd {bot.root}; find app -type f", needed[0])
    assert sorted(shown.split()) == sorted(needed)


async def test_it_reaches_its_hosts_through_the_proxy_and_nothing_any_other_way(bot, site, caplog):
    port = int(site.url.rpartition(":")[2])
    direct = f"socket.create_connection(('127.0.0.1', {port}))"
    async with probing(bot) as probe:
        assert "Connection refused" in await probe(f"get('{site.url}')")
    async with probing(bot, hosts=granting("127.0.0.1")) as probe:
        assert "Connection refused" in await probe(direct)
        for unlisted in (f"get('{site.alias}')", f"ask(tunnel({port}, 'localhost'))"):
            assert "Refused: localhost is not among the `hosts`" in await probe(unlisted)
        assert site.requests == [] and "localhost is not among" in caplog.text
        assert await probe(f"get('{site.url}'), ask(tunnel({port}))") == "('hello', 'hello')"
    async with probing(bot, hosts=granting("*")) as probe:
        assert "not a public address" in await probe(f"get('{site.url}')")


async def test_a_host_works_only_while_it_is_allowed_even_on_an_open_connection(bot, site):
    allowed, awaited = set(), []
    async with probing(bot, hosts=granting("127.0.0.1", allowed=allowed), on_awaited=awaited.append) as probe:
        assert "must first allow 127.0.0.1" in await probe(f"get('{site.url}')")
        assert awaited == ["127.0.0.1"]
        allowed.add("127.0.0.1")
        assert await probe(f"ask(kept := tunnel({site.url.rpartition(':')[2]}))") == "'hello'"
        allowed.clear()
        assert "Failed" in await probe("ask(kept)")
        assert len(awaited) == 2 and site.requests == ["/"]


async def test_nothing_in_it_outlives_the_program(bot):
    (bot.root / "notes/nap").symlink_to(shutil.which("sleep"))
    marker = f"{bot.root}/notes/nap"
    script = f"{marker} 600 >/dev/null 2>&1 & echo started"
    assert await output(bot, "sh", "-c", script, folder=bot.root / "notes", hosts=granting()) == "started"
    await until(lambda: not any(marker.encode() in command for _, command in processes().values()))
