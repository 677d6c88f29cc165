"""`botyard doctor`."""

import json
from typing import TYPE_CHECKING

import typer

from botyard.cli.app import HERE, AsJson, Directory, in_yard, printable
from botyard.common.secrets import redact

if TYPE_CHECKING:
    from botyard.yard import Yard


def doctor(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """Test the yard's tokens, scopes and programs, and say how to fix what is wrong."""
    from botyard.cli.examining import examine

    async def look(yard: "Yard") -> bool:
        rows = []
        async for subject, found in examine(yard):
            verdict = "error" if found.fatal else "warning" if found.fix else "ok"
            about, fix = redact(found.about), redact(found.fix)
            rows.append({"status": verdict, "subject": subject, "about": about, "fix": fix})
            if not as_json:
                print(printable(f"{verdict:8}{subject}: {about}" + (f"\n{'':8}Fix: {fix}" if fix else "")))
        if as_json:
            print(json.dumps(rows, indent=2))
        return any(row["status"] == "error" for row in rows)

    raise typer.Exit(1 if in_yard(directory, look) else 0)
