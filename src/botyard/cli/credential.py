"""`botyard credential`."""

import re
import sys
from typing import TYPE_CHECKING

import typer

from botyard.cli.app import HERE, AsJson, Directory, group
from botyard.cli.resource import NameArgument, delete_resource, even_if_broken, list_resources
from botyard.common.errors import BotyardError
from botyard.common.secrets import SHORTEST

if TYPE_CHECKING:
    from botyard.store import Transaction
    from botyard.yard.files import Files

LONGEST = 64_000

app = group("Keep secrets, encrypted, for ${NAME} in bot files.")


@app.command("set")
def set_(name: NameArgument, directory: Directory = HERE) -> None:
    """Store a secret, read from a prompt or from standard input."""
    from botyard.store.records import Credential
    from botyard.store.sealing import VARIABLE

    if not re.fullmatch(r"[A-Za-z_]\w{0,127}", name, re.ASCII):
        raise BotyardError("Give only a name, like GITHUB_TOKEN. The value is read from a prompt or a pipe.")
    if name == VARIABLE:
        raise BotyardError(f"{VARIABLE} encrypts the credentials. Set it in the environment or .env.")
    value = _read_value(name)

    def store(tx: "Transaction", files: "Files") -> bool:
        sealer = files.sealer()
        sealed = sealer.seal(tx, value)
        tx.credentials.delete(name=name)
        tx.credentials.add(Credential(name=name, sealed=sealed, updated_at=tx.now))
        tx.emit("credential.set", name=name)
        return bool(sealer.env.get(name))

    overridden = even_if_broken(directory, store)
    print(f"Stored {name}.")
    if overridden:
        typer.echo(f"It is not used while {name} is also set in the environment or .env.", err=True)


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the names. A value cannot be read back."""
    list_resources("credential", as_json=as_json, directory=directory)


@app.command()
def delete(name: NameArgument, directory: Directory = HERE) -> None:
    """Delete one that no bot needs."""
    delete_resource("credential", name, directory=directory)


def _read_value(name: str) -> str:
    try:
        typed: str = (
            typer.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.read(LONGEST + 1)
        )
        typed.encode()
    except UnicodeError:
        raise BotyardError("The value must be UTF-8 text.") from None
    if len(typed) > LONGEST:
        raise BotyardError(f"The value is over the limit of {LONGEST:,} characters.")
    if len(typed.strip()) < SHORTEST:
        raise BotyardError(f"The value needs at least {SHORTEST} characters, to be masked in logs.")
    return typed.strip()
