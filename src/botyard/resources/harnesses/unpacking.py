"""One commit of a repository to plain files, or the reason why it cannot be a harness."""

import asyncio
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from botyard.common.errors import BotyardError
from botyard.common.git import check_source, fetch_commit, git, public_url
from botyard.common.threads import in_thread
from botyard.definitions.bundles.layout import LOCK, MANIFEST
from botyard.resources.harnesses.merging import SUMS, is_bytecode
from botyard.resources.kinds import USE_THE_SHELL

MOST_FILES = 1000
MOST_MEGABYTES = 20
MOST_DOWNLOADED_MEGABYTES = 100
LONGEST_PATH = 200

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_REFUSED_MODES = {"120000": "is a symbolic link", "160000": "is a submodule"}


class _Entry(NamedTuple):
    mode: str
    kind: str
    blob: str
    size: str
    name: str


def check_url(url: str, ref: str | None) -> None:
    """A URL is written in a file that people commit, so a secret in it must be a `${NAME}`."""
    check_source(url, ref)
    if "${" in public_url(url):
        raise BotyardError("In a harness's URL, ${NAME} can stand only for the user name or the password.")
    if public_url(url) != url and not re.match(r"https?://([^/:]*:)?\$\{\w+\}@", url):
        raise BotyardError(
            f"The URL has a secret in it. Write https://USER:${{NAME}}@HOST/PATH. {USE_THE_SHELL}"
        )


async def unpack(url: str, ref: str | None, env: Mapping[str, str], root: Path, scratch: Path) -> str:
    """Returns the commit, having put its files in `scratch/files`."""
    check_url(url, ref)
    if missing := [name for name in _VARIABLE.findall(url) if not env.get(name)]:
        raise BotyardError(
            f"The URL needs {missing[0]}. Store it with `botyard credential set {missing[0]}`."
        )
    url, repository = _VARIABLE.sub(lambda name: quote(env[name[1]], safe=""), url), scratch / "git"
    fetching = asyncio.ensure_future(fetch_commit(url, ref, repository, base=root))
    try:
        while not fetching.done():
            await asyncio.wait([fetching], timeout=0.25)
            if await in_thread(lambda: _size(repository)) > MOST_DOWNLOADED_MEGABYTES * 1_000_000:
                raise BotyardError(f"The download is over the limit of {MOST_DOWNLOADED_MEGABYTES} MB.")
    finally:
        fetching.cancel()
        await asyncio.wait([fetching])
    commit = fetching.result()

    entries = _checked(await git("--git-dir", repository, "ls-tree", "-rlz", commit, cwd=root))
    wanted = "".join(f"{each.blob}\n" for each in entries).encode()
    blobs = await git("--git-dir", repository, "cat-file", "--batch", cwd=root, stdin=wanted)
    await in_thread(lambda: _write(entries, io.BytesIO(blobs), scratch / "files"))
    return commit


def _size(folder: Path) -> int:
    with suppress(OSError):  # Git is renaming its files meanwhile.
        return sum(path.stat().st_size for path in folder.rglob("*"))
    return 0


def _checked(listing: bytes) -> list[_Entry]:
    if listing.count(b"\0") > MOST_FILES:
        raise BotyardError(f"The harness is over the limit of {MOST_FILES:,} files.")
    lines = (line.partition("\t") for line in listing.decode(errors="surrogateescape").split("\0")[:-1])
    entries = [_Entry._make([*about.split(), name]) for about, _, name in lines]
    folders = {str(parent).casefold() for each in entries for parent in PurePosixPath(each.name).parents}
    seen: set[str] = set()
    for each in entries:
        why = _REFUSED_MODES.get(each.mode) or _fault(each.name)
        if each.name.casefold() in seen or each.name.casefold() in folders:
            why = why or "differs from another path only in case"
        if why:
            raise BotyardError(f"This cannot be a harness, as {each.name[:LONGEST_PATH]!r} {why}.")
        seen.add(each.name.casefold())
    if MANIFEST not in (each.name for each in entries):
        raise BotyardError(f"This is not a harness, as it has no {MANIFEST} at its top.")
    if sum(int(each.size) for each in entries) > MOST_MEGABYTES * 1_000_000:
        raise BotyardError(f"The harness is over the limit of {MOST_MEGABYTES} MB.")
    # Python would run bytecode in place of the source that people read.
    return [each for each in entries if not is_bytecode(each.name)]


def _fault(name: str) -> str | None:
    parts = name.casefold().split("/")
    if {"", ".", "..", ".git"} & set(parts) or not name.isprintable() or "\\" in name:
        return "is not a plain path inside it"
    if parts[0] in (LOCK, SUMS):
        return "is a name that the yard uses"
    return f"is over {LONGEST_PATH} bytes long" if len(name.encode()) > LONGEST_PATH else None


def _write(entries: list[_Entry], blobs: io.BytesIO, folder: Path) -> None:
    for each in entries:
        path = folder / each.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o777 if each.mode == "100755" else 0o666)
        blobs.readline()
        path.write_bytes(blobs.read(int(each.size)))
        blobs.readline()
