"""`botyard mcp`: logging in to servers, and saving their lists of tools."""

from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, Directory, group, in_yard
from botyard.common.errors import BotyardError
from botyard.common.names import suggest

if TYPE_CHECKING:
    from botyard.definitions.catalog import CatalogEntry
    from botyard.toolsets.mcp.oauth import Login
    from botyard.yard import Yard

Server = Annotated[str, typer.Argument(metavar="SERVER", help="Its id in `catalog`.")]

app = group("Log in to MCP servers, and save their lists of tools.")


@app.command()
def login(
    server: Server,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Open the address on another machine, and paste the answer.")
    ] = False,
    directory: Directory = HERE,
) -> None:
    """Let the yard use a server that asks for OAuth."""

    async def work(yard: "Yard") -> None:
        spec = _entry(yard, server).mcp
        if spec and spec.oauth.grant == "client_credentials":
            raise BotyardError(f"{server} uses client credentials, and needs no login.")
        account = await _login(yard, server)
        await (account.by_hand(_visit) if no_browser else account.in_browser())

    in_yard(directory, work)
    print(f"Logged in to {server}.")


@app.command()
def logout(server: Server, directory: Directory = HERE) -> None:
    """Revoke and forget a server's tokens."""

    async def work(yard: "Yard") -> bool:
        return await (await _login(yard, server)).forget()

    revoked = in_yard(directory, work)
    print(f"Logged out of {server}{', and its tokens are revoked' if revoked else ''}.")


@app.command()
def snapshot(server: Server, directory: Directory = HERE) -> None:
    """Save a server's list of tools, for scenarios to use in its place."""

    async def work(yard: "Yard") -> None:
        from botyard.testing.scenarios.served import save_snapshot
        from botyard.tools import Mount

        entry, setup = _entry(yard, server), yard.setup()
        bound = (each for each in setup.mounts() if each.toolset == server)
        mount = next(bound, Mount(setup.default.id, server, entry, entry))
        await setup.servers.ready([mount], yard.facilities)
        listing = setup.servers.listing(mount)
        if listing.problem:
            raise BotyardError(f"{server} is not available: {listing.problem}")
        file = save_snapshot(yard.root, server, listing.tools)
        print(f"Saved {len(listing.tools)} tools in {file.name}. Commit it with your scenarios.")

    in_yard(directory, work)


def _entry(yard: "Yard", server: str) -> "CatalogEntry":
    served = yard.setup().catalog.served
    if server not in served:
        raise BotyardError(f"The catalog has no server '{server}'. {suggest(server, served)}")
    return served[server]


async def _login(yard: "Yard", server: str) -> "Login":
    from botyard.common.extras import import_extra

    spec = _entry(yard, server).mcp
    if spec is None or spec.url is None:
        raise BotyardError(f"{server} has no `url`, so it has no login. Give it its keys in `credentials`.")
    module = await import_extra("botyard.toolsets.mcp.oauth", "mcp")
    account: Login = module.Login(server, spec, yard.facilities)
    return account


async def _visit(url: str) -> str:
    from botyard.common.threads import in_thread

    print(f"Open this in any browser:\n\n{url}\n\nIt ends at a page that does not load.", flush=True)
    return str(await in_thread(lambda: typer.prompt("Paste that page's address"))).strip()
