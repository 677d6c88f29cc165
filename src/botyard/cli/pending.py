"""`botyard pending` and `botyard access`: what awaits a person, and what has been granted."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, pass_on, print_rows, transact
from botyard.common.words import OPERATOR, TERMINAL, Address

if TYPE_CHECKING:
    from botyard.runtime.approvals import Decision

Id = Annotated[str, typer.Argument(metavar="ID", help="From the list.")]

pending_app = group("Settle pairing codes, approvals, questions, actions and failures.", needs_command=False)
access_app = group(
    'List and revoke pairings, blocks, allowed hosts and "Always" approvals.', needs_command=False
)


@pending_app.callback(invoke_without_command=True)
def _pending(context: typer.Context, as_json: AsJson = False, directory: Directory = HERE) -> None:
    pass_on(directory)
    if context.invoked_subcommand is None:
        from botyard.runtime import pending, retrying

        rows, failures = transact(directory, lambda tx, _: (pending.awaiting(tx), retrying.failures(tx)))
        for each in failures:
            about = f"{each.text[:200]} ({each.why})" if each.why else each.text[:200]
            rows.append(pending.Item(each.id, each.kind, each.bot, each.who, about))
        print_rows([vars(row) for row in rows], as_json, when_empty="Nothing is pending.")


@pending_app.command()
def approve(
    request_id: Id,
    always: Annotated[
        bool, typer.Option("--always", help="Do not ask again for this person, tool and host.")
    ] = False,
    directory: Directory = HERE,
) -> None:
    """Approve a call, or let a stranger in."""
    _decide(directory, request_id, "always" if always else "approve")


@pending_app.command()
def deny(request_id: Id, directory: Directory = HERE) -> None:
    """Refuse a call or a pairing code."""
    _decide(directory, request_id, "deny")


def _decide(directory: Path, request_id: str, decision: "Decision") -> None:
    from botyard.runtime import pending

    print(transact(directory, lambda tx, setup: pending.decide(tx, setup, OPERATOR, request_id, decision)))


@pending_app.command()
def answer(
    question_id: Id, text: Annotated[str, typer.Argument(metavar="TEXT")], directory: Directory = HERE
) -> None:
    """Answer the question of a session or sub-agent."""
    from botyard.runtime import pending

    here = Address("", TERMINAL, "")
    print(transact(directory, lambda tx, setup: pending.answer(tx, setup, OPERATOR, here, question_id, text)))


@pending_app.command()
def retry(failure_id: Id, directory: Directory = HERE) -> None:
    """Try a failed input or delivery again. What has taken effect is not repeated."""
    from botyard.runtime import retrying

    print(transact(directory, lambda tx, setup: retrying.retry(tx, setup, failure_id)))


@pending_app.command()
def dismiss(
    failure_id: Annotated[str, typer.Argument(metavar="ID", help="From the list, or `all`.")],
    directory: Directory = HERE,
) -> None:
    """Take a failed input or delivery off the list."""
    from botyard.runtime import retrying

    if failure_id == "all":
        print(transact(directory, lambda tx, _: retrying.dismiss_all(tx)))
    else:
        print(transact(directory, lambda tx, _: retrying.dismiss(tx, failure_id)))


@access_app.callback(invoke_without_command=True)
def _access(context: typer.Context, as_json: AsJson = False, directory: Directory = HERE) -> None:
    pass_on(directory)
    if context.invoked_subcommand is None:
        from botyard.runtime import pending

        rows = transact(directory, lambda tx, _: pending.granted(tx))
        print_rows(
            [vars(row) for row in rows], as_json, when_empty="Nothing is granted beyond the bot files."
        )


@access_app.command()
def revoke(access_id: Id, directory: Directory = HERE) -> None:
    """Take back a pairing, a block, an allowed host or an "Always"."""
    from botyard.runtime import pending

    print(transact(directory, lambda tx, setup: pending.revoke(tx, setup, OPERATOR, access_id)))
