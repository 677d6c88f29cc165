"""Real commands in real bubblewrap. They reach only for files and loopback servers that the test has made."""

import asyncio
import os
import secrets
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from botyard.common.errors import BotyardError
from botyard.common.words import Actor, Address
from botyard.runtime.inbox import open_chat
from botyard.runtime.sessions import start_session
from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.toolsets.workspace import running
from login_site import LoginSite
from sandboxing import needs_bubblewrap
from working import folder, sh, texts, use, work

pytestmark = needs_bubblewrap

OPEN = "posture: trusted\nworkspaces: {providers: {default: {sandbox: none, limits: {%s}}}}"
BOXED = "workspaces: {providers: {default: {limits: {%s}}}}"
either_way = pytest.mark.parametrize("provider", [BOXED, OPEN], ids=["sandbox", "none"])


@pytest.fixture
def nap():
    """A command that no other process has on its command line."""
    return f"sleep 9{secrets.randbelow(10**8)}"


def is_running(command):
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if file.read_bytes() == command.replace(" ", "\0").encode() + b"\0":
                return True
    return False


async def test_commands_and_file_tools_share_a_folder_and_nothing_else(serve, monkeypatch):
    monkeypatch.setenv("YARD_ONLY", "of-the-yard")
    template = "{env: {MODE: test}, credentials: {API_TOKEN: tok-12345678}}"
    bot = await serve(f"workspaces: {{templates: {{default: {template}}}}}", {".env": "KEY=hush"})
    _, made, read, env, outside, failed = await work(
        bot,
        use("write", path="src/a.txt", content="tea"),
        sh("tr a-z A-Z < src/a.txt > b.txt; pwd; getent hosts localhost | wc -l"),
        use("read", path="/workspace/b.txt"),
        sh("env"),
        sh(f"ls {bot.root}; touch /usr/new /new /dev/new"),
        sh("echo no >&2; exit 3"),
    )
    assert (made.text, read.text) == ("/workspace\n1", "TEA")
    assert {"MODE=test", "API_TOKEN=[secret]"} <= set(env.text.splitlines())
    assert "YARD_ONLY" not in env.text
    assert (outside.text.count("No such file"), outside.text.count("Read-only")) == (1, 3)
    assert (failed.text, failed.is_error) == ("Exit status 3.\nno", True)


async def test_links_and_pipes_that_a_command_leaves_do_not_mislead_the_file_tools(serve):
    bot = await serve(files={"diary/a.txt": "mine"})
    _, *refused, found, globbed, listed = await work(
        bot,
        sh(f"ln -s {bot.root}/diary out; ln -s {bot.root}/diary/a.txt a; mkfifo pipe; touch $'\\xff'"),
        *(use("read", path=path) for path in ("a", "out/a.txt", "pipe", "../hosts")),
        *(use("write", path=path, content="x") for path in ("a", "out/b.txt", "pipe")),
        use("edit", path="a", old="mine", new="x"),
        use("ls", path="out"),
        use("grep", pattern="mine", path="out"),
        use("grep", pattern="mine"),
        use("glob", pattern="**/*.txt"),
        use("ls"),
    )
    assert all(each.is_error and "mine" not in each.text for each in refused)
    assert (found.text, globbed.text[:16]) == ("Nothing matches.", "Nothing matches.")
    assert listed.text == "a (link)\nout (link)\npipe (not an ordinary file)\n\ufffd (0 bytes)"
    assert [each.read_text() for each in (bot.root / "diary").iterdir()] == ["mine"]


async def test_grep(serve):
    bot = await serve("workspaces: {templates: {default: {files: {a/b.py: 'x = 12', -c.md: 'X = y'}}}}")
    digits, any_case, under, broken, missing = await texts(
        bot,
        use("grep", pattern=r"= \d+"),
        use("grep", pattern="^x", ignore_case=True),
        use("grep", pattern="=", path="-c.md"),
        use("grep", pattern="("),
        use("grep", pattern="x", path="nowhere"),
    )
    assert (digits, under) == ("a/b.py:1:x = 12", "-c.md:1:X = y")
    assert len(any_case.splitlines()) == 2
    assert "parenthesis" in broken
    assert missing == "There is no file /nowhere. ls shows what there is."


