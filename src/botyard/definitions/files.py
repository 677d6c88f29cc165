"""Which of a yard's files hold definitions, reading them, and noticing that they changed."""

from collections.abc import Hashable, Iterable
from pathlib import Path

from botyard.definitions.problems import Unreadable

DEFAULT_NAMES = ("bot.yaml", "bot.yml")
BOTS_FOLDER = "bots"
HARNESSES_FOLDER = "harnesses"
SCENARIO_ENDINGS = (".test.yaml", ".test.yml")
ENV_FILE = ".env"
LARGEST_FILE = 256 * 1024


def default_paths(root: Path) -> list[Path]:
    return [path for name in DEFAULT_NAMES if _signature(path := root / name)]


def other_paths(root: Path) -> list[Path]:
    return sorted(
        path
        for path in (root / BOTS_FOLDER).glob("*")
        if path.suffix.lower() in (".yaml", ".yml") and not is_draft(path) and not is_scenario_file(path)
    )


def is_draft(path: Path) -> bool:
    """Editors keep their locks and drafts under these prefixes."""
    return path.name.startswith((".", "#", "~"))


def is_scenario_file(path: Path) -> bool:
    return path.name.lower().endswith(SCENARIO_ENDINGS)


def watched_files(root: Path) -> list[Path]:
    """Whether or not they exist. The folder shows when a bot is added."""
    return [*(root / name for name in (*DEFAULT_NAMES, ENV_FILE, BOTS_FOLDER)), *other_paths(root)]


def fingerprint(paths: Iterable[Path]) -> Hashable:
    """Differs once any of the files is written, replaced, made or removed."""
    return tuple((path, _signature(path)) for path in paths)


def _signature(path: Path) -> tuple[int, ...] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise Unreadable(None, "this is not a file, but a folder, a broken link or the like.")
        if path.stat().st_size > LARGEST_FILE:
            raise Unreadable(None, f"the file is over the limit of {LARGEST_FILE // 1024} KiB. Shorten it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Unreadable(None, f"the file cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(line, "the file is not UTF-8. Save it again with the encoding UTF-8.") from None
