"""What `botyard doctor` says of a machine."""

import aiohttp
from yarl import URL

from botyard.channel import Diagnosis
from botyard.definitions.bots import Http
from botyard.definitions.machines import MachineSpec
from botyard.runtime.machines.wire import ROUTE

PATIENCE_S = 10
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}


async def diagnose_machine(machine: MachineSpec, served_at: Http | None) -> Diagnosis:
    """Only the process that serves the yard knows what is connected, so it is asked."""
    if not machine.is_on:
        return Diagnosis("off, because its token is empty")
    if served_at is None:
        return Diagnosis(
            "it is not connected", "Start `botyard run`, and `botyard connect URL` on the machine."
        )
    url = URL.build(scheme="http", host=_LOOPBACK.get(served_at.host, served_at.host), port=served_at.port)
    try:
        async with aiohttp.request(
            "GET",
            url.with_path(ROUTE),
            headers={"Authorization": f"Bearer {machine.token.get_secret_value()}"},
            timeout=aiohttp.ClientTimeout(total=PATIENCE_S),
            raise_for_status=True,
        ) as response:
            offers = (await response.json())["offers"]
    except (aiohttp.ClientError, TimeoutError):
        fix = "Restart `botyard run` with the same variables as here, and a fixed port in yard.http."
        return Diagnosis(f"the yard does not answer to its token at {url}", fix)
    if offers:
        return Diagnosis(f"it is connected, with {offers}")
    return Diagnosis("it is not connected", "Run `botyard connect URL` on the machine.")
