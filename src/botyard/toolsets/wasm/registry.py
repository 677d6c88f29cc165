"""Pulling a component from an OCI registry."""

import asyncio
import hashlib
from base64 import b64encode
from dataclasses import dataclass
from urllib.request import parse_http_list, parse_keqv_list

from pydantic import AliasChoices, BaseModel, Field, ValidationError
from yarl import URL

from botyard.common.errors import BotyardError
from botyard.common.hosts import Hosts
from botyard.common.secrets import remember
from botyard.common.threads import in_thread
from botyard.definitions.wasm import Login
from botyard.toolsets.web.client import send
from botyard.toolsets.web.guard import HTTP, check_url
from botyard.toolsets.web.messages import LARGEST_BODY, Request, Response

LARGEST_COMPONENT = 100_000_000
PULL_S = 600

_LOOPBACK = ("localhost", "127.0.0.1")
_ELSEWHERE = {"docker.io": "registry-1.docker.io"}
_MANIFESTS = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json"


class _Part(BaseModel):
    media_type: str = Field(alias="mediaType")
    digest: str = Field(pattern=r"^sha256:[0-9a-f]{64}$")
    size: int
    platform: dict[str, object] = {}


class _Manifest(BaseModel):
    layers: list[_Part] = []
    manifests: list[_Part] = []
    """If it is an index."""


class _Token(BaseModel):
    token: str = Field(validation_alias=AliasChoices("token", "access_token"))


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


async def pull(image: str, digest: str, login: Login | None) -> bytes:
    host, _, tagged = image.partition("@")[0].partition("/")
    scheme = "http" if host.partition(":")[0] in _LOOPBACK else "https"
    repository = _Repository(URL(f"{scheme}://{_ELSEWHERE.get(host, host)}"), tagged.partition(":")[0], login)
    try:
        async with asyncio.timeout(PULL_S):
            return await repository.component(digest)
    except TimeoutError:
        raise BotyardError(f"{host} did not deliver it within {PULL_S} s") from None
    except ValidationError:
        raise BotyardError(f"{host} did not answer as an OCI registry does") from None


@dataclass
class _Repository:
    registry: URL
    name: str
    login: Login | None
    authorization: str = ""

    async def component(self, digest: str) -> bytes:
        manifest = _Manifest.model_validate_json(await self._verified("manifests", digest))
        if built := [each for each in manifest.manifests if each.platform.get("architecture") == "wasm"]:
            manifest = _Manifest.model_validate_json(await self._verified("manifests", built[0].digest))
        layers = [each for each in manifest.layers if each.media_type.endswith(("/wasm", "+wasm"))]
        if len(layers) != 1:
            raise BotyardError(f"it needs one layer of the type application/wasm, and has {len(layers)}")
        if layers[0].size > LARGEST_COMPONENT:
            raise BotyardError(f"it is larger than {LARGEST_COMPONENT:,} bytes")
        return await self._verified("blobs", layers[0].digest, max(layers[0].size, LARGEST_BODY))

    async def _verified(self, kind: str, digest: str, largest: int = LARGEST_BODY) -> bytes:
        url = self.registry / "v2" / self.name / kind / digest
        response = await self._get(url, self.authorization, largest)
        if response.status == 401 and response.url.origin() == self.registry.origin():
            self.authorization = await self._meet(response.headers.get("WWW-Authenticate", ""))
            response = await self._get(url, self.authorization, largest)
        content = _body_of(response)
        if await in_thread(lambda: digest_of(content)) != digest:
            raise BotyardError(f"what the registry sent does not have the digest {digest}")
        return content

    async def _meet(self, challenge: str) -> str:
        """The Authorization header that a challenge asks for."""
        basic = ""
        if self.login:
            pair = f"{self.login.username}:{self.login.password.get_secret_value()}"
            basic = f"Basic {b64encode(pair.encode()).decode()}"
        scheme, _, rest = challenge.partition(" ")
        if scheme.lower() != "bearer":
            return basic
        terms = parse_keqv_list([each for each in parse_http_list(rest) if each.partition("=")[2]])
        realm = check_url(terms.get("realm", ""), Hosts(), HTTP)
        if realm.scheme not in ("https", self.registry.scheme):
            raise BotyardError(f"the registry wants a sign-in at the unencrypted {realm}")
        query = {"scope": f"repository:{self.name}:pull"}
        query |= {key: terms[key] for key in ("service", "scope") if key in terms}
        token = _Token.model_validate_json(_body_of(await self._get(realm.update_query(query), basic))).token
        remember(token)
        return f"Bearer {token}"

    async def _get(self, url: URL, authorization: str, largest: int = LARGEST_BODY) -> Response:
        """A registry may send us on to any public host, but to no private one besides itself."""
        headers = {"accept": f"{_MANIFESTS}, */*"} | (
            {"authorization": authorization} if authorization else {}
        )
        request = Request("GET", url, headers, largest_body=largest)
        return await send(request, Hosts(["*", self.registry.raw_host or ""]))


def _body_of(response: Response) -> bytes:
    if response.status != 200:
        advice = "Check `login`" if response.status in (401, 403) else "Check the image's name and digest"
        raise BotyardError(f"{response.url.host} answered {response.status_line}. {advice}")
    return response.body
