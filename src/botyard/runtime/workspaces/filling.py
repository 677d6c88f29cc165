"""Making a workspace's folder from its template: under another name, so that it is there whole or not."""

import asyncio
import os
import shutil
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock, Timeout

from botyard.common.errors import BotyardError
from botyard.common.git import fetch_into, git, public_url
from botyard.common.threads import in_thread
from botyard.definitions.files import watched_files
from botyard.definitions.workspaces import TemplateSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.granted import NOTHING_OFF_LIMITS, off_limits
from botyard.runtime.workspaces.paths import Paths, remove_tree

POLL_S = 0.05
_DRAFT = "draft-"


async def fill(facilities: Facilities, paths: Paths, template: TemplateSpec) -> None:
    try:
        await in_thread(lambda: paths.top.mkdir(mode=0o700, parents=True, exist_ok=True))
        async with _alone(paths.top / "lock"):
            if not await in_thread(paths.work.is_dir):
                draft = await in_thread(lambda: _new_draft(paths))
                await _fill(facilities, draft, template)
                await in_thread(lambda: draft.rename(paths.work))
    except OSError as error:
        why = f"{error.strerror} ({Path(error.filename or '').name})" if error.strerror else "a copy failed"
        raise BotyardError(
            f"The workspace could not be made: {why}. Check its template and its provider's `folder`."
        ) from None


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


@asynccontextmanager
async def _alone(file: Path) -> AsyncIterator[None]:
    """Among calls that run side by side, and among processes."""
    lock = FileLock(file)
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            await asyncio.sleep(POLL_S)
    try:
        yield
    finally:
        lock.release()


def _new_draft(paths: Paths) -> Path:
    for abandoned in paths.top.glob(f"{_DRAFT}*"):
        with suppress(BotyardError):  # A git that outlived a kill may still be writing there.
            remove_tree(abandoned)
    return Path(mkdtemp(prefix=_DRAFT, dir=paths.top))


async def _fill(facilities: Facilities, draft: Path, template: TemplateSpec) -> None:
    if url := template.clones:
        await fetch_into(url, template.branch, draft, base=facilities.code)
        await git("checkout", "--quiet", "-b", "work", cwd=draft)
        await git("remote", "add", "--", "origin", public_url(url), cwd=draft)
    if source := template.folder:
        await in_thread(lambda: _copy(facilities, source, draft))
    if template.git and not await in_thread(lambda: is_repository(draft)):
        await git("init", "--quiet", "--template=", "--initial-branch=main", cwd=draft)
    await in_thread(lambda: _write(draft, template.files))


def _copy(facilities: Facilities, written: str, draft: Path) -> None:
    """Links stay links. The yard's own files stay behind, and so do the other workspaces."""
    source = (facilities.code / Path(written).expanduser()).resolve()
    own = [*watched_files(facilities.code), facilities.code / ".git", draft.parent.parent]
    hidden = off_limits(facilities).hidden | {path.resolve() for path in own}
    if not source.is_dir() or any(map(source.is_relative_to, hidden)):
        raise BotyardError(
            f"The template's folder {written} does not exist, or is the yard's own data. Correct `folder`."
        )

    def left_out(directory: str, names: list[str]) -> list[str]:
        return [name for name in names if (path := Path(directory, name)) in hidden or _is_special(path)]

    shutil.copytree(source, draft, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    for directory, _, files in os.walk(draft):  # A template may be kept read-only.
        for path in (Path(directory, name) for name in ("", *files)):
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | stat.S_IWUSR)


def _is_special(path: Path) -> bool:
    return stat.S_IFMT(path.lstat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


def _write(draft: Path, files: dict[str, str]) -> None:
    disk = Disk(draft, NOTHING_OFF_LIMITS)
    for path, text in files.items():
        disk.write(f"/{path}", text.encode(), 0o755 if text.startswith("#!") else None)
