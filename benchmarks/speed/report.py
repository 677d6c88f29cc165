"""The tables that the benchmark prints."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    baseline: str = ""
    ratio: float | None = None
    target: str = ""
    reached: bool | None = None


def compared(
    measure: str, ours: float, baseline: float, *, at_most: float | None = None, at_least: float | None = None
) -> Row:
    ratio, target, reached = ours / baseline, "", None
    if at_most is not None:
        target, reached = f"at most {at_most:g} ×", ratio <= at_most
    if at_least is not None:
        target, reached = f"at least {at_least:g} ×", ratio >= at_least
    return Row(measure, f"{ours:.1f}", f"{baseline:.1f}", ratio, target, reached)


def show(title: str, baseline: str, rows: Iterable[Row]) -> None:
    table = Table(title, "Botyard", baseline, "Ratio", "Target", "Reached", box=box.MARKDOWN)
    for row in rows:
        ratio = "" if row.ratio is None else f"{row.ratio:.2f} ×"
        reached = {True: "yes", False: "NO", None: ""}[row.reached]
        table.add_row(row.measure, row.ours, row.baseline, ratio, row.target, reached)
    Console(width=160).print(table)
