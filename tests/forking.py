"""Runs `botyard` as a process of its own, forked from one that has done the slow imports."""

import multiprocessing
import os
import sys
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["warm_imports"])


class Forked:
    """With as much of `subprocess.Popen` as the tests use. Its streams are files."""

    def __init__(self, arguments, *, cwd, env, stdin, stdout, stderr):
        with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
            forkserver.ensure_running()
        streams = [str(stdin), str(stdout), str(stderr)]
        self._process = _CONTEXT.Process(target=_run, args=([*map(str, arguments)], cwd, dict(env), streams))
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self._process.pid, number)


def _run(arguments, cwd, env, streams):
    from botyard.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, file in enumerate(streams):
        os.dup2(os.open(file, os.O_WRONLY | os.O_APPEND if descriptor else os.O_RDONLY), descriptor)
    sys.stdin = os.fdopen(0)
    sys.stdout, sys.stderr = (os.fdopen(descriptor, "w", buffering=1) for descriptor in (1, 2))
    sys.argv = ["botyard", *arguments]
    main()
