"""Runs one command within its limits, and leaves no process of it behind.

It is a process of its own, so that it does this even if the yard is killed. It reads a job as one line of
JSON, and prints how it went. The end of its input means stop. Only the standard library is there.
"""

import ctypes
import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO, Any

POLL_S = 0.05
DISK_POLL_S = 1
SMALLEST_FILE = 4096
"""What an entry counts for at least, so that empty files cannot be made without end."""
SPARE_TASKS = 2000
"""For the command's threads, and for whatever else its user starts meanwhile."""
_PR_SET_CHILD_SUBREAPER = 36
_LINUX = sys.platform == "linux"


class Family:
    """The processes below this one. Orphans are handed to it, so none can leave."""

    def __init__(self) -> None:
        self._older: set[str] = set()
        if _LINUX:
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def members(self) -> list[int]:
        if not _LINUX:
            return []
        running = set(filter(str.isdigit, os.listdir("/proc")))  # noqa: PTH208
        self._older &= running
        born, children = self._parent_and_birth("self")[1], defaultdict(list)
        for pid in running - self._older:
            with suppress(OSError, IndexError):
                parent, birth = self._parent_and_birth(pid)
                children[parent].append(int(pid))
                if birth < born:
                    self._older.add(pid)
        found = [os.getpid()]
        for member in found:
            found += children.pop(member, ())
        return found[1:]

    def end(self, leader: int) -> None:
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                for pid in self.members():
                    with suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                time.sleep(0.005)

    @staticmethod
    def _parent_and_birth(pid: str) -> tuple[int, int]:
        fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
        return int(fields[1]), int(fields[19])


class Output(Thread):
    """Keeps the start and the end, however much there is."""

    def __init__(self, pipe: IO[bytes], each_end: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._each_end = pipe, each_end
        self.head, self.tail, self.size = b"", b"", 0

    def run(self) -> None:
        while chunk := os.read(self._pipe.fileno(), 1 << 16):
            room = self._each_end - len(self.head)
            self.head += chunk[:room]
            self.tail = (self.tail + chunk[room:])[-self._each_end :]
            self.size += len(chunk)


class Measure(Thread):
    """Follows the size of a folder."""

    def __init__(self, folder: str) -> None:
        super().__init__(daemon=True)
        self._folder = folder
        self.size = 0

    def run(self) -> None:
        while True:
            time.sleep(DISK_POLL_S)
            self.size = size_of(self._folder)


def size_of(folder: str) -> int:
    total, left = 0, [folder]
    while left:
        with suppress(OSError), os.scandir(left.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    total += max(entry.stat(follow_symlinks=False).st_blocks * 512, SMALLEST_FILE)
                    left += [entry.path] if entry.is_dir(follow_symlinks=False) else []
    return total


def memory_of(pid: int) -> int:
    """Without the files that it has mapped, which the system can drop."""
    with suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_bytes().splitlines()
        kinds = (b"RssAnon:", b"RssShmem:", b"VmSwap:")
        return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(kinds))
    return 0


def watch(job: dict[str, Any], leader: int, family: Family) -> int | str:
    """The command's exit status, or else the name of the limit that it broke."""
    deadline, disk = time.monotonic() + job["seconds"], Measure(job["measured"])
    if job["measured"] and job["file_bytes"]:
        disk.start()
    pause = 0.002  # Most commands end at once.
    while not select.select([sys.stdin], [], [], pause)[0]:
        pause = min(2 * pause, POLL_S)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == leader:
                    return os.waitstatus_to_exitcode(ended[1])
        members = family.members()
        broken = {
            "time": time.monotonic() > deadline,
            "processes": len(members) > job["processes"],
            "memory": sum(map(memory_of, members)) > job["memory_bytes"],
            "disk": disk.size > job["disk_bytes"],
        }
        if limit := next(filter(broken.get, broken), None):
            return limit
    return "stopped"


def _restrict(job: dict[str, Any]) -> None:
    """What the kernel holds it to between two looks.

    Its limits on memory are not used: they go by what one process reserves, and Java and Go reserve a lot.
    """
    os.nice(10)
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: job["file_bytes"]}
    with suppress(OSError):  # Only Linux has these files.
        # The limit counts all of the user's threads, so it starts from what the machine has now.
        tasks = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        limits[resource.RLIMIT_NPROC] = tasks + job["processes"] + SPARE_TASKS
        Path("/proc/self/oom_score_adj").write_text("1000")  # If memory runs out, it goes and the yard stays.
    for kind, most in limits.items():
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (most, most))


def main() -> None:
    job, family = json.loads(sys.stdin.readline()), Family()
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(1))
    try:
        command = subprocess.Popen(
            job["argv"],
            cwd=job["cwd"],
            env=job["env"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=job["descriptors"],
            start_new_session=True,
            preexec_fn=lambda: _restrict(job),
        )
    except (OSError, ValueError) as error:
        sys.exit(getattr(error, "strerror", None) or str(error))
    assert command.stdout
    output = Output(command.stdout, job["each_end"])
    try:
        output.start()
        ending = watch(job, command.pid, family)
    finally:
        family.end(command.pid)
    if ending != "stopped":
        output.join(timeout=5)
        report = {
            "ending": ending,
            "head": output.head.decode("latin-1"),
            "tail": output.tail.decode("latin-1"),
            "size": output.size,
            "disk_bytes": size_of(job["measured"]) if job["measured"] else 0,
        }
        json.dump(report, sys.stdout)


if __name__ == "__main__":
    main()
