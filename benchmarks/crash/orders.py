"""The benchmark's toolset. Each run of its tool leaves a line in a file that the yard knows nothing of."""

import asyncio
from pathlib import Path

from botyard import tool

EFFECTS = "effects.txt"


@tool
async def place(order: str, seconds: float) -> str:
    """Place an order, which takes that long."""
    await asyncio.sleep(seconds / 2)
    with Path(EFFECTS).open("a") as file:
        file.write(f"{order}\n")
    await asyncio.sleep(seconds / 2)
    return "placed"
