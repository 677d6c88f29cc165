"""`local_agent`, and who may use a machine."""

import json

import pytest

from botyard.testing.script import Call
from botyard.testing.server import until
from connecting import TOKEN
from harness import MEMBER, OTHER, OWNER

SAY = {
    "description": "Print.",
    "command": ["printf", "<%s>", "{text}", "--times={times}"],
    "parameters": {"text": {}, "times": {"type": "integer", "default": 1}},
    "changes": False,
}
TOUCH = {"description": "Touch.", "command": ["touch", "{file}"], "parameters": {"file": {"type": "path"}}}
ACTIONS = {"say": SAY, "touch": TOUCH}


def script(text, **more):
    return {"description": "A script.", "command": ["sh", "-c", text]} | more


@pytest.mark.parametrize("keys", [{}, {"machines": {}}, {"machines": {"laptop": {"token": ""}}}])
async def test_with_none_connected_both_tools_say_so_and_ask_nobody(pair, keys):
    bot = await pair.serve(posture="careful", **keys)
    for result in (await pair.act("touch"), await pair.act("list"), await pair.code("pid")):
        assert result.startswith("No machine is connected") and "botyard connect URL" in result
    assert not any(message.buttons for message in bot.sent)


async def test_a_model_learns_the_actions_but_not_their_commands(pair):
    await pair.serve()
    await pair.connect(actions=ACTIONS)
    listed = json.loads(await pair.act("list"))["laptop"]
    assert listed["directories"] == [str(pair.project)]
    assert listed["actions"]["say"] == {
        "description": "Print.",
        "changes_the_machine": False,
        "parameters": {"text": {"type": "string"}, "times": {"type": "integer", "default": "1"}},
    }
    assert "Did you mean 'say'?" in await pair.act("sya")
    assert "has a coding agent" in await pair.code("pid")


async def test_a_value_stays_one_argument(pair):
    await pair.serve()
    await pair.connect(actions=ACTIONS | {"word": SAY | {"parameters": {"text": {"pattern": "[a-z]+"}}}})
    text = "a b; $(echo c) '{times}' *"
    assert await pair.act("say", text=text, times=-2) == f"<{text}><--times=-2>"
    assert "text cannot start with '-'" in await pair.act("say", text="--help")
    assert "times: must be of the type integer" in await pair.act("say", text="a", times="many")
    assert "text: is required" in await pair.act("say")
    assert "no parameter 'txt'" in await pair.act("say", txt="a")
    assert "must match [a-z]+" in await pair.act("word", text="abc1")


async def test_a_path_stays_in_the_listed_directories(pair):
    await pair.serve()
    await pair.connect(actions=ACTIONS)
    (pair.project / "door").symlink_to(pair.folder / "elsewhere")
    for path in ("../elsewhere/new", "door/new", str(pair.folder / "elsewhere/new")):
        assert "is outside the directories" in await pair.act("touch", file=path)
    assert await pair.act("touch", file="project/new") == "Done, with no output."
    assert list(pair.folder.rglob("new")) == [pair.project / "new"]


async def test_an_action_is_held_to_its_limits_and_has_no_token(pair):
    await pair.serve()
    actions = {
        "slow": script("echo begun; sleep 100", timeout_s=0.3),
        "loud": script("yes | head -c 300000", max_output=10),
        "failing": script("echo no >&2; exit 3"),
        "variables": script("env", env={"COLOUR": "blue"}),
        "telling": script("cat .env"),
        "absent": {"description": "Gone.", "command": "no-such-program"},
    }
    await pair.connect(actions=actions)
    assert (await pair.act("slow")).startswith("It was stopped after 0.3 s. It may have done part")
    assert await pair.act("loud") == "y\ny\ny\ny\ny\n[299,990 more bytes were left out.]"
    assert await pair.act("failing") == "It ended with the status 3.\nno"
    variables = await pair.act("variables")
    assert "COLOUR=blue" in variables and "BOTYARD" not in variables
    assert TOKEN not in await pair.act("telling")
    assert "cannot start no-such-program" in await pair.act("absent")


