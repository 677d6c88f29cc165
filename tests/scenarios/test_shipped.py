import re
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from botyard import Yard

ROOT = Path(__file__).parents[2]
BOTS = [
    "bot.yaml",
    *(f"bots/{file.name}" for file in sorted(ROOT.glob("bots/*.yaml")) if ".test." not in file.name),
]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


@pytest.mark.parametrize("bot", BOTS)
def test_every_shipped_bot_has_scenarios_that_pass(botyard_test, bot):
    assert botyard_test(bot)


@pytest.mark.parametrize("channel", ["telegram", "slack", "discord"])
def test_a_shipped_scenario_passes_through_each_adapter(botyard_test, channel):
    assert botyard_test("bots/front_desk.yaml", named="Expenses", channel=channel)


@pytest.mark.parametrize("page", ["README.md", "docs/testing.md"])
def test_the_examples_pass_against_the_readmes_bot(botyard_test, tmp_path, page):
    (tmp_path / "bot.yaml").write_text(
        next(each for each in blocks("README.md", "yaml") if "catalog:" in each)
    )
    (tmp_path / "orders.py").write_text(
        next(each for each in blocks("README.md", "python") if "@tool" in each)
    )
    for number, example in enumerate(each for each in blocks(page, "yaml") if "scenarios:" in each):
        (tmp_path / f"bot.{number}.test.yaml").write_text(example)
    assert botyard_test(tmp_path)


def test_the_shipped_bots_load_with_no_warning_port_or_template_engine(tmp_path):
    shutil.copy(ROOT / "bot.yaml", tmp_path)
    shutil.copytree(ROOT / "bots", tmp_path / "bots")
    with patch("botyard.common.templates._compile", side_effect=AssertionError):
        yard = Yard(tmp_path, environ={})
    assert yard.warnings == []
    assert not any(trigger.enabled for bot in yard.setup().bots.values() for trigger in bot.triggers)
