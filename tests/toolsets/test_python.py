import os
import signal
from pathlib import Path

import pytest

from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.toolsets import python
from harness import STRANGER

ENDLESS = "print('begun')\nwhile True: pass"


@pytest.fixture
async def bot(serve):
    return await serve("{toolsets: [work], timezone: Europe/Oslo, channels: {mem: {allow: [mia, max, '*']}}}")


async def run(bot, *snippets):
    bot.model.queue([Call("work__run_python", code=code) for code in snippets], "Done.")
    await bot.say("Work it out.")
    return bot.results


def interpreters():
    def is_ours(process):
        try:
            name, _, state_and_parent = (process / "stat").read_text().rpartition(") ")
        except OSError:
            return False
        state, parent = state_and_parent.split()[:2]
        return name.endswith("(monty") and state != "Z" and int(parent) == os.getpid()

    return [int(process.name) for process in Path("/proc").glob("[0-9]*") if is_ours(process)]


async def test_it_returns_what_was_printed_and_the_last_expression(bot):
    cases = {
        "print('a')\n{'n': 6 * 7}  # the answer": "a\n{'n': 42}",
        "s = 'blåbær'; s.upper()": "'BLÅBÆR'",
        "x = 1\r\n(x,\r\n 2)\r\n": "(1, 2)",
        "class A:\n  def __repr__(self): return 'an A'\nA()": "an A",
        "async def f(): return 0\nawait f()": "0",
        "print(f'{'newer'} syntax')\n1 + 1": "newer syntax\n2",
        "print('only this')": "only this",
        "x = 1": "It ran, and printed nothing.",
        "from datetime import datetime\nstr(datetime.now())": "'2030-01-07 13:00:00'",
        f"import {', '.join(python.MODULES)}\ntime.sleep(600)\nmath.isqrt(81)": "9",
    }
    assert [(each.text, each.is_error) for each in await run(bot, *cases)] == [
        (text, False) for text in cases.values()
    ]
    await until(lambda: not interpreters())


async def test_a_failure_says_what_to_do_instead(bot, monkeypatch):
    monkeypatch.setattr(python, "MEMORY_MIB", 16)
    cases = {
        "print('so far')\n1 / 0": ("so far\n", "line 2", "ZeroDivisionError"),
        "x = (": ("SyntaxError",),
        "import numpy": ("No module named 'numpy'", "statistics"),
        "def f(): yield 1": ("yield", "subset of Python"),
        f"open({str(bot.root / 'bot.yaml')!r}).read()": ("no files",),
        "import os\nos.environ": ("not supported",),
        "def f(): f()\nf()": ("RecursionError",),
        "'a' * 10 ** 9": ("MiB of memory",),
        "undefined(1)": ("NameError",),
        "#" * 100_001: ("100000",),
    }
    for result, expected in zip(await run(bot, *cases), cases.values(), strict=True):
        assert result.is_error and all(words in result.text for words in expected), result.text
        assert len(result.text) < 3000


async def test_time_and_output_are_limited(bot, monkeypatch):
    monkeypatch.setattr(python, "LONGEST_OUTPUT", 200)
    printing, value = await run(bot, "for _ in range(500): print('x')", "list(range(1000))")
    assert printing.is_error and "bytes of printing" in printing.text
    assert value.text.startswith("[0, 1") and value.text.endswith("[The value is cut off at 200 characters.]")
    monkeypatch.setattr(python, "TIME_LIMIT_S", 0.05)
    endless, unspellable = await run(bot, ENDLESS, "a = [1]\nfor _ in range(60): a = [a, a]\na")
    assert "The limit is" in unspellable.text
    assert endless.is_error and endless.text.startswith("begun\n") and "The limit is" in endless.text


async def test_other_chats_go_on_meanwhile_and_a_killed_interpreter_is_a_failed_call(bot):
    bot.model.queue(Call("work__run_python", code=ENDLESS), "Hello.", "It broke.")
    await bot.send("Work it out.")
    await until(interpreters)
    await bot.send("Hello?", by="max")
    await until(lambda: bot.texts() == ["Hello."])
    os.kill(*interpreters(), signal.SIGKILL)
    await bot.settle()
    assert bot.results[0].is_error and "The interpreter stopped" in bot.results[0].text


async def test_stop_ends_the_interpreter(bot):
    bot.model.queue(Call("work__run_python", code=ENDLESS))
    await bot.send("Work it out.")
    await until(interpreters)
    await bot.say("/stop")
    await until(lambda: not interpreters(), timeout=python.TIME_LIMIT_S / 2)


async def test_it_is_withheld_from_guests_and_without_its_extra(bot, monkeypatch):
    await bot.say("Hello", by=STRANGER)
    assert "work__run_python" not in bot.model.requests[-1].tools
    bot.configure(
        "{toolsets: [work], channels: {mem: {allow: [mia, '*']}}, guests: {permissions: {run_python: allow}}}"
    )
    await bot.say("Hello", by=STRANGER)
    assert "work__run_python" in bot.model.requests[-1].tools
    monkeypatch.setattr(python, "find_spec", lambda name: None)
    await bot.say("Hello")
    assert "work__run_python" not in bot.model.requests[-1].tools
    assert "pydantic-monty" in python.run_python.withheld(None)
