"""`botyard token`."""

import json
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, in_yard, print_rows
from botyard.cli.resource import even_if_broken
from botyard.cli.service import Bot, Principal
from botyard.common.durations import parse_duration

if TYPE_CHECKING:
    from botyard.store.records import Token
    from botyard.yard import Yard

LONGEST_LABEL = 100

Expose = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES",
        help="Open only these: chat, events, pending, sessions, a2a, toolsets and tools. Use commas.",
    ),
]

app = group("Make and revoke tokens for the HTTP API and A2A.")


@app.command()
def create(
    principal: Principal,
    bot: Bot = None,
    expires: Annotated[str | None, typer.Option(metavar="DURATION", help="Like 30d. Default: never.")] = None,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "",
    expose: Expose = None,
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """Print a new token. It cannot be shown again."""
    lasts = None if expires is None else _lifetime(expires)
    if len(label) > LONGEST_LABEL or not label.isprintable():
        raise typer.BadParameter(f"use one line of at most {LONGEST_LABEL} characters", param_hint="--label")
    # An empty name stays and is refused, so that an unset variable cannot expose everything.
    names = list(dict.fromkeys(name.strip() for each in expose or () for name in each.split(",")))

    async def issue(yard: "Yard") -> tuple["Token", str]:
        from botyard.service import tokens
        from botyard.service.access import Access
        from botyard.service.errors import ServiceError
        from botyard.service.tools import ToolService

        access = Access.to(yard, principal, bot)
        try:
            await ToolService(access, expose=tokens.tools_among(names)).list()  # It checks all the names.
        except ServiceError as error:
            if error.field != "expose":
                raise
            choices = f"{', '.join(tokens.PARTS)}, or toolsets and tools that `botyard tool list` shows"
            raise typer.BadParameter(f"choose from {choices}", param_hint="--expose") from None
        return await yard.store.write(
            lambda tx: tokens.issue(tx, "api", principal, lasts, bot=access.bot, label=label, expose=names)
        )

    token, secret = in_yard(directory, issue)
    if as_json:
        print(json.dumps(_described(token) | {"token": secret}, indent=2))
        return
    print(secret)
    undo = f"To undo: botyard token revoke {token.id}"
    typer.echo(f"It acts as {principal} on {token.bot}, and is not shown again. {undo}", err=True)


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the tokens, the console's sign-ins and its unused links."""
    from botyard.service import tokens

    rows = [_described(each) for each in even_if_broken(directory, lambda tx, _: tokens.live(tx))]
    if not as_json:
        for row in rows:
            row.update(expose=",".join(row["expose"]) or "all", expires=row["expires"] or "never")
    print_rows(rows, as_json, when_empty="There are no tokens.")


@app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="From `botyard token list`, or the token.")],
    directory: Directory = HERE,
) -> None:
    """End a token or a sign-in, and its open streams. Pause the schedules that it set."""
    from botyard.service import tokens

    revoked, paused = even_if_broken(directory, lambda tx, _: tokens.revoke(tx, token))
    print(f"Revoked {revoked.id}, which was for {revoked.principal}.")
    if paused:
        print(f"Paused what it had scheduled: {', '.join(paused)}. To keep one: botyard schedule resume ID")


def _lifetime(text: str) -> timedelta:
    try:
        lasts = parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--expires") from None
    if not lasts:
        raise typer.BadParameter("it must be longer than zero", param_hint="--expires")
    return lasts


def _described(token: "Token") -> dict[str, Any]:
    return {
        "id": token.id,
        "use": token.use,
        "principal": token.principal,
        "bot": token.bot,
        "expose": token.expose,
        "created": _time(token.created_at),
        "expires": token.expires_at and _time(token.expires_at),
        "label": token.label,
    }


def _time(when: datetime) -> str:
    return when.astimezone().isoformat(timespec="seconds")
