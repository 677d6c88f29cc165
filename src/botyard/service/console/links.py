"""Sign-in links."""

from datetime import timedelta
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL
from botyard.service import tokens
from botyard.yard import Yard

SIGN_IN = "/sign-in"
LINK_LASTS = timedelta(hours=1)


def note_address(yard: Yard, address: str) -> None:
    """For `botyard console`, since the port may be a spare one."""
    _address_file(yard).write_text(address)


async def sign_in_link(yard: Yard) -> str:
    if not (yard.is_served and _address_file(yard).exists()):
        raise BotyardError("The console is served by `botyard run`. Start that first.")
    _, secret = await yard.store.write(lambda tx: tokens.issue(tx, "sign_in", LOCAL, LINK_LASTS))
    return f"{_address_file(yard).read_text()}{SIGN_IN}?code={secret}"


def _address_file(yard: Yard) -> Path:
    return yard.facilities.state_folder / "console.url"
