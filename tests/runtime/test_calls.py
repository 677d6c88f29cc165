import asyncio
import json

import pytest

from botyard.testing.script import Call
from botyard.testing.server import until
from harness import OTHER

SHOP = '''
import asyncio
import sys
from pathlib import Path
from typing import Literal

from botyard import ToolContext, ToolError, tool

HERE = Path(__file__).parent
both_started = asyncio.Barrier(2)


def note(line):
    with (HERE / "ran.log").open("a") as log:
        print(line, file=log)


async def hang_while_told():
    while (HERE / "hang").exists():
        await asyncio.sleep(0.01)


@tool(permission="read")
async def meet(name: str) -> str:
    """Returns only if another call runs at the same time."""
    await both_started.wait()
    return name


@tool(permission="read")
async def look() -> str:
    """Look."""
    note("look")
    await hang_while_told()
    return "seen"


@tool
async def order(item: str, size: Literal["s", "m"] = "m") -> dict:
    """Order something.

    Args:
        item: What to order.
    """
    note(f"order {item}")
    await hang_while_told()
    return {"item": item, "size": size}


@tool(permission="read")
def whoami(context: ToolContext) -> str:
    """Say who calls."""
    return f"{context.principal} {context.role} {context.agent} {context.credentials}"


@tool(permission="read")
def fail(how: str):
    """Fail."""
    if how == "exit":
        sys.exit(3)
    raise ToolError("Out of stock.") if how == "politely" else KeyError(how)


@tool(timeout_s=0.05)
async def dawdle():
    """Never finish."""
    await asyncio.Future()


@tool(permission="read")
def flood() -> str:
    """Return a lot."""
    return "x" * 60_000
'''
BOT = """
posture: trusted
toolsets: [system, {id: shop, credentials: {KEY: a-long-secret-value}}]
catalog: {shop: {python: shop.py}}
"""


@pytest.fixture
async def bot(serve):
    return await serve(BOT, {"shop.py": SHOP})


def ran(bot):
    log = bot.root / "ran.log"
    return log.read_text().splitlines() if log.exists() else []


async def result_of(bot, call):
    bot.model.queue(call, "ok")
    await bot.say("go")
    (result,) = bot.results
    return result


async def test_a_typed_function_is_a_tool(bot):
    result = await result_of(bot, Call("shop__order", item="tea"))
    assert json.loads(result.text) == {"item": "tea", "size": "m"}
    schema = bot.yard.setup().toolbox(bot.yard.scope()).find("order").tool.signature.schema
    assert schema["properties"]["item"] == {"description": "What to order.", "type": "string"}
    assert schema["required"] == ["item"]


async def test_a_tool_learns_who_calls_and_its_secret_goes_no_further(bot):
    result = await result_of(bot, Call("shop__whoami"))
    assert result.text == "mem:mia member desk {'KEY': '[secret]'}"


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_secrets_are_kept_out_of_the_database_and_the_log(bot, caplog):
    bot.model.queue(Call("shop__fail", how="a-long-secret-value"), "It is a-long-secret-value")
    assert await bot.say("is it a-long-secret-value?") == ["It is [secret]"]
    await bot.stop()
    assert "KeyError" in caplog.text
    stored = b"".join(file.read_bytes() for file in (bot.root / ".botyard").iterdir())
    assert b"is it [secret]?" in stored
    assert b"a-long-secret-value" not in stored + caplog.text.encode()


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (Call("shop__ordr", item="tea"), "Did you mean 'shop__order'?"),
        (Call("shop__order"), "item: Field required"),
        (Call("shop__order", item="tea", sise="s"), "no parameter 'sise'. Did you mean 'size'?"),
        (Call("shop__order", item="tea", size="xl"), "size: Input should be 's' or 'm'"),
        (Call.raw("shop__order", '{"item": '), "Invalid JSON"),
        (Call.raw("shop__order", "[1]"), "should be an object"),
        (Call("shop__fail", how="politely"), "Out of stock."),
        (Call("shop__fail", how="rudely"), "failed with KeyError: 'rudely'"),
        (Call("shop__fail", how="exit"), "exited with status 3"),
        (Call("shop__dawdle"), "Timed out after 0.05 s. Outcome unknown"),
    ],
)
async def test_a_failed_call_is_a_result_that_the_model_can_act_on(bot, call, expected):
    result = await result_of(bot, call)
    assert result.is_error
    assert expected in result.text
    assert (bot.texts(), ran(bot)) == (["ok"], [])


async def test_a_huge_result_is_cut_and_says_so(bot):
    result = await result_of(bot, Call("shop__flood"))
    assert "x\n[Cut off: 10,000 more characters." in result.text


async def test_reads_run_side_by_side_and_writes_in_order(bot):
    meetings = [Call("shop__meet", name="a"), Call("shop__meet", name="b")]
    bot.model.queue(
        [Call("shop__order", item="1"), *meetings, Call("shop__order", item="2"), Call("shop__look")]
    )
    await bot.say("go")
    assert [result.text for result in bot.results[1:3]] == ["a", "b"]
    assert ran(bot) == ["order 1", "order 2", "look"]


async def test_two_people_who_write_during_a_slow_tool_are_both_answered(bot):
    bot.write("hang", "")
    bot.model.queue(Call("shop__look"), "for Mia")
    await bot.send("look", room="hall")
    await until(lambda: ran(bot))
    await bot.send("me too", room="hall", by=OTHER)
    (bot.root / "hang").unlink()
    await bot.settle()
    assert bot.texts()[0] == "for Mia"
    assert "mem:max" in bot.texts()[1]


