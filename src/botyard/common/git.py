"""The one way that the yard runs git on the host.

The operator's own configuration still applies, so their SSH keys, credential helpers and proxies work.
"""

import asyncio
import os
import re
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from botyard.common.errors import BotyardError
from botyard.common.secrets import redact, remember

SECONDS = 120
MOST_PRINTED_MEGABYTES = 32
TRANSPORTS = ("https", "http", "ssh", "git", "file")

_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": ":".join(TRANSPORTS),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.autocrlf=false",
    "fetch.recurseSubmodules=no",
    "submodule.recurse=false",
    "maintenance.auto=false",
)
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_PROXY", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
"""Git's other variables could point it at the repository of whatever started the yard."""

_ANSWER_LOGIN = (
    """!f() { printf 'username=%s\\npassword=%s\\n' "$BOTYARD_GIT_USER" "$BOTYARD_GIT_PASSWORD"; }; f"""
)
_TRANSPORT = re.compile(r"([A-Za-z][\w+.-]*)(://|::)")
_LOGIN = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.-]*://)(?P<user>[^/:]*)(:(?P<password>[^/]*))?@(?P<host>[^/@]*)"
)
_REF = re.compile(r"\w[\w./+@=,#-]*")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")


class GitError(BotyardError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """None if git did not run to its end."""


async def git(
    *arguments: str | Path,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    seconds: float = SECONDS,
) -> bytes:
    """What git prints. Put `--` before any argument that came from outside."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
    try:
        process = await asyncio.create_subprocess_exec(
            *("git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments),
            cwd=cwd,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env={**inherited, **_ENVIRONMENT, **(env or {})},
            start_new_session=True,  # With no terminal, ssh cannot ask anything either.
        )
    except FileNotFoundError as error:
        raise GitError(f"{error.filename} was not found. This needs the git program on PATH.") from None
    try:
        printed, complaint = await asyncio.wait_for(_converse(process, stdin), seconds)
    except TimeoutError:
        raise GitError(f"git did not finish within {seconds:g} s.") from None
    finally:
        if process.returncode is None:
            _kill(process)
            await process.communicate()
    if process.returncode:
        said = " ".join(redact(complaint.decode(errors="replace")).replace("fatal: ", "").split())
        raise GitError(f"git says: {said[:500]}", process.returncode)
    return printed


async def _converse(process: Process, stdin: bytes) -> tuple[bytes, bytes]:
    """Like `communicate`, but a small repository can list without end, and a server can talk so."""
    assert process.stdin and process.stdout and process.stderr

    async def read(stream: asyncio.StreamReader) -> bytes | None:
        try:
            await stream.readexactly(MOST_PRINTED_MEGABYTES * 1_000_000)
        except asyncio.IncompleteReadError as end:
            return end.partial
        _kill(process)
        await stream.read()
        return None

    process.stdin.write(stdin)
    process.stdin.close()
    printed, complaint = await asyncio.gather(read(process.stdout), read(process.stderr))
    await process.wait()
    if printed is None or complaint is None:
        raise GitError(f"git printed more than the limit of {MOST_PRINTED_MEGABYTES} MB.")
    return printed, complaint


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def public_url(url: str) -> str:
    """The URL without its credentials, to show or to store. Over HTTP, a lone user name is a token."""
    if not (login := _LOGIN.match(url)):
        return url
    user = f"{login['user']}@" if login["scheme"] == "ssh://" else ""
    return f"{login['scheme']}{user}{url[login.start('host') :]}"


def check_source(url: str, ref: str | None = None) -> None:
    """Raises unless git would take them for a repository and for a branch, tag or commit in it."""
    named = _TRANSPORT.match(url)
    if named and (named[2] == "::" or named[1] not in TRANSPORTS):
        raise GitError(f"'{named[0]}' is not a transport that is used. Use one of: {', '.join(TRANSPORTS)}.")
    if not url.strip() or url.startswith("-") or not url.isprintable():
        raise GitError(
            "That is not a git URL. Give one such as https://example.com/team/repo.git, or a folder."
        )
    if ref and not _REF.fullmatch(ref):
        raise GitError(f"{ref!r} is not the name of a branch, a tag or a commit.")


async def fetch_commit(url: str, ref: str | None, repository: Path, *, base: Path | None = None) -> str:
    """Brings a branch, tag or commit into a git directory, which it makes if need be. Returns the commit.

    No ref means the default branch. A relative path starts at `base`. Credentials are written nowhere.
    """
    check_source(url, ref)
    repository, ref, cwd = repository.absolute(), ref or "HEAD", base or Path.cwd()
    if not (repository / "HEAD").exists():
        await git("init", "--quiet", "--bare", "--template=", "--", repository, cwd=cwd)

    async def fetch(depth: str, *refs: str) -> None:
        words = ("fetch", "--quiet", "--no-tags", f"--depth={depth}", "--", public_url(url), *refs)
        await git("--git-dir", repository, *words, cwd=cwd, env=_login(url))

    try:
        try:
            await fetch("1", ref)
            ref = "FETCH_HEAD"
        except GitError as error:
            if error.status is None or not _COMMIT.fullmatch(ref):
                raise
            # No server looks up a shortened commit, and some serve only the tips of branches.
            await fetch(
                str(2**31 - 1), "+refs/heads/*:refs/fetched/heads/*", "+refs/tags/*:refs/fetched/tags/*"
            )
    except GitError as error:
        raise GitError(f"{public_url(url)} could not be fetched at {ref}. {error}", error.status) from None
    try:
        found = await git("--git-dir", repository, "rev-parse", "--verify", f"{ref}^{{commit}}", cwd=cwd)
    except GitError:
        raise GitError(f"{public_url(url)} has no such commit.") from None
    return found.decode().strip()


async def fetch_into(url: str, ref: str | None, folder: Path, *, base: Path | None = None) -> str:
    """Makes a new or empty folder a working copy of one commit, without submodules. Returns the commit.

    After a failure, the folder is the caller's to remove.
    """
    check_source(url, ref)
    await git("init", "--quiet", "--template=", "--", folder.absolute(), cwd=base or Path.cwd())
    commit = await fetch_commit(url, ref, folder / ".git", base=base)
    await git("checkout", "--quiet", "--detach", commit, cwd=folder)
    return commit


def _login(url: str) -> dict[str, str]:
    """A URL's credentials, as the environment in which git gives them to that one host."""
    login = _LOGIN.match(url)
    if not login or not login["scheme"].startswith("http"):
        return {}
    user, password = unquote(login["user"]), unquote(login["password"] or "")
    remember(password or user)
    helper = f"credential.{login['scheme']}{login['host']}.helper"
    return {
        "BOTYARD_GIT_USER": user,
        "BOTYARD_GIT_PASSWORD": password,
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": helper,
        "GIT_CONFIG_VALUE_0": "",  # Empties the list, so that no helper of the operator's stores them.
        "GIT_CONFIG_KEY_1": helper,
        "GIT_CONFIG_VALUE_1": _ANSWER_LOGIN,
    }
