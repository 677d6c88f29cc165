import logging
from pathlib import Path

from botyard.common.logs import without_secrets

_AS_TEXT = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")


def log_to_stderr(*, verbose: bool) -> None:
    install(logging.StreamHandler(), logging.DEBUG if verbose else logging.INFO)


def log_to_file(root: Path) -> None:
    """For commands whose screen is a conversation."""
    folder = root / ".botyard"
    folder.mkdir(mode=0o700, exist_ok=True)
    install(logging.FileHandler(folder / "terminal.log", encoding="utf-8", delay=True), logging.WARNING)


def install(handler: logging.Handler, own_level: int, formatter: logging.Formatter = _AS_TEXT) -> None:
    handler.addFilter(without_secrets)  # For the libraries' logs as well as ours.
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("botyard").setLevel(own_level)
