import base64
import gzip
import hmac

import pytest

from botyard.definitions.triggers import WebhookSpec
from botyard.runtime.triggers.deliveries import is_authentic, parse_json
from botyard.testing.server import until
from processes import reserved_port
from triggers.hooks import BEARER, SECRET, post

AUTHORIZED = {"Authorization": f"Bearer {SECRET}"}
DIGEST = hmac.digest(SECRET.encode(), b"body", "sha256")


def test_the_example_in_githubs_documentation_is_accepted():
    spec = WebhookSpec(secret="It's a Secret to Everybody")
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_authentic(spec, signature, b"Hello, World!")
    assert not is_authentic(spec, signature, b"Hello, World?")


@pytest.mark.parametrize(
    ("settings", "proof"),
    [
        ({"header": "X-Sig"}, DIGEST.hex().upper()),
        (
            {"header": "X-Sig", "prefix": "v1,", "encoding": "base64"},
            f"v1,{base64.b64encode(DIGEST).decode()}",
        ),
        ({"auth": "bearer"}, f"bearer {SECRET}"),
        ({"auth": "bearer", "header": "X-Gitlab-Token"}, SECRET),
    ],
)
def test_other_forms_of_proof(settings, proof):
    spec = WebhookSpec(secret=SECRET, **settings)
    assert is_authentic(spec, proof, b"body")
    assert not any(is_authentic(spec, each, b"body") for each in ("", proof[:-1], proof + "é\udcff"))
    assert not is_authentic(WebhookSpec(secret="", auth="bearer"), "Bearer ", b"")


async def test_a_signed_delivery_fires_once_even_across_a_restart(serve, hook):
    bot = await hook.serve(serve, webhook={"secret": SECRET}, text="Got {{ payload }}", to="mem:hall")
    signed = {"X-Hub-Signature-256": f"sha256={DIGEST.hex()}", "X-GitHub-Delivery": "1"}
    assert await hook.send(data="other", headers=signed) == 401
    assert await hook.send(data="body", headers=AUTHORIZED) == 401
    assert await hook.send(data="body", headers=signed) == 202
    await bot.restart()
    assert await hook.send(data="body", headers=signed) == 200
    await bot.settle()
    assert {text.removeprefix("(This may be a repeat.)\n\n") for text in bot.texts("hall")} == {"Got body"}
    assert await hook.outcomes() == ["posted"]


async def test_only_accepted_deliveries_use_up_the_rate(serve, hook):
    bot = await hook.serve(serve, webhook=BEARER | {"per_minute": 2, "delivery_id": "payload.id"})
    assert {await hook.send({}, headers={"Authorization": "Bearer no"}) for _ in range(3)} == {401}
    assert [await hook.send({"id": number}) for number in (1, 1, 2, 3, 2)] == [202, 200, 202, 429, 200]
    bot.clock.advance(60)
    assert [await hook.send({"id": 3}), await hook.send({"no": "id"})] == [202, 202]


async def test_bodies(serve, hook):
    await hook.serve(serve, webhook=BEARER | {"max_bytes": 5000}, text="{{ payload | safe }}")

    def typed(media_type, **more):
        return AUTHORIZED | {"Content-Type": media_type} | more

    form = typed("application/x-www-form-urlencoded")
    assert await hook.deliver(data="a=1&b=%C3%A9&b=", headers=form) == ['{"a": "1", "b": ["é", ""]}']
    assert await hook.deliver(data={"payload": '{"a": 1}'}) == ['{"a": 1}']
    assert await hook.deliver(data='{"a": 1}', headers=form) == ['{"a": 1}']
    assert await hook.deliver(data=b"{{ 7 * 7 }} \xff\0") == ["{{ 7 * 7 }} �"]
    assert await hook.deliver({"a": "\ud800", "b": SECRET}) == ['{"a": "?", "b": "[secret]"}']
    for bad in ("{", "[" * 65 + "1" + "]" * 65, "[" * 4000, "9" * 4500):
        assert await hook.send(data=bad, headers=typed("application/json")) == 400
    assert await hook.send(data="x", headers=typed("multipart/form-data")) == 415
    assert await hook.send(data="x" * 5001) == 413
    zipped = typed("text/plain", **{"Content-Encoding": "gzip"})
    assert await hook.send(data=gzip.compress(b"x" * 100_000), headers=zipped) == 413


def test_a_payload_of_very_many_values_is_refused():
    with pytest.raises(ValueError, match="over 50,000 values"):
        parse_json(str([[0, 0]] * 20_000))


async def test_no_credential_is_among_the_headers(serve, hook):
    await hook.serve(serve, text="{{ headers | list }}")
    (names,) = await hook.deliver({}, headers=AUTHORIZED | {"X-Event": "a", "Cookie": "b", "X-Api-Key": "c"})
    assert "x-event" in names
    assert not any(name in names for name in ("authorization", "cookie", "x-api-key"))


async def test_routes_follow_the_file_and_are_on_the_public_port(serve, hook):
    with reserved_port() as public:
        more = {"yard": {"drain": "0s", "http": {"port": hook.port}, "public": {"port": public}}}
        bot = await hook.serve(serve, more)
    assert await post(f"http://127.0.0.1:{public}/hooks/desk/hook") == 202
    bot.configure(hook.yaml(more, webhook={"secret": "${UNSET:-}", "auth": "bearer"}))

    async def is_gone():
        return await hook.send(headers={"Authorization": "Bearer "}) == 404

    await until(is_gone)
    assert "webhook is off" in str(bot.yard.warnings[0])
