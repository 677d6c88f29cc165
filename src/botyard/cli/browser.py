"""`botyard browser`: signing a bot in and out."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, Directory, group, in_yard, transact
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction
    from botyard.toolsets.browser.state import Entries
    from botyard.yard import Yard

Bot = Annotated[str, typer.Argument(metavar="BOT")]

app = group("Sign a bot's browser in and out.")


@app.command()
def login(
    bot: Bot,
    url: Annotated[str, typer.Argument(metavar="URL")],
    save: Annotated[
        Path | None,
        typer.Option("--save", metavar="FILE", help="Start clean, and write the login to a file instead."),
    ] = None,
    directory: Directory = HERE,
) -> None:
    """Open a window in which you sign in for the bot."""
    if not url.lower().startswith(("http://", "https://")):
        raise typer.BadParameter("it must start with http:// or https://", param_hint="URL")

    async def into_file(file: Path) -> None:
        await _load()
        from botyard.toolsets.browser.by_hand import save_file

        save_file(file, await _sign_in(os.environ, url, {}))
        print(f"Saved, unencrypted, in {file}. On the server: botyard browser import {bot} {file.name}")

    async def into_yard(yard: "Yard") -> None:
        await _load()
        from botyard.toolsets.browser.by_hand import summary
        from botyard.toolsets.browser.vault import Vault

        vault = Vault(yard.facilities, yard.setup().bot(bot).id)
        before = (await vault.read()).entries
        after = await _sign_in(yard.facilities.env, url, before)
        await vault.revise(before, after)
        print(f"Saved. {bot} has cookies or storage for {summary(after) or 'no site'}.")

    if save:
        import asyncio

        asyncio.run(into_file(save))
    else:
        in_yard(directory, into_yard)


@app.command("import")
def import_(
    bot: Bot, file: Annotated[Path, typer.Argument(metavar="FILE")], directory: Directory = HERE
) -> None:
    """Add the logins in a Playwright storage state file."""

    async def add(yard: "Yard") -> None:
        await _load()
        from botyard.toolsets.browser.by_hand import load_file, summary
        from botyard.toolsets.browser.vault import Vault

        vault = Vault(yard.facilities, yard.setup().bot(bot).id)
        if not (entries := await load_file(yard.facilities.env, file)):
            raise BotyardError(f"{file} holds no login, or only cookies that have expired.")
        await vault.revise({}, entries)
        print(f"Imported the logins for {summary(entries)}. Delete {file} now, as it is not encrypted.")

    in_yard(directory, add)


@app.command()
def reset(bot: Bot, directory: Directory = HERE) -> None:
    """Forget all of a bot's logins."""

    def forget(tx: "Transaction", setup: "Setup") -> None:
        tx.logins.delete(bot=setup.bot(bot).id)

    transact(directory, forget)
    print(f"{bot} is signed out of every site.")


async def _load() -> None:
    from botyard.toolsets.browser import load

    await load()


async def _sign_in(env: Mapping[str, str], url: str, entries: "Entries") -> "Entries":
    from botyard.toolsets.browser.by_hand import check_screen, sign_in

    check_screen()
    print("Sign in, and then close the window.", flush=True)
    return await sign_in(env, url, entries)
