"""What a bot file may say about an MCP server."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import PositiveFloat, model_validator

from botyard.definitions.fields import Credentials, Many, Matching, Secret, Spec

Url: TypeAlias = Annotated[
    str, Matching(r"https?://[^\s/?#]+\S*", "must be a URL, starting https:// or http://")
]

_ONLY_WITH = {"command": ("args", "env", "cwd"), "url": ("headers", "oauth")}


class OAuthSpec(Spec):
    scopes: Many[str] | None = None
    """Default: those that the server suggests."""
    issuer: Url | None = None
    """The authorization server. Default: the one that the server names."""
    client_id: str | None = None
    """For an authorization server at which clients cannot register themselves."""
    client_secret: Secret | None = None
    redirect_uri: Url | None = None
    """The loopback address, with a port, that `client_id` was registered with."""
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"
    """With `client_credentials`, nobody has to log in."""

    @model_validator(mode="after")
    def _whole_client(self) -> Self:
        if self.grant == "client_credentials" and not self.client_secret:
            raise ValueError("client_credentials needs 'client_id', 'client_secret' and 'issuer'")
        if self.client_secret and not self.client_id:
            raise ValueError("'client_secret' needs 'client_id'")
        if self.client_id and not self.issuer:
            raise ValueError("'client_id' needs 'issuer', the authorization server that it is registered at")
        return self


class McpSpec(Spec):
    command: str | None = None
    """A program that speaks MCP on its standard streams."""
    args: Many[str] = []
    env: Credentials = {}
    """The program's variables, besides the binding's `credentials` and basics such as PATH."""
    cwd: str | None = None
    """Where the program runs. Default: the yard's folder."""
    url: Url | None = None
    """A server that speaks streamable HTTP."""
    headers: Credentials = {}
    """Sent with each request, as are the binding's `credentials`, which win."""
    oauth: OAuthSpec = OAuthSpec()
    """Only where `botyard mcp login` cannot find these out by itself."""
    timeout_s: PositiveFloat = 60
    """The longest that one call may take."""
    disabled: bool = False

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs exactly one of 'command' and 'url'")
        absent = "url" if self.command else "command"
        for key in _ONLY_WITH[absent]:
            if getattr(self, key) != McpSpec.model_fields[key].default:
                raise ValueError(f"'{key}' goes only with '{absent}'")
        return self
