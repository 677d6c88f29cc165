"""The tables that the benchmarks print, in Markdown."""

from collections.abc import Iterable, Sequence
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
    def cells(row: Row) -> Sequence[str]:
        ratio = "" if row.ratio is None else f"{row.ratio:.2f} ×"
        reached = {True: "yes", False: "NO", None: ""}[row.reached]
        return row.measure, row.ours, row.baseline, ratio, row.target, reached

    print_table([title, "Botyard", baseline, "Ratio", "Target", "Reached"], map(cells, rows))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    Console(width=160).print(table)
