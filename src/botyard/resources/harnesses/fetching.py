"""Getting the files of a harness's commits, and keeping those that are needed."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from botyard.common.errors import BotyardError
from botyard.common.git import GitError
from botyard.definitions.bundles.lock import Lock
from botyard.resources.harnesses.places import Place
from botyard.resources.harnesses.unpacking import unpack

SHORTEST_COMMIT = 7


async def fetch(place: Place, env: Mapping[str, str]) -> str:
    asked = await place.exclusively(place.lock)
    commit = await _download(place, asked.url, asked.ref, env)
    await place.exclusively(lambda: place.note_fetched(asked, commit))
    return commit


async def fetched(place: Place, lock: Lock, expected: str) -> str:
    """The commit that was fetched last. Raises if it is not the one expected, where one is."""
    if not (commit := await place.exclusively(lambda: place.fetched(lock))):
        raise BotyardError(f"Fetch {place.name} first, to see what its ref leads to.")
    if expected and not (len(expected) >= SHORTEST_COMMIT and commit.startswith(expected.lower())):
        raise BotyardError(
            f"The commit that was fetched last is {commit}, and not that one. Look at it first."
        )
    return commit


async def installed(place: Place, lock: Lock, env: Mapping[str, str]) -> Path | None:
    """The files of the installed commit as they came, if they can still be had."""
    folder = place.cache / str(lock.commit)
    if not folder.exists():  # As in a new clone of the yard.
        try:
            await _download(place, lock.url, lock.commit, env)
        except GitError:
            return None
    return folder


async def _download(place: Place, url: str, ref: str | None, env: Mapping[str, str]) -> str:
    with TemporaryDirectory(prefix="botyard-harness-") as scratch:
        commit = await unpack(url, ref, env, place.root, Path(scratch))
        await place.exclusively(lambda: place.keep(Path(scratch, "files"), commit))
    return commit