async def test_its_class_is_that_of_the_action(pair):
    bot = await pair.serve(posture="guarded")
    await pair.connect(actions=ACTIONS)
    assert await pair.act("say", text="hi") == "<hi><--times=1>"
    assert await bot.read(lambda tx: tx.budgets.first(outside_content=True))

    bot.model.queue(Call("work__local_agent", action="touch", arguments={"file": "new"}))
    (request,) = await bot.say("Go.", by=OWNER)
    assert "on `laptop/touch (write)`" in request and not (pair.project / "new").exists()
    await bot.press("Approve", by=OWNER)
    assert (pair.project / "new").exists()

    bot.configure(pair.bot_yaml(posture="read_only"))
    assert "Denied" in await pair.act("touch", file="other")
    bot.configure(pair.bot_yaml(posture="read_only", permissions={"local_agent.touch": "allow"}))
    assert "Done" in await pair.act("touch", file="other")


async def test_a_yes_to_a_read_is_not_spent_on_what_has_become_a_write(pair):
    bot = await pair.serve(permissions={"local_agent": "ask"})
    await pair.connect(actions={"touch": TOUCH | {"changes": False}})
    bot.model.queue(Call("work__local_agent", action="touch", arguments={"file": "new"}))
    await bot.say("Go.", by=OWNER)
    await pair.connect(actions=ACTIONS)
    assert "(write)" in (await bot.press("Always", by=OWNER))[-1]
    assert not (pair.project / "new").exists()


async def test_only_owners_in_direct_chats_unless_the_file_says_more(pair):
    bot = await pair.serve()
    await pair.connect(actions=ACTIONS)
    assert "mem:mia is neither" in await pair.act("list", by=MEMBER)
    assert "mem:lobby is not among them" in await pair.act("list", room="lobby")

    bot.configure(pair.bot_yaml({"allow": f"mem:{MEMBER}", "rooms": "mem:lobby"}))
    assert "<hi>" in await pair.act("say", text="hi", by=MEMBER, room="lobby")
    assert "is neither" in await pair.act("say", text="hi", by=OTHER, room="lobby")


@pytest.mark.parametrize(("allow", "expected"), [([], "bot:desk is neither"), (["bot:desk"], "<hi>")])
async def test_a_files_schedule_must_be_allowed(pair, allow, expected):
    daily = {"id": "daily", "cron": "0 13 * * *", "prompt": "Go.", "to": "mem:lobby"}
    bot = await pair.serve({"allow": allow, "rooms": "mem:lobby"}, schedules=[daily])
    await pair.connect(actions=ACTIONS)
    bot.model.queue(Call("work__local_agent", action="say", arguments={"text": "hi"}))
    await bot.advance(3600)
    assert expected in bot.results[0].text


async def test_a_connection_lost_in_a_call_is_outcome_unknown_and_the_call_is_not_repeated(pair):
    bot = await pair.serve()
    waiting = script("echo once >> count; until [ -e go ]; do sleep 0.02; done; touch finished")
    await pair.connect(actions={"waiting": waiting})
    bot.model.queue(Call("work__local_agent", action="waiting"))
    await bot.send("Go.", by=OWNER)
    await until((pair.folder / "count").exists)
    await pair.links["desk", "laptop"].socket.close()
    await bot.settle()
    assert bot.results[0].text.startswith("Outcome unknown")

    await pair.redial()
    await until(lambda: pair.links)
    (pair.folder / "go").touch()
    await until((pair.folder / "finished").exists)
    assert (pair.folder / "count").read_text() == "once\n"


async def test_stop_ends_the_program(pair):
    bot = await pair.serve()
    await pair.connect(actions={"long": script("trap 'touch ended' TERM; touch begun; sleep 100")})
    bot.model.queue(Call("work__local_agent", action="long"))
    await bot.send("Go.", by=OWNER)
    await until((pair.folder / "begun").exists)
    await bot.say("/stop", by=OWNER)
    await until((pair.folder / "ended").exists)
