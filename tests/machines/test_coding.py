"""`code`, against an agent that is built on the protocol's own SDK."""

import os
import re
import signal
import sys

import pytest
from aiohttp import web

from botyard.common.errors import BotyardError
from botyard.runtime.remembering.forgetting import forget
from botyard.testing.script import Call
from botyard.testing.server import LoopbackServer, until
from connecting import AGENT, TOKEN, write_machine
from harness import MEMBER, OWNER
from processes import Command
from sandboxing import needs_bubblewrap
from tls import behind_tls

BARE = {"command": AGENT, "sandbox": False}


def session_in(result):
    return re.match(r"session_id: (\w+)", result)[1]


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


@needs_bubblewrap
async def test_two_turns_in_one_session_with_the_real_command_over_tls(pair):
    await pair.serve()
    laptop, log = pair.folder, pair.folder / "connect.log"
    write_machine(laptop, coding_agent={"command": AGENT, "home": "home"})
    assert (await pair.code("remember apples")).startswith("No machine is connected")
    env = {"PATH": os.environ["PATH"], "SSL_CERT_FILE": str(laptop / "certificate.pem")}
    async with behind_tls(pair.port, laptop) as url:
        # Not forked, since aiohttp reads the authorities when it is imported.
        machine = Command(laptop, "connect", url, log=log, env=env, python=sys.executable)
        try:
            await until(lambda: pair.links or machine.has_ended)
            first = await pair.code("remember apples", "write list.txt apples")
            second = await pair.code("remember pears", "read list.txt", session_id=session_in(first))
            assert f"with HOME={laptop}/home and log in" in await pair.code(
                "logout", session_id=session_in(first)
            )
        finally:
            machine.signal(signal.SIGTERM)
            ended = await machine.ended()
        await until(lambda: not pair.links)

    assert second.endswith("I remember apples and pears\napples")
    assert session_in(second) == session_in(first)
    assert (laptop / "project" / "list.txt").read_text() == "apples"
    assert ended.returncode == 0
    assert "a coding agent, in a sandbox" in ended.stdout and "remember pears" in ended.stdout
    assert TOKEN not in ended.stdout


async def test_what_the_agent_asks_for_is_kept_to_its_directory(pair):
    await pair.serve()
    await pair.connect(coding_agent=BARE)
    (pair.project / "door").symlink_to(pair.folder / "elsewhere")
    (pair.project / "run.sh").touch(0o755)
    for directory in ("../elsewhere", "door", str(pair.folder)):
        assert "is outside the directories" in await pair.code("pid", directory=directory)

    outside = ["read ../elsewhere/diary", "read door/diary", "write door/new x", "write ../new x"]
    result = await pair.code(*outside, "write run.sh true", "write deep/new x", "variables")
    assert (result.count("failed: Refused"), result.count("The machine refused")) == (4, 4)
    assert "Dear diary" not in result and "BOTYARD" not in result
    assert list(pair.folder.rglob("new")) == [pair.project / "deep" / "new"]
    assert (pair.project / "run.sh").stat().st_mode & 0o100

    asks = ["ask edit a.py", "ask edit a.py door/diary", "ask edit", "ask execute", "ask switch_mode"]
    answers = await pair.code(*asks, session_id=session_in(result))
    assert re.findall(r"\w+_(?:once|always)", answers) == ["allow_once", *["reject_once"] * 4]


