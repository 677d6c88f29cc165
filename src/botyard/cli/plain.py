"""A conversation in plain lines, for scripts and pipes. Replies go to stdout and all else to stderr."""

import asyncio
import sys
from collections.abc import AsyncIterator

from botyard.cli.app import printable
from botyard.common.threads import in_thread
from botyard.models.contract import Progress
from botyard.store import Transaction
from botyard.store.records import Conversation, Post
from botyard.yard import Yard


class StatusOnStderr(Progress):
    def status(self, line: str) -> None:
        print(line, file=sys.stderr)


async def introduce(yard: Yard, bot: str | None, agent: str | None = None) -> None:
    """Load the model where this process will need it, and say what there is to say about it."""
    scope = yard.scope(bot, agent)
    notice = (
        yard.setup().model(scope).notice if yard.is_served else await yard.warm_up(scope, StatusOnStderr())
    )
    if notice:
        print(notice, file=sys.stderr)


def as_plain_text(post: Post) -> str:
    choices = [f"  {number}. {button.label}" for number, button in enumerate(post.buttons, 1)]
    return printable("\n".join([post.text, *choices]))


async def stdin_lines(instead: str | None) -> AsyncIterator[str]:
    if instead is not None:
        yield instead
        return
    while line := await in_thread(sys.stdin.readline):
        if line.strip():
            yield line.strip()


async def converse(yard: Yard, bot: str | None, lines: AsyncIterator[str]) -> bool:
    """Says whether every message was answered without a failure."""
    terminal, succeeded = yard.terminal(bot), True
    await introduce(yard, bot)
    async with yard.attending(terminal, StatusOnStderr()):
        async for line in lines:
            try:
                answer = await terminal.ask(line)
            except asyncio.CancelledError:  # Ctrl-C
                await terminal.say("/stop")
                raise
            for post in answer.posts:
                print(as_plain_text(post), flush=True)
            succeeded &= not answer.failed
    return succeeded


async def follow_session(yard: Yard, session: Conversation) -> bool:
    """Show a session's posts until it ends, and say whether it succeeded."""
    terminal = yard.terminal(session.bot, session.room)

    def is_over(tx: Transaction) -> bool:
        return tx.conversations.get(session.id).status != "open" and terminal.is_caught_up(tx)

    async def show_posts() -> None:
        async for post in terminal.posts():
            ended = await yard.store.read(lambda tx: tx.conversations.get(session.id))
            if post.text != ended.result:
                print(as_plain_text(post), file=sys.stderr)
            if post.wait_id:
                print("Type the command here, or see `botyard pending`.", file=sys.stderr)

    async def pass_on_commands() -> None:
        async for line in stdin_lines(None):
            if line.startswith("/"):
                await terminal.say(line)
            else:
                print("Only commands work here.", file=sys.stderr)

    await introduce(yard, session.bot, session.agent)
    async with yard.attending(terminal, StatusOnStderr()):
        tasks = [asyncio.create_task(show_posts())]
        if sys.stdin.isatty():
            tasks.append(asyncio.create_task(pass_on_commands()))
        try:
            await terminal.until(is_over)
        finally:
            for task in tasks:
                task.cancel()
    ended = await yard.store.read(lambda tx: tx.conversations.get(session.id))
    print(
        printable(ended.result or f"The session is {ended.status}."),
        file=sys.stdout if ended.status == "done" else sys.stderr,
    )
    return ended.status == "done"
