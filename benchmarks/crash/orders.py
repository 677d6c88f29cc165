"""The benchmark's toolset. Each run of its tool leaves a line in a file that the yard knows nothing of."""

import asyncio
from pathlib import Path

from botyard import tool

EFFECTS = "effects.txt"


@tool
async def place(order: str) -> str:
    """Place an order."""
    await asyncio.sleep(0.02)
    with Path(EFFECTS).open("a") as file:
        file.write(f"{order}\n")
    await asyncio.sleep(0.02)
    return "placed"