async def test_only_granted_hosts_are_reached(serve):
    bot = await serve(f"""
        workspaces:
          providers:
            default: {{programs: {sys.executable}}}
            online: {{programs: {sys.executable}, hosts: 127.0.0.1}}
            elsewhere: {{programs: {sys.executable}, hosts: example.invalid}}
          templates: {{online: {{provider: online}}, elsewhere: {{provider: elsewhere}}}}
    """)
    async with LoginSite() as site:
        site.pages = {"/": "hello"}
        code = f"import urllib.request as r; print(r.urlopen('{site.url}/').read())"
        get = sh(f'no_proxy= NO_PROXY= {Path(sys.executable).name} -S -c "{code}"')
        assert "Connection refused" in (await texts(bot, get))[0]
        assert await texts(bot, get, template="online") == ["b'hello'"]
        assert "403" in (await texts(bot, get, template="elsewhere"))[0]


@either_way
async def test_nothing_outlives_a_command_that_ends_or_times_out(serve, provider, nap):
    bot = await serve(provider % "time: 0.5s")
    ended, stopped = await texts(bot, sh(f"(setsid {nap} &); echo left"), sh(f"(setsid {nap} &); {nap}"))
    assert ended == "left"
    assert stopped.startswith("It was stopped at the limit of 0.5 s.")
    assert not is_running(nap)


@either_way
async def test_an_interrupted_command_leaves_no_process_and_is_not_repeated(serve, provider, nap):
    bot = await serve(provider % "")
    bot.model.queue(sh(f"echo once >> log; (setsid {nap} &); {nap}"), Call("task_complete", result="Done"))
    bot.session = await bot.yard.start_session("desk", "Work.")
    await until(lambda: is_running(nap), timeout=20)
    await bot.stop()
    assert not is_running(nap)
    await bot.start()
    await bot.settle()
    assert bot.results[0].text.startswith("Outcome unknown")
    assert (await folder(bot) / "log").read_text() == "once\n"


async def test_a_killed_yard_leaves_no_process(nap):
    """The shell stands for the yard: it holds the warden's input open until its whole group is killed."""
    limits = '"seconds": 60, "processes": 9, "memory_bytes": 1e9, "file_bytes": 0, "disk_bytes": 0'
    command = f'"argv": ["/bin/sh", "-c", "(setsid {nap} &); {nap}"], "cwd": "/", "env": null'
    job = f'{{{command}, {limits}, "descriptors": [], "measured": "", "each_end": 9}}'
    warden = Path(running.__file__).with_name("warden.py")
    script = f"(echo '{job}'; sleep 60) | setsid {sys.executable} -I -S {warden}"
    yard = await asyncio.create_subprocess_shell(script, start_new_session=True)
    await until(lambda: is_running(nap), timeout=20)
    os.killpg(yard.pid, signal.SIGKILL)
    await yard.wait()
    await until(lambda: not is_running(nap), timeout=20)


async def test_limits_on_memory_processes_output_and_files(serve, nap):
    bot = await serve(BOXED % "memory_mb: 32, processes: 12, output_kb: 1, file_mb: 1, time: 20s")
    memory, processes, output, file = await texts(
        bot,
        sh(f"(head -c 60M /dev/zero; {nap}) | tail"),
        sh(f"for i in $(seq 20); do {nap} & done; wait"),
        sh("seq 100000"),
        sh("head -c 2M /dev/zero > big"),
    )
    assert "limit of 32 MB of memory" in memory
    assert "limit of 12 processes" in processes
    assert (output[:4], output[-7:], len(output) < 1100) == ("1\n2\n", "\n100000", True)
    assert "bytes are left out" in output
    assert "A file reached the limit of 1 MB" in file


async def test_the_kernel_bounds_threads_and_would_end_the_command_before_the_yard(serve):
    bot = await serve()
    (text,) = await texts(bot, sh("ulimit -Hu; cut -d' ' -f4 /proc/loadavg; cat /proc/self/oom_score_adj"))
    most, tasks, score = text.splitlines()
    assert (int(most) < int(tasks.partition("/")[2]) + 4000, score) == (True, "1000")


@either_way
async def test_a_command_cannot_lock_the_next_one_out(serve, provider):
    bot = await serve(provider % "")
    assert (await texts(bot, sh("chmod 644 . ~"), sh("stat -c %a . ~")))[1] == "744\n744"


