"""How a Procrastinate worker reaches the database. Only a yard on PostgreSQL imports this.

A worker stops, and aborts its jobs, at the first query that fails. So here each is tried until it works.
Each is also a transaction of its own, so a node that freezes holds no lock through this connection.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic
from typing import Any

import psycopg
from procrastinate.connector import BaseAsyncConnector, Notify
from procrastinate.manager import JobManager
from psycopg import sql
from psycopg.rows import DictRow, dict_row

from botyard.common.logs import get_logger
from botyard.store.databases import Postgres, job_tables
from botyard.store.jobs import ALIVE, KEPT_FOR, SILENCE_S
from botyard.store.line import RECONNECT_EVERY_S, Unreachable
from botyard.store.store import Store

SETTLING_S = 3.0
"""Longer than a node takes to reconnect and beat once, and short enough that it would not seem dead."""
_COULD_START = "status = 'todo' AND lock NOT IN (SELECT lock FROM procrastinate_jobs WHERE status = 'doing')"

log = get_logger(__name__)


class PatientConnector(BaseAsyncConnector):
    def __init__(self, store: Store) -> None:
        assert isinstance(store.database, Postgres)
        self._store = store
        self._database = store.database
        self._connection: psycopg.AsyncConnection[DictRow] | None = None
        self._alone = asyncio.Lock()
        self._last_complaint = ""

    async def close_async(self) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.close()

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        await self.execute_query_all_async(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return (await self.execute_query_all_async(query, **arguments))[0]

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        while True:
            async with self._alone:
                try:
                    self._connection = self._connection or await self._connect()
                    cursor = await self._connection.execute(query, arguments)
                    return await cursor.fetchall() if cursor.description else []
                except psycopg.Error as error:
                    await self.close_async()
                    self._complain(error)
            if not self._store.is_patient:
                raise Unreachable(self._database)
            await asyncio.sleep(RECONNECT_EVERY_S)

    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        """What is missed between two connections is found by the worker's next poll."""
        while True:
            with suppress(psycopg.Error):
                async with await self._connect() as connection:
                    for channel in channels:
                        await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                    async for heard in connection.notifies():
                        # Another application's Procrastinate may share the channel, and our jobs' numbers.
                        if "job_inserted" in heard.payload:
                            await on_notification(channel=heard.channel, payload=heard.payload)
            await asyncio.sleep(RECONNECT_EVERY_S)

    async def _connect(self) -> psycopg.AsyncConnection[DictRow]:
        url = self._database.url.render_as_string(hide_password=False)
        connection = await psycopg.AsyncConnection.connect(
            url, autocommit=True, row_factory=dict_row, **self._database.connect_args
        )
        await connection.execute(job_tables.FIND_THEM)
        return connection

    def _complain(self, error: psycopg.Error) -> None:
        """The store tells of an outage. Two workers that reach for one lock are no fault."""
        if self._store.is_reachable and not isinstance(error, psycopg.IntegrityError):
            if error.sqlstate and not error.sqlstate.startswith("57") and str(error) != self._last_complaint:
                log.error("The job queue cannot be used, and will be tried again: %s", error)
            self._last_complaint = str(error)


class Roll(JobManager):
    """Keeps this node among the living workers, and says when it can judge the others."""

    def __init__(self, store: Store, *, serves: bool) -> None:
        super().__init__(PatientConnector(store))
        self.worker_id = 0
        self.is_enrolled = asyncio.Event()
        self._node = store.node
        self._serves = serves
        self._last_beat = self._unbroken_since = monotonic()

    @property
    def has_settled(self) -> bool:
        """After an outage every heartbeat is old, and the other nodes must be given time to send one."""
        return monotonic() - self._last_beat < SETTLING_S <= monotonic() - self._unbroken_since

    async def register_worker(self) -> int:
        self.worker_id = await super().register_worker()
        await self.update_heartbeat(self.worker_id)
        self.is_enrolled.set()
        return self.worker_id

    async def update_heartbeat(self, worker_id: int) -> None:
        with suppress(Unreachable):  # The next may get through, while the node's turns still drain.
            await self._beat(worker_id)

    async def _beat(self, worker_id: int) -> None:
        """It brings back a worker whose row was pruned, which could otherwise fetch nothing again."""
        await self.connector.execute_query_async(
            """
            INSERT INTO procrastinate_workers (id, node, serves) OVERRIDING SYSTEM VALUE
            VALUES (%(id)s, %(node)s, %(serves)s)
            ON CONFLICT (id) DO UPDATE SET last_heartbeat = now(), node = %(node)s, serves = %(serves)s
            """,
            id=worker_id,
            node=self._node,
            serves=self._serves,
        )
        if monotonic() - self._last_beat >= SETTLING_S:
            self._unbroken_since = monotonic()
        self._last_beat = monotonic()

    async def stalled_jobs(self) -> dict[int, str]:
        """The conversation of each, as in the two below."""
        stalled = await self.get_stalled_jobs(seconds_since_heartbeat=SILENCE_S)
        return {
            job.id: job.lock for job in stalled if job.id and job.lock and job.worker_id != self.worker_id
        }

    async def own_jobs(self) -> dict[int, str]:
        return await self._jobs("status = 'doing' AND worker_id = %(id)s", id=self.worker_id)

    async def jobs_without_a_worker(self, queues: list[str]) -> dict[int, str]:
        return await self._jobs(f"queue_name = ANY(%(queues)s) AND {_COULD_START}", queues=queues)

    async def kept_jobs(self) -> dict[int, str]:
        """Those that only wait for the node that they are kept for."""
        return await self._jobs(f"strpos(queue_name, '{KEPT_FOR}') > 0 AND {_COULD_START}")

    async def offer_to_all(self, job_ids: list[int]) -> None:
        queue = f"split_part(queue_name, '{KEPT_FOR}', 1)"
        await self.connector.execute_query_async(
            f"UPDATE procrastinate_jobs SET queue_name = {queue} WHERE id = ANY(%(ids)s)", ids=job_ids
        )

    async def count_servers(self) -> int:
        return len(await self.connector.execute_query_all_async(f"{ALIVE} AND serves"))

    async def delete_job(self, job_id: int) -> None:
        """Unlike `finish_job`, it can be repeated, and does not mind that the job was taken over."""
        await self.connector.execute_query_async(
            "DELETE FROM procrastinate_jobs WHERE id = %(id)s", id=job_id
        )

    async def _jobs(self, where: str, **values: Any) -> dict[int, str]:
        query = f"SELECT id, lock FROM procrastinate_jobs WHERE {where}"
        return {
            row["id"]: row["lock"] for row in await self.connector.execute_query_all_async(query, **values)
        }
