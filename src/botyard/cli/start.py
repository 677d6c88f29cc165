"""`botyard init`."""

from pathlib import Path
from typing import Annotated

import typer

from botyard.cli.app import HERE, Directory
from botyard.common.errors import BotyardError

TEMPLATES = Path(__file__).with_name("templates")


def init(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Default: this folder.")] = None,
    directory: Directory = HERE,
) -> None:
    """Start a yard: a bot.yaml, and a .env for its tokens."""
    from botyard.cli.inspect import schema_text
    from botyard.definitions.files import default_paths

    root = directory / (folder or "")
    if existing := default_paths(root):
        raise BotyardError(f"{existing[0]} already exists, so nothing was changed.")
    try:
        root.mkdir(parents=True, exist_ok=True)
        _create(root / "bot.yaml", (TEMPLATES / "bot.yaml").read_text(encoding="utf-8"))
        _create(root / "bot.schema.json", schema_text())
        _create(root / ".env", (TEMPLATES / "env").read_text(encoding="utf-8"), mode=0o600)
        _ignore_in_git(root / ".gitignore", ".env", ".botyard/")
    except OSError as error:
        raise BotyardError(f"Cannot write {error.filename}: {error.strerror}.") from None
    there = "" if root == HERE else f" -C {root}"
    print(
        f"\nTalk to the bot:  botyard{there} chat\n"
        f"Put it online:    add tokens to .env, then botyard{there} run"
    )


def _create(file: Path, text: str, mode: int = 0o666) -> None:
    if file.exists():
        print(f"Kept {file}")
        return
    file.touch(mode)
    file.write_text(text, encoding="utf-8")
    print(f"Wrote {file}")


def _ignore_in_git(file: Path, *patterns: str) -> None:
    present = file.read_bytes() if file.exists() else b""
    missing = [pattern.encode() for pattern in patterns if pattern.encode() not in present.splitlines()]
    if missing:
        file.write_bytes(b"\n".join([*present.splitlines(), *missing, b""]))
        print(f"Wrote {file}")
