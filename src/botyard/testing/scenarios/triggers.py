"""Firing a trigger in a scenario. A webhook is signed, and goes over loopback as a sender's would."""

import base64
import hmac
from contextlib import aclosing

import aiohttp

from botyard.definitions.bots import Http, YardSpec
from botyard.definitions.triggers import WebhookSpec
from botyard.runtime.listener import Handler, Listener
from botyard.runtime.triggers import deliveries
from botyard.runtime.triggers.declared import stored
from botyard.runtime.triggers.firing import fire
from botyard.runtime.triggers.viewing import webhook_path
from botyard.runtime.triggers.webhooks import Webhooks
from botyard.testing.scenarios.scenario import Failure
from botyard.testing.scenarios.spec import Fire
from botyard.yard import Yard


class _Door(Listener):
    """One whose addresses we learn."""

    def __init__(self) -> None:
        super().__init__(YardSpec(http=Http(port=0)))
        self.urls: dict[str, str] = {}

    async def add(self, method: str, path: str, handler: Handler) -> str:
        self.urls[path] = await super().add(method, path, handler)
        return self.urls[path]


async def set_off(yard: Yard, bot_id: str, step: Fire) -> None:
    setup = yard.setup()
    bot = setup.bots[bot_id]
    if (spec := bot.trigger(step.id)) and spec.webhook:
        await _deliver(yard, webhook_path(bot_id, step.id), spec.webhook, step)
    else:
        await yard.store.write(lambda tx: fire(tx, setup, stored(tx, bot, step.id), tx.now))


async def _deliver(yard: Yard, path: str, spec: WebhookSpec, step: Fire) -> None:
    body = step.payload.encode()
    media_type = "application/json" if body.lstrip().startswith((b"{", b"[")) else "text/plain"
    headers = {"content-type": media_type, deliveries.proof_header(spec).lower(): _proof(spec, body)}
    headers |= {name.lower(): value for name, value in step.headers.items()}
    async with aclosing(_Door()) as door:
        await Webhooks(yard.facilities, yard.setup, door).match_setup()
        async with aiohttp.request("POST", door.urls[path], data=body, headers=headers) as response:
            if not response.ok:
                raise Failure(f"The webhook was refused with HTTP {response.status}: {await response.text()}")


def _proof(spec: WebhookSpec, body: bytes) -> str:
    proof = spec.secret.get_secret_value()
    if spec.auth == "hmac":
        digest = hmac.digest(proof.encode(), body, spec.algorithm)
        proof = digest.hex() if spec.encoding == "hex" else base64.b64encode(digest).decode()
    return deliveries.proof_prefix(spec) + proof