async def test_a_session_is_its_audiences_and_outlasts_a_time_out_a_stop_and_a_renaming(pair):
    bot = await pair.serve({"allow": f"mem:{MEMBER}"})
    await pair.connect(coding_agent=BARE)
    session = session_in(await pair.code("remember apples", directory="laptop:project", timeout_s=9000))
    assert "has no coding session" in await pair.code("remember theirs", session_id=session, by=MEMBER)

    late = await pair.code("remember pears", "hang", session_id=session, timeout_s=0.5)
    assert "cancelled after 0.5 s" in late and "apples and pears" in late

    hanging = pair.project / "hanging"
    bot.model.queue(Call("bot__code", prompt="hang", session_id=session))
    await bot.send("Go.", by=OWNER)
    await until(hanging.exists)
    await bot.say("/stop", by=OWNER)
    await until(lambda: not hanging.exists())

    bot.configure(pair.bot_yaml(id="counter", renamed_from="desk"))
    await bot.restart()
    await pair.redial()
    await until(lambda: pair.links)
    assert "apples and pears and plums" in await pair.code("remember plums", session_id=session)

    assert "ended unexpectedly. out of cheese" in await pair.code("crash", session_id=session)
    assert "cannot load an earlier one" in await pair.code("pid", session_id=session)

    await forget(bot.yard.facilities, f"mem:{OWNER}")
    assert not await bot.read(lambda tx: tx.coding_sessions.count())


@pytest.mark.parametrize("way", ["--loads", "--resumes"])
async def test_an_idle_agent_is_ended_and_its_session_is_taken_up_again(pair, way):
    await pair.serve()
    await pair.connect(coding_agent=BARE | {"command": [*AGENT, way], "env": {"HOME": str(pair.folder)}})
    first = await pair.code("remember apples", "pid")
    pair.clock.advance(900)
    await until(lambda: has_ended(int(first.split()[-1])))
    second = await pair.code("remember pears", session_id=session_in(first))
    assert second.endswith("\n\nI remember apples and pears") and "replayed" not in second


@needs_bubblewrap
async def test_in_the_sandbox_it_has_only_its_directory_its_home_and_its_hosts(pair):
    async def hello(request):
        return web.Response(text="hello from the provider")

    provider = LoopbackServer()
    provider.app.router.add_get("/", hello)
    await pair.serve()
    async with provider:
        await pair.connect(
            coding_agent={"command": [*AGENT, "--loads"], "home": "home", "hosts": "127.0.0.1"}
        )
        (pair.project / "own").write_text("its own")
        opens = [
            f"open {pair.folder / name}"
            for name in ("project/own", "elsewhere/diary", ".env", "machine.yaml")
        ]
        fetches = [f"fetch {provider.url}", f"fetch {provider.url.replace('127.0.0.1', 'localhost')}"]
        result = await pair.code(*opens, *fetches, "ask execute")
    assert "its own" in result and result.count("No such file") == 3
    assert result.count("hello from the provider") == 1 and result.endswith("allow_once")
    assert len(list((pair.folder / "home").iterdir())) == 1


async def test_a_turn_asks_first_and_an_agent_that_does_not_start_is_explained(pair):
    bot = await pair.serve(posture="guarded")
    await pair.connect(coding_agent=BARE | {"command": ["sh", "-c", "touch started; echo no such model >&2"]})
    bot.model.queue(Call("bot__code", prompt="Fix it."))
    (request,) = await bot.say("Go.", by=OWNER)
    assert "`bot__code` on `laptop`" in request and not (pair.project / "started").exists()
    await bot.press("Approve", by=OWNER)
    assert bot.results[0].text == "The coding agent ended unexpectedly. no such model"
    assert await bot.read(lambda tx: tx.budgets.first(outside_content=True))


async def test_an_agent_that_never_answers_is_ended_at_the_time_limit(pair):
    await pair.serve()
    await pair.connect(coding_agent=BARE | {"command": ["sh", "-c", "cat >/dev/null; touch ended"]})
    assert "It had not yet started" in await pair.code("Fix it.", timeout_s=0.2)
    await until((pair.project / "ended").exists)


async def test_an_agent_that_is_not_installed_stops_the_machine_at_once(pair):
    with pytest.raises(BotyardError, match="There is no program 'no-such-agent'"):
        await pair.dial(coding_agent=BARE | {"command": "no-such-agent"})
