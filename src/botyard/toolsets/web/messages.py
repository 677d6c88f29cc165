"""What is sent and received over HTTP, and what a redirect makes of a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from yarl import URL

from botyard.common.hosts import Hosts
from botyard.toolsets.web.guard import HTTP, Refused, check_url

READS = ("GET", "HEAD")
LARGEST_BODY = 5_000_000
"""In bytes, after decompression."""

_REDIRECTS = (301, 302, 303, 307, 308)
# A key can be under any name, so what may go on to another site is listed, and not what may not.
_FOR_ANY_SITE = ("accept", "accept-language", "range", "user-agent")
# These would let a request mean something other than the method and host that were decided on.
_RESERVED = re.compile(
    r"host|connection|upgrade|content-length|transfer-encoding|x-(http-)?method(-override)?"
)


def checked_headers(headers: dict[str, str]) -> dict[str, str]:
    """With lower-case names."""
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ValueError(f"{name!r} is not a header name")
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
            raise ValueError(f"the value of {name} cannot contain line breaks or other control characters")
        if _RESERVED.fullmatch(name.lower().replace("_", "-")):
            raise ValueError(f"the header {name} cannot be set. Leave it out")
    return {name.lower(): value for name, value in headers.items()}


@dataclass(frozen=True)
class Response:
    url: URL
    status: int
    reason: str
    headers: Mapping[str, str]
    content_type: str
    charset: str | None
    body: bytes
    cut_off: bool
    """The body went on past the request's `largest_body`."""

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {self.reason}".rstrip()

    @property
    def text(self) -> str:
        try:
            return self.body.decode(self.charset or "utf-8", errors="replace")
        except LookupError:  # The request has been made, so a made-up charset must not fail it.
            return self.body.decode(errors="replace")


@dataclass(frozen=True)
class Request:
    method: str
    url: URL
    headers: Mapping[str, str] = field(default_factory=dict)
    """With lower-case names."""
    body: bytes | None = None
    largest_body: int = LARGEST_BODY
    """Of the response."""

    def redirected_by(self, response: Response, hosts: Hosts) -> "Request | None":
        """The request to make next, if the response is a redirect to follow."""
        if response.status not in _REDIRECTS or "Location" not in response.headers:
            return None
        try:
            url = check_url(self.url.join(URL(response.headers["Location"])), hosts, HTTP)
        except ValueError:
            raise Refused(f"{self.url.host} redirected to something that is not an address.") from None
        if (self.url.scheme, url.scheme) == ("https", "http"):
            raise Refused(f"Refused: {self.url.host} redirected from https to the unencrypted {url}.")

        headers = self.headers
        if not same_site(self.url, url):
            headers = {name: value for name, value in headers.items() if name in _FOR_ANY_SITE}
        becomes_get = response.status == 303 or (response.status in (301, 302) and self.method == "POST")
        if becomes_get and self.method not in READS:
            headers = {name: value for name, value in headers.items() if name != "content-type"}
            return replace(self, method="GET", url=url, headers=headers, body=None)
        return replace(self, url=url, headers=headers)


def same_site(one: URL, other: URL) -> bool:
    return (one.scheme, one.raw_host, one.port) == (other.scheme, other.raw_host, other.port)
