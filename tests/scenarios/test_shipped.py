import re
from pathlib import Path

import pytest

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
