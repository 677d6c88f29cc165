import asyncio
import hashlib
import json

import pytest

from botyard.testing.server import until
from botyard.toolsets.wasm import cache
from components import PURE, SYSTEM, kit, results, toolbox, with_kit
from harness import OWNER

EVERYTHING = {
    "yes": True,
    "small": -128,
    "large": 2**64 - 1,
    "ratio": 0.5,
    "letter": "ø",
    "full-name": "Zoë 🦀",
    "bytes": [0, 255],
    "pair": ["a", -(2**63)],
    "colour": "dark-blue",
    "marks": ["bold", "struck"],
    "shapes": ["dot", {"circle": 2}, {"label": "x"}, {"label": None}],
    "twice": ["none", {"some": None}, {"some": 3}],
    "outcomes": [{"ok": 1}, {"err": "no"}],
}


@pytest.fixture
def workers(monkeypatch):
    """The processes that are started from here on."""
    started, start = [], asyncio.create_subprocess_exec

    async def noting(*arguments, **options):
        started.append(await start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", noting)
    return started


async def test_exported_functions_become_described_tools(serve):
    notes = {"spin": "Never ends.", "count-calls": {"permission": "send"}}
    bot = await serve(with_kit({"functions": notes}), {"kit.wat": PURE})
    calls = kit("add", a=2, b=3.0), kit("subtract", a=2, b=3), kit("count_calls"), kit("count_calls")
    assert await results(bot, *calls) == ["5", "-1", "1", "1"]

    tools = {each.tool.name: each.tool for each in (await toolbox(bot)).offered.values()}
    assert set(tools) == {"add", "sums_add", "subtract", "count_calls", "spin", "grow", "echo", "end_with"}
    described = [tools[name].description for name in ("add", "subtract", "spin", "grow")]
    assert described == ["Add two numbers.", "Take b from a.", "Never ends.", "The function grow of kit."]
    assert [tools[name].permission for name in ("add", "count_calls")] == ["read", "send"]
    assert tools["grow"].signature.schema == {
        "type": "object",
        "properties": {"mb": {"type": "integer", "minimum": 0, "maximum": 2**32 - 1}},
        "required": ["mb"],
        "additionalProperties": False,
    }


async def test_every_type_of_value_goes_in_and_out_and_a_wrong_one_is_refused(serve):
    bot = await serve(with_kit(), {"kit.wat": PURE})
    (echoed,) = await results(bot, kit("echo", value=EVERYTHING))
    assert json.loads(echoed) == EVERYTHING | {"maybe": None}

    wrong = {"small": 128, "letter": "ab", "pair": ["a"], "colour": "green", "marks": ["big"], "shapes": [{}]}
    refusals = await results(bot, *(kit("echo", value=EVERYTHING | {key: wrong[key]}) for key in wrong))
    for key, refusal in zip(wrong, refusals, strict=True):
        assert refusal.startswith(f"! Invalid arguments. value.{key}")

    endings = [kit("end_with", outcome=each) for each in ({"ok": 7}, {"ok": None}, {"err": "Sold out."})]
    assert await results(bot, *endings) == ["7", "null", "! Sold out."]


async def test_fuel_and_memory_are_limited(serve):
    bot = await serve(with_kit({"fuel": 1_000_000, "memory_mb": 8}), {"kit.wat": PURE})
    spun, within, beyond = await results(bot, kit("spin"), kit("grow", mb=7), kit("grow", mb=8))
    assert spun == "! The component was stopped, having used up its `fuel` of 1,000,000."
    assert within == "Done."
    assert "more than its 8 MB of memory" in beyond


async def test_a_sleeping_component_is_ended_by_its_time_limit(serve, workers):
    bot = await serve(with_kit({"timeout_s": 1}), {"kit.wat": SYSTEM})
    assert await results(bot, kit("sleep")) == ["! Timed out after 1 s."]
    assert workers[-1].returncode == -9


async def test_a_stopped_call_stops_running(serve, workers):
    bot = await serve(with_kit({"fuel": 10**18, "timeout_s": 600}), {"kit.wat": PURE})
    bot.model.queue(kit("spin"))
    await bot.send("go", by=OWNER)
    await until(lambda: len(workers) == 2)
    await bot.say("/stop", by=OWNER)
    assert await until(lambda: workers[1].returncode) == -9


async def test_a_changed_file_takes_effect_at_the_next_turn(serve, monkeypatch):
    monkeypatch.setattr(cache, "VERSIONS_KEPT", 1)
    bot = await serve(with_kit(), {"kit.wat": PURE})
    assert await results(bot, kit("subtract", a=6, b=3)) == ["3"]
    bot.write("kit.wat", PURE.replace("i32.sub", "i32.mul"))
    assert await results(bot, kit("subtract", a=6, b=3)) == ["18"]
    assert len(list((bot.root / ".botyard/wasm/kit").iterdir())) == 1


async def test_a_pinned_file_must_have_its_digest(serve):
    digest = f"sha256:{hashlib.sha256(PURE.encode()).hexdigest()}"
    bot = await serve(with_kit({"digest": digest}), {"kit.wat": PURE})
    assert "kit__add" in (await toolbox(bot)).offered
    bot.write("kit.wat", SYSTEM)
    assert "and not the one in `digest`" in (await toolbox(bot)).withheld["kit"]


@pytest.mark.parametrize(
    ("text", "wasm", "reason"),
    [
        ("(module)", None, "it is not a WebAssembly component"),
        ("(component)", None, "it exports no function"),
        ('(component (import "shell" (func)))', None, "it imports shell, and only WASI 0.2"),
        (
            '(component (import "wasi:http/outgoing-handler@0.2.0" (instance (export "handle" (func)))))',
            None,
            "it imports wasi:http, on which `hosts` cannot be enforced",
        ),
        (PURE, {"functions": {"ad": "Adds."}}, "`functions` names 'ad', which it lacks. Did you mean 'add'?"),
    ],
    ids=["core module", "empty", "unknown import", "wasi:http", "misspelt function"],
)
async def test_what_cannot_be_loaded_is_withheld_with_the_reason(serve, text, wasm, reason):
    bot = await serve(with_kit(wasm), {"kit.wat": text})
    assert f"kit.wat cannot be loaded: {reason}" in (await toolbox(bot)).withheld["kit"]
