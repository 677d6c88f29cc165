"""For tests of a machine that is connected to a yard."""

import json
import sys
from pathlib import Path

TOKEN = "5f1c9a7e03b84d62a9e17c40f8b3d5e6"
AGENT = [sys.executable, str(Path(__file__).parent / "coding_agents" / "obedient.py")]


def write_machine(folder, **settings):
    """A machine's file, beside a `project` that it lists and an `elsewhere` that it does not."""
    for name in ("project", "elsewhere"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "elsewhere" / "diary").write_text("Dear diary")
    (folder / ".env").write_text(f"BOTYARD_MACHINE_TOKEN={TOKEN}")
    (folder / "machine.yaml").write_text(json.dumps({"directories": ["project"]} | settings))
    return folder / "machine.yaml"
