"""Reading a webhook's request: whether it is the sender's, what it holds, and whether it is a repeat."""

import base64
import hashlib
import hmac
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from botyard.common.secrets import is_secret_name
from botyard.common.templates import evaluate
from botyard.definitions.triggers import WebhookSpec

DEEPEST = 64
MOST_VALUES = 50_000
DELIVERY_HEADERS = ("x-github-delivery", "idempotency-key", "webhook-id", "x-delivery-id")
FORM = "application/x-www-form-urlencoded"


def proof_header(spec: WebhookSpec) -> str:
    return spec.header or ("Authorization" if spec.auth == "bearer" else "X-Hub-Signature-256")


def proof_prefix(spec: WebhookSpec) -> str:
    if spec.prefix is not None:
        return spec.prefix
    if proof_header(spec).lower() not in ("authorization", "x-hub-signature-256", "x-hub-signature"):
        return ""
    return "Bearer " if spec.auth == "bearer" else f"{spec.algorithm}="


def is_authentic(spec: WebhookSpec, offered: str, body: bytes) -> bool:
    """`offered` is the value of the proof's header. A bearer's token does not depend on the body."""
    secret, prefix = spec.secret.get_secret_value().encode(), proof_prefix(spec)
    if not spec.is_on or not offered.lower().startswith(prefix.lower()):
        return False
    proof, expected = offered[len(prefix) :].strip().encode(errors="replace"), secret
    if spec.auth == "hmac":
        digest = hmac.digest(secret, body, spec.algorithm)
        is_hex = spec.encoding == "hex"
        proof, expected = (
            (proof.lower(), digest.hex().encode()) if is_hex else (proof, base64.b64encode(digest))
        )
    # Hashed first, so that not even a token's length shows in the time taken.
    return hmac.compare_digest(hashlib.sha256(proof).digest(), hashlib.sha256(expected).digest())


def harmless_headers(spec: WebhookSpec, headers: Mapping[str, str]) -> dict[str, str]:
    """In lower case, and without any that proves who the sender is."""

    def is_proof(name: str) -> bool:
        secret = is_secret_name(name) and name not in DELIVERY_HEADERS and not name.endswith("event-key")
        named = any(word in name for word in ("authorization", "signature", "cookie"))
        return secret or named or name == proof_header(spec).lower()

    return {name.lower(): value for name, value in headers.items() if not is_proof(name.lower())}


def parse_body(body: bytes, media_type: str) -> Any:
    """Raises a ValueError that the sender can be shown."""
    text = body.decode("utf-8-sig", errors="replace")
    if not text.strip():
        return {}
    # Unless it is told otherwise, curl calls any body a form.
    if media_type.endswith(("/json", "+json")) or (media_type == FORM and text.lstrip()[0] in "{["):
        return parse_json(text)
    if media_type != FORM:
        return text
    fields = parse_qs(text, keep_blank_values=True, max_num_fields=1_000)
    if list(fields) == ["payload"] and fields["payload"][0].startswith("{"):  # How GitHub sends a form.
        return parse_json(fields["payload"][0])
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def parse_json(text: str) -> Any:
    try:
        return bounded(json.loads(text))
    except RecursionError:
        raise ValueError(f"it is nested more than {DEEPEST} deep") from None


def bounded(payload: Any) -> Any:
    """Storing a payload takes time for each value in it, and stack for each level."""
    level, values = [payload], 0
    for _ in range(DEEPEST + 1):
        holders = [
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        ]
        if not (level := [part for holder in holders for part in holder]):
            return {} if payload is None else payload
        if (values := values + len(level)) > MOST_VALUES:
            raise ValueError(f"it has over {MOST_VALUES:,} values")
    raise ValueError(f"it is nested more than {DEEPEST} deep")


def delivery_id(spec: WebhookSpec, payload: Any, headers: Mapping[str, str]) -> str | None:
    """Hashed, as the sender chooses its length."""
    if spec.delivery_id:
        found = evaluate(spec.delivery_id, {"payload": payload, "headers": headers})
    else:
        found = next((headers[name] for name in DELIVERY_HEADERS if name in headers), None)
    return None if found in (None, "") else hashlib.sha256(json.dumps(found).encode()).hexdigest()
