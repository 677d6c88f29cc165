from textwrap import dedent, indent

import pytest

from botyard.testing.scenarios import load_scenarios, run_scenario

BOT = """
id: shop
instructions: Sell.
owners: ["telegram:42"]
toolsets: [system, misc, orders, {id: web, tools: web_fetch}, {id: bot, tools: schedule}]
agents:
  billing: {instructions: Bill., toolsets: []}
catalog:
  orders: {python: orders.py}
channels:
  telegram: {token: "${TELEGRAM_BOT_TOKEN}", allow: [77]}
"""

ORDERS = '''
from pathlib import Path

from botyard import ToolContext, tool

@tool
def refund(order: int) -> str:
    """Refund an order."""
    with Path(__file__).with_name("refunds.txt").open("a") as ledger:
        ledger.write(f"{order}\\n")
    return f"Refunded {order}"

@tool(permission="read")
def whoami(context: ToolContext) -> str:
    """Say who is calling."""
    return f"{context.role} {context.now:%a %H:%M} {dict(context.credentials)}"
'''


class Shop:
    """A yard, and a scenario file beside its bot."""

    def __init__(self, root):
        self.root = root
        self.configure()
        self.write("orders.py", ORDERS)

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(dedent(text))

    def configure(self, more="", replacing=("", "")):
        self.write("bot.yaml", BOT.replace(*replacing) + dedent(more))

    def script(self, steps, top=""):
        """The first step is on line 4."""
        steps = indent(dedent(steps).strip(), " " * 6)
        self.write("bot.test.yaml", f"scenarios:\n  - name: It\n    steps:\n{steps}\n{dedent(top)}")

    async def run(self, **options):
        (scenario,) = load_scenarios(self.root)
        return await run_scenario(scenario, **options)

    async def passes(self, steps, top="", **options):
        self.script(steps, top)
        result = await self.run(**options)
        assert result.passed, result.report()
        return result

    async def fails(self, steps, top="", **options):
        self.script(steps, top)
        result = await self.run(**options)
        assert not result.passed, result.report()
        return result

    @property
    def refunds(self):
        ledger = self.root / "refunds.txt"
        return ledger.read_text().split() if ledger.exists() else []


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shop(tmp_path)
