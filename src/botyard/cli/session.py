"""`botyard session`."""

from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, in_yard, print_rows, transact
from botyard.cli.picking import AskFirst, Folder, FolderAccess, Tools
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.yard import Yard

app = group("Give an agent a task that may park for days.")


@app.command()
def start(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="An agent of the bot, or a bot's id.")],
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", help="The task.")],
    bot: Annotated[str | None, typer.Option(help="Default: the bot in bot.yaml.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until it ends, and print its result.")] = False,
    tools: Tools = None,
    folder: Folder = None,
    access: FolderAccess = None,
    ask_first: AskFirst = False,
    directory: Directory = HERE,
) -> None:
    """Start a session, and print its id."""
    if not prompt.strip():
        raise typer.BadParameter("the task is empty", param_hint="PROMPT")

    async def begin(yard: "Yard") -> bool:
        from botyard.cli.logs import log_to_file
        from botyard.cli.plain import follow_session
        from botyard.runtime.picks import picks_from

        log_to_file(yard.root)
        picks = picks_from(yard.setup().catalog, tools or (), folder, access, ask_first)
        session = await yard.start_session(agent, prompt, bot, attended=wait, picks=picks)
        if wait:
            typer.echo(f"Session {session.id}", err=True)
            return await follow_session(yard, session)
        print(session.id)
        if not yard.is_served:
            typer.echo("It is queued, and will begin when `botyard run` does.", err=True)
        return True

    raise typer.Exit(0 if in_yard(directory, begin) else 1)


@app.command()
def cancel(session_id: Annotated[str, typer.Argument(metavar="ID")], directory: Directory = HERE) -> None:
    """Stop a session, and everything that it began."""
    from botyard.runtime.stopping import stop

    found = {"id": session_id, "kind": "session"}
    if not transact(directory, lambda tx, _: any(stop(tx, each) for each in tx.conversations.find(**found))):
        raise BotyardError(f"No session '{session_id}' is under way.")
    print(f"Cancelled {session_id}.")


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the sessions, with their results."""
    sessions, waits = transact(
        directory, lambda tx, _: (tx.conversations.find(kind="session"), tx.waits.find(state="open"))
    )
    parked = {wait.root_id for wait in waits}
    rows = [
        {
            "id": session.id,
            "bot": session.bot,
            "agent": session.agent,
            "status": "parked" if session.id in parked and session.status == "open" else session.status,
            "started": session.created_at.astimezone().isoformat(timespec="seconds"),
            "result": session.result,
        }
        for session in sorted(sessions, key=lambda session: session.created_at)
    ]
    print_rows(rows, as_json, when_empty="There are no sessions.")
