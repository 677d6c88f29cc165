"""`botyard init`."""

from pathlib import Path
from typing import Annotated

import typer

from botyard.cli.app import HERE, Directory
from botyard.common.errors import BotyardError

TEMPLATES = Path(__file__).with_name("templates")


def init(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Default: this folder.")] = None,
    channel: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Walk through this platform's set-up, also in an existing yard."),
    ] = None,
    directory: Directory = HERE,
) -> None:
    """Start a yard: a bot.yaml, and a .env for its tokens."""
    from botyard.cli import guiding
    from botyard.definitions.files import default_paths

    root = directory / (folder or "")
    guide = guiding.guide_for(channel) if channel else None
    existing = default_paths(root)
    if existing and not guide:
        raise BotyardError(
            f"{existing[0]} already exists, so nothing was changed. To add a platform, use --channel."
        )
    if not existing:
        _write_yard(root)
    if guide := guide or guiding.offer_guides():
        guiding.walk_through(guide, root)
    there = "" if root == HERE else f" -C {root}"
    online = (
        f"botyard{there} doctor, then botyard{there} run" if guide else f"botyard{there} init --channel NAME"
    )
    print(f"\nTalk to the bot:  botyard{there} chat\nPut it online:    {online}")


def _write_yard(root: Path) -> None:
    from botyard.cli.inspect import schema_text

    try:
        root.mkdir(parents=True, exist_ok=True)
        _create(root / "bot.yaml", (TEMPLATES / "bot.yaml").read_text(encoding="utf-8"))
        _create(root / "bot.schema.json", schema_text())
        _create(root / ".env", (TEMPLATES / "env").read_text(encoding="utf-8"), mode=0o600)
        _ignore_in_git(root / ".gitignore", ".env", ".botyard/")
    except OSError as error:
        raise BotyardError(f"Cannot write {error.filename}: {error.strerror}.") from None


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
