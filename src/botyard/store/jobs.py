"""Procrastinate's jobs, from inside our own transactions. A job is a conversation that has work."""

from typing import Any

import sqlalchemy as sa

from botyard.common.words import TERMINAL
from botyard.store.records import Conversation

TASK = "take_turns"
SILENCE_S = 7
"""After which a worker counts as dead."""

ALIVE = f"""
    SELECT id FROM procrastinate_workers WHERE last_heartbeat > clock_timestamp() - interval '{SILENCE_S} s'
"""


def queue_of(bot: str, *, in_terminal: bool) -> str:
    """A worker takes only the jobs of the bots that it knows, and a terminal only those of terminals."""
    return f"{bot} in a terminal" if in_terminal else bot


class Jobs:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def defer(self, conversation: Conversation) -> None:
        """At most one waits for a conversation. None is scheduled for later, which would block its lock."""
        if self._connection.dialect.name == "postgresql":
            self._run(
                """
                INSERT INTO procrastinate_jobs (queue_name, task_name, lock, queueing_lock)
                VALUES (%(queue)s, %(task)s, %(id)s, %(id)s)
                ON CONFLICT (queueing_lock) WHERE status = 'todo' DO UPDATE SET queue_name = %(queue)s
                """,
                queue=queue_of(conversation.home, in_terminal=conversation.channel == TERMINAL),
                task=TASK,
                id=conversation.id,
            )

    def exists(self, job_id: int) -> bool:
        return self._run("SELECT FROM procrastinate_jobs WHERE id = %(id)s", id=job_id)

    def delete(self, job_id: int) -> bool:
        return self._run("DELETE FROM procrastinate_jobs WHERE id = %(id)s", id=job_id)

    def is_stalled(self, job_id: int) -> bool:
        """Whether its worker has died, or has gone without finishing it."""
        stalled = (
            f"SELECT FROM procrastinate_jobs WHERE id = %(id)s AND coalesce(worker_id, 0) NOT IN ({ALIVE})"
        )
        return self._run(stalled, id=job_id)

    def are_served(self) -> bool:
        """Whether a worker is alive that is not merely a terminal's."""
        return self._run(f"{ALIVE} AND serves")

    def has_worker_on(self, node: str) -> bool:
        return self._connection.dialect.name == "postgresql" and self._run(
            f"{ALIVE} AND node = %(node)s", node=node
        )

    def set_leading(self, node: str, *, leads: bool) -> None:
        since = "clock_timestamp()" if leads else "NULL"
        self._run(f"UPDATE procrastinate_workers SET leads_since = {since} WHERE node = %(node)s", node=node)

    def is_led_by_another(self, node: str) -> bool:
        """The leader is whichever living server took the lead last."""
        leader = f"{ALIVE} AND serves AND leads_since IS NOT NULL ORDER BY leads_since DESC LIMIT 1"
        return self._run(
            f"SELECT FROM procrastinate_workers WHERE id = ({leader}) AND node <> %(node)s", node=node
        )

    def _run(self, statement: str, **values: Any) -> bool:
        """Says whether it came upon any row."""
        cursor = self._connection.connection.cursor()
        cursor.execute(statement, values)
        return cursor.rowcount > 0