async def test_a_running_session_loses_a_template_that_is_no_longer_for_its_person(serve):
    yaml = "toolsets: [workspace_ext]\nworkspaces: {templates: {default: {%s}}}"
    bot = await serve(yaml % "")
    bot.model.queue(Call("sleep", seconds=60), sh("env"), Call("task_complete", result="NO_REPLY"))
    await start_for(bot, "mia")
    bot.configure(yaml % "credentials: {KEY: k-12345678}")
    await bot.advance(60)
    assert "mem:mia is neither" in bot.results[0].text


async def test_a_cut_leaves_no_part_of_a_secret(serve):
    secret = "{templates: {default: {credentials: {A_KEY: qzqzqzqzqzqzqzqzqzqzq}}}, providers"
    bot = await serve(BOXED.replace("{providers", secret) % "output_kb: 1")
    cuts = await texts(bot, *(sh(f"for i in $(seq {n}); do printf $A_KEY; done") for n in (300, 3000)))
    assert all("left out" in each and "qz" not in each for each in cuts)


async def test_a_full_workspace_takes_no_more_until_something_is_deleted(serve):
    bot = await serve(BOXED % "disk_mb: 1")
    filled, more, written, _, again = await work(
        bot,
        sh("head -c 2M /dev/urandom > /tmp/big"),
        sh("echo x > more"),
        use("write", path="a", content="x"),
        sh("rm /tmp/big"),
        sh("echo x > more"),
    )
    assert "holds over 1 MB" in filled.text
    assert (more.is_error, written.is_error, again.is_error) == (True, True, False)


async def test_git_comes_with_a_repository_and_its_hooks_stay_in_the_sandbox(serve):
    bot = await serve()
    hook = f"printf '#!/bin/sh\\ntouch hooked {bot.root}/hooked\\ntrue' > .git/hooks/pre-commit"
    early, _, config, _, log = await texts(
        bot,
        use("git", args="status"),
        sh(f"git init -q; mkdir -p .git/hooks; {hook}; chmod +x .git/hooks/pre-commit"),
        use("write", path=".git/config", content=""),
        use("git", args='commit --allow-empty -m "Begin; $(here)"'),
        use("git", args="git log --format=%an:%s"),
    )
    assert "There is no tool" in early
    assert "cannot be changed" in config
    assert log == "desk:Begin; $(here)"
    assert (await folder(bot) / "hooked").exists()
    assert not (bot.root / "hooked").exists()


async def start_for(bot, name, **options):
    actor = Actor(f"mem:{name}", name)

    def start(tx):
        chat = open_chat(tx, Address("desk", "mem", name), actor.principal)
        return start_session(tx, bot.yard.setup(), "desk", "desk", "Work.", actor, reports_to=chat, **options)

    bot.session = await bot.yard.store.write(start)
    await bot.settle()


async def waiting_approvals(bot):
    return await bot.read(lambda tx: tx.waits.count(kind="approval", state="open"))


async def test_a_provider_with_no_sandbox_asks_and_has_no_git(serve):
    bot = await serve(
        "workspaces: {providers: {bare: {sandbox: none}}, templates: {bare: {provider: bare, git: init}}}"
    )
    bot.model.queue(use("write", path="a", content="x"), sh("touch ran"))
    await start_for(bot, "olga", template="bare")
    assert "workspace__git" not in bot.model.requests[-1].tools
    assert (await waiting_approvals(bot), (await folder(bot) / "ran").exists()) == (1, False)
    assert "a workspace with no sandbox" in bot.texts("olga")[-1]
    await bot.press("Approve", by="olga")
    assert (await folder(bot) / "ran").exists()


async def test_without_bubblewrap_a_command_asks_whatever_is_allowed(serve, monkeypatch):
    def find():
        raise BotyardError("The sandbox needs bubblewrap.")

    monkeypatch.setattr("botyard.toolsets.sandbox.bubblewrap.find", find)
    bot = await serve("permissions: {exec: allow}\nworkspaces: {templates: {default: {git: init}}}")
    bot.model.queue(use("git", args="status"), sh("true"))
    await start_for(bot, "olga")
    assert "without a sandbox, git" in bot.results[0].text
    assert await waiting_approvals(bot) == 1
    assert "No sandbox can be made here" in bot.texts("olga")[-1]
