"""A bot with a tool that asks, for the tests of Pending and the timeline."""

from visiting import ANY_PORT

TOOLS = '''
from pathlib import Path

from botyard import tool


@tool
def refund(order: int, note: str = ""):
    """Refund."""
    with (Path(__file__).parent / "refunds.log").open("a") as log:
        print(order, file=log)
    return f"Refunded {order}"
'''
SHOP = """
toolsets: [system, misc, shop]
catalog: {shop: {python: shop_tools.py}}
agents: {billing: {instructions: Refund., description: Money., toolsets: [system, shop]}}
"""
SCRIPTED = {"Accept": "application/json"}


async def open_shop(serve, refunds="ask", more=""):
    settings = f"{ANY_PORT}{SHOP}permissions: {{shop__refund: {refunds}}}\n{more}"
    return await serve(settings, {"shop_tools.py": TOOLS})


def refunds(bot):
    log = bot.root / "refunds.log"
    return log.read_text().split() if log.exists() else []
