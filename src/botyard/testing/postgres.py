"""A throwaway PostgreSQL server on a loopback port."""

import os
import shutil
import subprocess
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

from botyard.common.errors import BotyardError
from botyard.testing.server import reserved_port


def programs() -> Path | None:
    """Debian keeps them off the PATH."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or next(reversed(installed), None)
    return Path(initdb).resolve().parent if initdb else None


class PostgresServer:
    def __init__(self, *, durable: bool = True, **settings: str) -> None:
        """`settings` are those of postgresql.conf."""
        if (found := programs()) is None:
            raise BotyardError("PostgreSQL's server is not installed. On Debian: apt-get install postgresql")
        self._programs = found
        self._settings = {"fsync": str(durable), **settings}
        self._numbers = count(1)
        self._user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.

    def __enter__(self) -> Self:
        self._folder = Path(mkdtemp(prefix="botyard-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._reservation = ExitStack()
        self.port = self._reservation.enter_context(reserved_port())
        self._run(
            "initdb", "--username=botyard", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            **self._settings,
        }
        (self._folder / "postgresql.auto.conf").write_text(
            "".join(f"{k} = '{v}'\n" for k, v in settings.items())
        )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)
        self._reservation.close()

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", f"--log={self._folder}/server.log")

    def stop(self) -> None:
        """As a crash would: connections are cut, and the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, *, like: str = "template1", encoding: str = "UTF8") -> str:
        """Returns its URL. `like` is another's name or URL."""
        name = f"yard{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]} ENCODING '{encoding}'")
        return self._url(name)

    def drop(self, url: str) -> None:
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name: str) -> str:
        return f"postgresql://botyard@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement: Any) -> None:
        import psycopg

        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), *arguments, f"--pgdata={self._folder}"]
        ended = subprocess.run(command, user=self._user, cwd=self._folder, capture_output=True, text=True)
        if ended.returncode:
            raise BotyardError(f"{program} failed: {ended.stderr}")
