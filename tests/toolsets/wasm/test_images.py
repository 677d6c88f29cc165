import json
from base64 import b64encode

import pytest
from aiohttp import web
from pydantic import ValidationError
from wasmtime import wat2wasm

from botyard.common.errors import BotyardError
from botyard.definitions.wasm import Login, WasmSpec
from botyard.testing.server import LoopbackServer
from botyard.toolsets.wasm.registry import LARGEST_COMPONENT, digest_of, pull
from botyard.toolsets.web.messages import LARGEST_BODY
from components import PURE, kit, results, with_kit

LOGIN = Login(username="ann", password="correct-horse")
BASIC = f"Basic {b64encode(b'ann:correct-horse').decode()}"
ZEROS = f"sha256:{'0' * 64}"


class Registry(LoopbackServer):
    """It sends a client to another server for blobs, as the large ones do."""

    def __init__(self):
        super().__init__()
        self.content = {}
        self.wants = self.token_wants = self.blobs_at = None
        self.seen = []
        self.app.router.add_get("/token", self._token)
        self.app.router.add_get("/v2/team/kit/{kind}/{digest}", self._get)

    @property
    def image(self):
        return f"{self.url.removeprefix('http://')}/team/kit:1.0"

    def put(self, content, kind="application/vnd.oci.image.manifest.v1+json"):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.content[digest_of(content)] = content
        return {"mediaType": kind, "digest": digest_of(content), "size": len(content)}

    def push(self, component, **changes):
        return self.put({"layers": [self.put(component, "application/wasm") | changes]})["digest"]

    async def _token(self, request):
        assert dict(request.query) == {"service": "fake", "scope": "repository:team/kit:pull,push"}
        if request.headers.get("Authorization") != self.token_wants:
            raise web.HTTPUnauthorized
        return web.json_response({"access_token": "a-pull-token"})

    async def _get(self, request):
        self.seen.append(request.headers.get("Authorization"))
        if self.wants and self.seen[-1] != self.wants:
            terms = f'realm="{self.url}/token",service="fake",scope="repository:team/kit:pull,push"'
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": f"{self.wants.split()[0]} {terms}"})
        if self.blobs_at and request.match_info["kind"] == "blobs":
            raise web.HTTPTemporaryRedirect(self.blobs_at + request.path)
        if request.match_info["digest"] not in self.content:
            raise web.HTTPNotFound
        return web.Response(body=self.content[request.match_info["digest"]])


@pytest.fixture
async def registry():
    async with Registry() as server:
        yield server


async def test_an_image_is_pulled_once_and_then_works_offline(serve):
    async with Registry() as registry:
        digest = registry.push(bytes(wat2wasm(PURE)))
        bot = await serve(with_kit({"image": f"{registry.image}@{digest}"}))
        assert await results(bot, kit("add", a=1, b=2)) == ["3"]
    await bot.restart()
    assert await results(bot, kit("add", a=3, b=4)) == ["7"]


@pytest.mark.parametrize(
    ("wants", "token_wants", "login"),
    [("Bearer a-pull-token", None, None), ("Bearer a-pull-token", BASIC, LOGIN), (BASIC, None, LOGIN)],
    ids=["anonymous token", "token for a login", "basic"],
)
async def test_a_challenge_is_met_and_the_answer_goes_to_no_other_server(registry, wants, token_wants, login):
    async with Registry() as blobs:
        blobs.content = registry.content
        registry.wants, registry.token_wants, registry.blobs_at = wants, token_wants, blobs.url
        assert await pull(registry.image, registry.push(b"component"), login) == b"component"
    assert (registry.seen, blobs.seen) == ([None, wants, wants], [None])


async def test_a_missing_login_is_named(registry):
    registry.wants, registry.token_wants = "Bearer a-pull-token", BASIC
    with pytest.raises(BotyardError, match=r"HTTP 401 Unauthorized\. Check `login`"):
        await pull(registry.image, registry.push(b"component"), None)


async def test_an_index_leads_to_its_wasm_image_which_may_be_larger_than_a_page(registry):
    large = bytes(LARGEST_BODY + 1)
    manifest = registry.put({"layers": [registry.put(large, "application/vnd.wasm.content.layer.v1+wasm")]})
    other = registry.put({"layers": []}) | {"platform": {"architecture": "amd64"}}
    index = registry.put({"manifests": [other, manifest | {"platform": {"architecture": "wasm"}}]})
    assert digest_of(await pull(registry.image, index["digest"], None)) == digest_of(large)


@pytest.mark.parametrize("part", ["manifest", "layer"])
async def test_content_that_has_been_swapped_is_refused(registry, part):
    digest = registry.push(b"component")
    swapped = digest if part == "manifest" else digest_of(b"component")
    registry.content[swapped] += b" "
    with pytest.raises(BotyardError, match=f"does not have the digest {swapped}"):
        await pull(registry.image, digest, None)


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        ({"size": LARGEST_COMPONENT + 1}, "larger than 100,000,000 bytes"),
        (
            {"mediaType": "application/vnd.oci.image.layer.v1.tar+gzip"},
            "one layer of the type application/wasm",
        ),
        ({"digest": "../../token"}, "did not answer as an OCI registry does"),
    ],
)
async def test_an_unfit_layer_is_not_fetched(registry, layer, reason):
    with pytest.raises(BotyardError, match=reason):
        await pull(registry.image, registry.push(b"component", **layer), None)
    assert len(registry.seen) == 1


@pytest.mark.parametrize(
    ("spec", "mistake"),
    [
        ({"image": "registry.example/kit:latest"}, "must be pinned"),
        ({"image": "kit", "digest": ZEROS}, "is not an image"),
        ({"image": f"registry.example/kit@{ZEROS}", "digest": digest_of(b"")}, "Keep one of the two"),
        ({"file": "kit.wasm", "digest": "abc"}, "is not a digest"),
        ({}, "exactly one of 'file' and 'image'"),
    ],
)
def test_a_mistake_in_the_entry_is_named(spec, mistake):
    with pytest.raises(ValidationError, match=mistake):
        WasmSpec(**spec)