async def interrupt(bot, call):
    bot.write("hang", "")
    bot.model.queue(call, "ok")
    await bot.send("go")
    await until(lambda: ran(bot))
    await bot.stop()
    (bot.root / "hang").unlink()
    await bot.start()
    await bot.settle()


async def test_an_interrupted_read_runs_again(bot):
    await interrupt(bot, Call("shop__look"))
    assert (ran(bot), bot.results[0].text) == (["look", "look"], "seen")


@pytest.mark.parametrize(
    "call",
    [
        Call("shop__order", item="tea"),
        Call("system__call_tool", toolset_id="shop", tool_name="order", arguments={"item": "tea"}),
    ],
)
async def test_an_interrupted_write_is_never_repeated(bot, call):
    await interrupt(bot, call)
    assert ran(bot) == ["order tea"]
    assert bot.results[0].text.startswith("Outcome unknown")
    assert bot.texts() == ["ok"]


async def test_a_read_that_is_interrupted_three_times_sets_its_input_aside(bot):
    bot.write("hang", "")
    bot.model.queue(Call("shop__look"))
    await bot.send("go")
    for attempt in (1, 2, 3):
        await until(lambda attempt=attempt: len(ran(bot)) == attempt)
        await bot.restart()
    await bot.settle()
    assert "set it aside" in bot.texts()[0]
    assert (await bot.say("hello"))[0].endswith("hello")


async def test_stop_amid_parallel_calls_leaves_a_history_that_a_strict_model_accepts(bot):
    bot.write("hang", "")
    bot.model.queue(
        [Call("shop__look"), Call("shop__look"), Call("shop__look"), Call("shop__order", item="tea")]
    )
    await bot.send("go")
    await until(lambda: len(ran(bot)) == 3)
    assert await bot.say("/stop") == ["Stopped."]
    (bot.root / "hang").unlink()
    await asyncio.sleep(0.05)
    await bot.say("hello")
    assert [result.is_error for result in bot.results] == [True] * 4
    assert ran(bot) == ["look"] * 3


async def test_an_edited_python_toolset_takes_effect_at_the_next_turn(bot):
    bot.write("shop.py", SHOP.replace('"seen"', '"new!"'))
    assert (await result_of(bot, Call("shop__look"))).text == "new!"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (Call("misc__calculate", expression="round(sqrt(2) * 10^3, 1)"), "1414.2"),
        (Call("misc__calculate", expression="0.1 + 0.2"), "0.3"),
        (Call("misc__calculate", expression="2 ** 64"), "18446744073709551616"),
        (Call("misc__calculate", expression="9 ** 9 ** 9"), "Cannot work that out: the result has over"),
        (Call("misc__calculate", expression="1 / 0"), "Cannot work that out: division by zero"),
        (Call("misc__calculate", expression="pi.__class__"), "Cannot work that out"),
        (Call("misc__calculate", expression="'a' * 10 ** 99"), "Give one expression"),
        (Call("misc__hash", text="abc", algorithm="md5"), "900150983cd24fb0d6963f7d28e17f72"),
        (Call("misc__get_datetime", timezone="asia/tokyo"), "Monday 2030-01-07T21:00:00+09:00 Asia/Tokyo"),
        (
            Call("misc__get_datetime", timezone="Europe/Olso"),
            "Invalid arguments. timezone: 'Europe/Olso' is not",
        ),
    ],
)
async def test_misc(serve, call, expected):
    assert (await result_of(await serve(), call)).text.startswith(expected)


async def test_inform_user_posts_at_once_and_the_turn_goes_on(serve):
    bot = await serve()
    bot.model.queue(Call("misc__inform_user", message="Working on it"), "Done")
    assert await bot.say("go") == ["Working on it", "Done"]


async def test_what_ran_is_not_forgotten_when_its_input_is_set_aside(bot):
    def script(seen):
        if seen.results:
            raise RuntimeError("a fault after the order")
        return Call("shop__order", item="tea") if seen.prompt.endswith("go") else "ok"

    bot.model.script = script
    await bot.send("go")
    assert "I had run `shop__order`" in (await until(lambda: bot.clock.advance(1) or bot.texts()))[0]
    await bot.send("hello")
    await until(lambda: bot.clock.advance(1) or len(bot.sent) == 2)
    assert 'shop__order {"item": "tea"}' in bot.model.requests[-1].history[0].text


ODD = '''
from botyard import ToolContext, tool

@tool(permission="read")
def odd(context: ToolContext, how: str):
    """Behave oddly."""
    if how == "empty":
        return next(iter([]))
    return {"value": b"\\xff" if how == "bytes" else context.credentials[how]}
'''


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("PEM", '{"value":"[secret]"}'),
        ("SCHEMA", '{"value":"oddities"}'),
        ("bytes", "{'value': b'\\xff'}"),
        ("empty", "The tool failed with RuntimeError: StopIteration()"),
    ],
)
async def test_odd_results(serve, how, expected):
    yaml = r"""
    catalog: {oddities: {python: odd.py}}
    toolsets: {id: oddities, credentials: {PEM: "line \"one\"\nline two", SCHEMA: oddities}}
    """
    bot = await serve(yaml, {"odd.py": ODD})
    assert (await result_of(bot, Call("oddities__odd", how=how))).text == expected
