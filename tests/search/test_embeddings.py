"""With a model, and for each way of not having one."""

import asyncio
import importlib
import sys
import threading

import pytest

from botyard.search import searcher
from botyard.testing.server import until
from many_tools import YARD, kit, shown

BY_MEANING = "Will it rain or snow in Oslo?"


@pytest.fixture
def onnx():
    return importlib.import_module("botyard.search.onnx")


async def test_the_real_model_selects_by_meaning_from_the_hub_or_a_folder(serve, onnx, monkeypatch):
    monkeypatch.setattr(searcher, "PATIENCE_S", 200)
    bot = await serve(YARD + "yard: {search: {embeddings: true}}", kit())
    await bot.say(BY_MEANING)
    before = shown(bot)
    assert "forecast" in before
    await bot.say("Brilliant, I appreciate it")
    assert shown(bot) == before

    (bot.root / "minilm").symlink_to(onnx.fetch("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", {}))
    bot.configure(YARD + "yard: {search: {model: minilm, floor: 0.25}}")
    await bot.say(f"/new {BY_MEANING}")
    assert shown(bot) == ["forecast"]


@pytest.mark.parametrize(
    ("installed", "complaint"),
    [(True, "There is no onnx/model_quantized.onnx in"), (False, "The search extra")],
)
async def test_keywords_stand_in_for_a_missing_model(serve, caplog, monkeypatch, installed, complaint):
    if not installed:
        monkeypatch.setitem(sys.modules, "botyard.search.onnx", None)
    bot = await serve(YARD + "yard: {search: {model: ./nowhere, floor: 0.9}}", kit())
    await bot.say("weather")
    assert "forecast" in shown(bot)
    await bot.say("refund")
    assert "refund" in shown(bot)
    assert caplog.text.count(complaint) == 1


async def test_a_stalled_download_holds_nothing_up_and_a_failed_one_is_tried_again(
    serve, onnx, monkeypatch, caplog
):
    attempts, cut_off = asyncio.Queue(), threading.Event()
    loop = asyncio.get_running_loop()

    def fetch(*_):
        loop.call_soon_threadsafe(attempts.put_nowait, None)
        cut_off.wait()
        raise ConnectionError("the line is dead")

    monkeypatch.setattr(onnx, "fetch", fetch)
    monkeypatch.setattr(searcher, "PATIENCE_S", 0)
    bot = await serve(YARD + "yard: {search: {embeddings: true}}", kit())
    await bot.say("weather")
    assert "forecast" in shown(bot)

    await attempts.get()
    cut_off.set()
    await until(lambda: "the line is dead" in caplog.text)
    await bot.advance(601)
    await bot.say("refund")
    await attempts.get()
