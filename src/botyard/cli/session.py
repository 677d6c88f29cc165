"""`botyard session`."""

from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, in_yard, print_rows, transact
from botyard.cli.picking import AskFirst, Folder, FolderAccess, Tools
from botyard.common.errors import BotyardError
from botyard.common.words import OPERATOR, TERMINAL, Address

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction
    from botyard.yard import Yard

Id = Annotated[str, typer.Argument(metavar="ID", help="From `botyard session list`.")]

app = group("Give an agent a task that may park for days.")


@app.command()
def start(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="An agent of the bot, or a bot's id.")],
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", help="The task.")],
    bot: Annotated[str | None, typer.Option(help="Default: the bot in bot.yaml.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until it ends, and print its result.")] = False,
    template: Annotated[str | None, typer.Option(metavar="NAME", help="For its new workspace.")] = None,
    workspace: Annotated[str | None, typer.Option(metavar="ID", help="An existing workspace to use.")] = None,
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
        session = await yard.start_session(
            agent, prompt, bot, attended=wait, picks=picks, workspace=workspace, template=template
        )
        if wait:
            typer.echo(f"Session {session.id}", err=True)
            return await follow_session(yard, session)
        print(session.id)
        if not yard.is_served:
            typer.echo("It is queued, and will begin when `botyard run` does.", err=True)
        return True

    raise typer.Exit(0 if in_yard(directory, begin) else 1)


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the sessions, with what they wait for and their results."""
    from botyard.runtime.sessions.overview import standing
    from botyard.runtime.sessions.reporting import in_brief

    found = transact(
        directory, lambda tx, _: [standing(tx, each) for each in tx.conversations.find(kind="session")]
    )
    rows = [
        vars(each) | {"started": each.started.isoformat(timespec="seconds")}
        for each in sorted(found, key=lambda each: each.started)
    ]
    if not as_json:
        rows = [
            {key: row[key] for key in ("id", "bot", "agent", "status", "started")}
            | {
                "task": in_brief(row["task"], 30),
                "waits for": row["waits_for"],
                "result": in_brief(row["result"]),
            }
            for row in rows
        ]
    print_rows(rows, as_json, when_empty="There are no sessions.")


@app.command()
def logs(
    session_id: Id,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until it ends.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long texts.")] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add model requests, decisions and children.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON. With --follow, an object a line.")
    ] = False,
    directory: Directory = HERE,
) -> None:
    """Print a session's inputs, replies, calls, waits and results."""
    from botyard.cli.session_logs import print_logs

    in_yard(
        directory,
        lambda yard: print_logs(yard, session_id, follow=follow, full=full, details=details, as_json=as_json),
    )


@app.command()
def answer(
    target: Annotated[str, typer.Argument(metavar="ID", help="Of a session, or of a question or action.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The answer, or the action's result.")],
    error: Annotated[bool, typer.Option("--error", help="The action failed, and TEXT says why.")] = False,
    directory: Directory = HERE,
) -> None:
    """Answer the question or the action that a session waits for."""
    from botyard.runtime import pending

    def pass_on(tx: "Transaction", setup: "Setup") -> str:
        wait_id = _awaiting_answer(tx, target)
        if error and tx.waits.get(wait_id).kind != "action":
            raise BotyardError("--error is for an action. Answer a question without it.")
        if error:
            return pending.finish_action(tx, setup, OPERATOR, wait_id, text, is_error=True)
        return pending.answer(tx, setup, OPERATOR, Address("", TERMINAL, ""), wait_id, text)

    print(transact(directory, pass_on))


def _awaiting_answer(tx: "Transaction", target: str) -> str:
    from botyard.runtime.sessions.overview import describe_wait, find_session, standing

    if tx.waits.first(id=target.lower()):
        return target.lower()
    session = find_session(tx, target)
    match tx.waits.find(state="open", root_id=session.id, kind=("question", "action")):
        case [only]:
            return only.id
        case []:
            now = standing(tx, session)
            state = f"it waits for {now.waits_for}" if now.waits_for else f"it is {now.status}"
            raise BotyardError(f"The session has no question or action open: {state}. See `botyard pending`.")
        case several:
            listed = "; ".join(describe_wait(tx, each) for each in several)
            raise BotyardError(f"The session waits for several answers. Give the id of one: {listed}")


@app.command()
def cancel(session_id: Id, directory: Directory = HERE) -> None:
    """Stop a session, and everything that it began."""
    from botyard.runtime.sessions import cancelling
    from botyard.runtime.sessions.overview import find_session

    transact(directory, lambda tx, _: cancelling.cancel(tx, find_session(tx, session_id)))
    print(f"Cancelled {session_id}.")
