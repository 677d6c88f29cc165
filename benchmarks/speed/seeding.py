"""A big yard, made by copying in bulk the rows that real turns have left in a small one."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.fakes import QUESTION, REPLY, InstantModel
from benchmarks.speed.subjects import Subject
from botyard.store.records import new_id
from botyard.testing.script import Answer, Call

DATABASE = Path(".botyard/botyard.db")
SETTLE_S = 0.5
"""Time for a turn's last commits, which follow its post."""
WEEK_S = 7 * 24 * 3600

# The people whose turns are copied. The copies take the numbers after theirs.
LONG_CHATTER, ASKED, SCHEDULER, CHATTER = 100_000, 200_000, 300_000, 400_000


@dataclass(frozen=True)
class Sizes:
    chats: int = 100_000
    messages: int = 10_000
    """In the one long chat."""
    waits: int = 10_000
    schedules: int = 10_000


@dataclass(frozen=True)
class _Original:
    """What one turn added."""

    person_id: int
    rows: dict[str, tuple[int, int]]
    """For each table, its last row before the turn and after it."""


async def seed(root: Path, small: Subject, model: InstantModel, sizes: Sizes) -> None:
    question = Call("system__ask_user", prompt="Which day?", timeout_s=WEEK_S)
    reminder = Call("bot__schedule", action="create", text="Water the plants.", every="7d")
    chat = await _record(small, model, CHATTER, REPLY, [REPLY])
    wait = await _record(small, model, ASKED, "Which day?", [question])
    schedule = await _record(small, model, SCHEDULER, "Scheduled", [reminder, REPLY])
    turn = await _record(small, model, LONG_CHATTER, REPLY, [REPLY])

    def copy_all() -> None:
        (root / DATABASE).parent.mkdir(parents=True)
        shutil.copy(small.root / "bot.yaml", root)
        with (
            closing(sqlite3.connect(small.root / DATABASE)) as source,
            closing(sqlite3.connect(root / DATABASE)) as database,
        ):
            source.backup(database)
            database.executescript("PRAGMA journal_mode=OFF; PRAGMA cache_size=-500000")
            _multiply(database, chat, sizes.chats)
            _multiply(database, wait, sizes.waits)
            _multiply(database, schedule, sizes.schedules)
            _multiply(database, turn, sizes.messages // 2, same_chat=True)
            database.commit()

    await asyncio.to_thread(copy_all)


def count_rows(root: Path, *tables: str) -> list[int]:
    with closing(sqlite3.connect(root / DATABASE)) as database:
        return [database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]


async def _record(
    yard: Subject, model: InstantModel, person: int, expected: str, answers: list[Answer]
) -> _Original:
    before = await _last_rows(yard.root)
    model.queue(*answers)
    await yard.telegram.exchange(person, QUESTION, expected)
    after = await _last_rows(yard.root)
    rows = {table: (before[table], after[table]) for table in after if after[table] > before[table]}
    return _Original(int(yard.telegram.person_id(person)), rows)


async def _last_rows(root: Path) -> dict[str, int]:
    await asyncio.sleep(SETTLE_S)
    with closing(sqlite3.connect(root / DATABASE)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {
            table: database.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0]
            for table in tables
            if not table.startswith("sqlite_")
        }


def _multiply(
    database: sqlite3.Connection, original: _Original, total: int, *, same_chat: bool = False
) -> None:
    """Each copy has ids of its own and, unless it is in the same chat, a person of its own."""
    rows = {table: ends for table, ends in original.rows.items() if not same_chat or table != "conversations"}
    highest = max(database.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] for table in rows)
    stride = max(last - first for first, last in rows.values())
    database.execute("CREATE TEMP TABLE copies (shift INTEGER PRIMARY KEY, tag TEXT, person TEXT)")
    database.executemany(
        "INSERT INTO copies VALUES (?, ?, ?)",
        ((highest + number * stride, new_id(8), original.person_id + number) for number in range(1, total)),
    )

    def copied(name: str, kind: str) -> str:
        value = f'source."{name}"'
        if kind == "DATETIME":  # Or the long chat would count as a flood.
            return f"datetime({value}, '-1 hour')"
        if same_chat and name in ("conversation_id", "root_id"):
            return value
        if name in ("id", "key", "subject") or name.endswith("_id"):
            tagged = f"iif({value} = '', '', copies.tag || {value})"
            return f"{value} + copies.shift" if kind == "INTEGER" else tagged
        if kind in ("TEXT", "JSON") and not same_chat:
            return f"replace({value}, '{original.person_id}', copies.person)"
        return value

    for table, ends in rows.items():
        columns = database.execute("SELECT name, type FROM pragma_table_info(?)", [table]).fetchall()
        database.execute(
            f"INSERT INTO {table} SELECT {', '.join(copied(*column) for column in columns)} "
            f"FROM copies CROSS JOIN {table} AS source WHERE source.rowid > ? AND source.rowid <= ?",
            ends,
        )
    database.execute("DROP TABLE copies")
