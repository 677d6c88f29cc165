"""Procrastinate's jobs, from inside our own transactions. A job is a conversation that has work."""

from hashlib import sha256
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
_KEEPER = f"SELECT node FROM botyard_keepers k WHERE lock = %(id)s AND EXISTS ({ALIVE} AND node = k.node)"
KEPT_FOR = "@"
"""In a queue's name, it comes before the one node that takes from it."""


def queue_of(bot: str, *, in_terminal: bool) -> str:
    """A worker takes only the jobs of the bots that it knows, and a terminal only those of terminals.

    It is a digest, as Procrastinate notifies under a queue's name, which leaves that 40 bytes.
    """
    return sha256(f"{bot} {in_terminal}".encode()).hexdigest()[:16]


class Jobs:
    def __init__(self, connection: sa.Connection, node: str) -> None:
        self._connection = connection
        self._node = node
        self.are_shared = connection.dialect.name == "postgresql"

    def defer(self, conversation: Conversation) -> None:
        """At most one waits for a conversation. None is scheduled for later, which would block its lock."""
        if self.are_shared:
            self._run(
                f"""
                INSERT INTO procrastinate_jobs (queue_name, task_name, lock, queueing_lock)
                VALUES (concat(%(queue)s::text, '{KEPT_FOR}' || ({_KEEPER})), %(task)s, %(id)s, %(id)s)
                ON CONFLICT (queueing_lock) WHERE status = 'todo'
                DO UPDATE SET queue_name = excluded.queue_name
                """,
                queue=queue_of(conversation.home, in_terminal=conversation.channel == TERMINAL),
                task=TASK,
                id=conversation.id,
            )

    def keep_here(self, conversation_id: str) -> None:
        """Offer its next jobs to this node first, which has something of it in memory."""
        self._run(
            "DELETE FROM botyard_keepers WHERE lock = %(id)s OR since < now() - interval '1 day'",
            id=conversation_id,
        )
        self._run(
            "INSERT INTO botyard_keepers VALUES (%(id)s, %(node)s, now())",
            id=conversation_id,
            node=self._node,
        )

    def is_kept_here(self, conversation_id: str) -> bool:
        return not self.are_shared or self._run(
            "SELECT FROM botyard_keepers WHERE lock = %(id)s AND node = %(node)s",
            id=conversation_id,
            node=self._node,
        )

    def other_servers(self, *, silent_too: bool = False) -> list[str]:
        if not self.are_shared:
            return []
        others = (
            f"SELECT node FROM procrastinate_workers WHERE serves AND node <> %s AND (%s OR id IN ({ALIVE}))"
        )
        return list(self._connection.exec_driver_sql(others, (self._node, silent_too)).scalars())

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
        return self.are_shared and self._run(f"{ALIVE} AND node = %(node)s", node=node)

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
