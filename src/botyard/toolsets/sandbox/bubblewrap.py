"""Finding bubblewrap, and making sure that it can do its job here."""

import shutil
import subprocess
import sys

from botyard.common.errors import BotyardError

ISOLATION = (
    "--unshare-all",
    "--unshare-user",  # `--unshare-all` would go on without one.
    "--die-with-parent",
    "--new-session",
    *("--cap-drop", "ALL"),
)
DEVICES = ("--proc", "/proc", "--dev", "/dev")


def find() -> str:
    if sys.platform != "linux":
        raise BotyardError(
            "A sandbox can be made only on Linux. Run the yard there or, to run with no sandbox, "
            "remove a toolset's grants or give a workspace provider `sandbox: none`."
        )
    if not (bwrap := shutil.which("bwrap")):
        raise BotyardError("The sandbox needs bubblewrap. Install it, as with `apt-get install bubblewrap`.")
    trial = [bwrap, *ISOLATION, "--ro-bind", "/", "/", *DEVICES, bwrap, "--version"]
    tried = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={})
    if tried.returncode:
        raise BotyardError(
            f"The sandbox cannot be made here ({tried.stderr.strip()}). "
            "Let bubblewrap use user namespaces: see docs/sandbox.md."
        )
    return bwrap
