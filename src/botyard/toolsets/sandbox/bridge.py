"""Runs inside a sandbox: joins a loopback port to the proxy's socket, and then becomes the program.

Usage: bridge.py PORT SOCKET PROGRAM [ARGUMENT...]. Only the standard library is there.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from threading import Thread


def copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def join(client: socket.socket, path: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as proxy, suppress(OSError):
        proxy.connect(path)
        outward = Thread(target=copy, args=(client, proxy))
        outward.start()
        copy(proxy, client)
        outward.join()


def main(port: str, path: str, *command: str) -> None:
    listener = socket.create_server(("127.0.0.1", int(port)))
    if os.fork():
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too.
        os.execv(command[0], command)
    os.closerange(0, 2)  # Input and output are the program's.
    while True:
        Thread(target=join, args=(listener.accept()[0], path)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
