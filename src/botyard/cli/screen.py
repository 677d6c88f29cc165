"""The interactive chat. The prompt stays open while the bot works, with the reply streaming above it."""

import asyncio
from contextlib import suppress

from markdown_it import MarkdownIt
from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.text import Text

from botyard.agent.prompt import SILENCE
from botyard.cli.app import printable
from botyard.cli.plain import introduce
from botyard.models.contract import Progress
from botyard.runtime.commands import COMMANDS
from botyard.runtime.step import brief
from botyard.store.records import Post
from botyard.yard import Yard

_LEAVING = ("/quit", "/exit")
# Chat text is not a web page: <T> is text, and a line break is meant.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Screen(Progress):
    def __init__(self, yard: Yard, bot: str | None) -> None:
        self._yard = yard
        self._terminal = yard.terminal(bot)
        self._bot = self._terminal.address.bot
        self._console = Console(highlight=False)
        self._busy = False
        self._preview = ""
        self._status = ""

        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
        self._session = PromptSession[str](
            history=FileHistory(yard.root / ".botyard" / "terminal.history"),
            completer=WordCompleter([*(f"/{name}" for name in COMMANDS), _LEAVING[0]], sentence=True),
            complete_while_typing=False,
            key_bindings=keys,
            erase_when_done=True,
        )
        self._session.app.min_redraw_interval = 0.05

    def text(self, so_far: str) -> None:
        self._preview, self._status = "" if SILENCE.startswith(so_far.strip()) else so_far, ""
        self._session.app.invalidate()

    def status(self, line: str) -> None:
        self._preview, self._status = "", line
        self._session.app.invalidate()

    async def run(self) -> None:
        await introduce(self._yard, self._bot)
        hint = "/help lists commands. Alt-Enter adds a line, Ctrl-C stops a reply, Ctrl-D leaves."
        self._console.print(
            Text.assemble("Talking to ", (self._bot, "bold"), ". ", (hint, "dim")), end="\n\n"
        )
        async with self._yard.attending(self._terminal, self):
            with patch_stdout(raw=True):
                followers = [
                    asyncio.create_task(each) for each in (self._posts(), self._calls(), self._activity())
                ]
                with suppress(EOFError):
                    await self._read_lines()
                for follower in followers:
                    follower.cancel()
            if self._busy and not self._yard.is_served:
                self._console.print("Finishing the reply, to show next time. Ctrl-C leaves now.", style="dim")

    async def _read_lines(self) -> None:
        while True:
            try:
                line = (await self._session.prompt_async(self._prompt)).strip()
            except KeyboardInterrupt:
                line = "/stop" if self._busy else ""
            if line in _LEAVING:
                return
            if line:
                self._console.print(Text.assemble(("you> ", "bold cyan"), line), end="\n\n")
                await self._terminal.say(line)

    async def _posts(self) -> None:
        async for post in self._terminal.posts():
            self._preview = self._status = ""
            self._console.print(_rendered(post))

    async def _calls(self) -> None:
        async for call in self._terminal.tool_calls():
            refused = " (refused)" if call.is_error and call.permission is None else ""
            line = Text(printable(f"  {call.agent} →{refused} {brief(call)}"), "dim")
            self._console.print(line, no_wrap=True, overflow="ellipsis", end="\n\n")

    async def _activity(self) -> None:
        while True:
            await self._terminal.until(lambda tx: self._terminal.is_idle(tx) == self._busy)
            self._busy = not self._busy
            if not self._busy:
                self._preview = self._status = ""
            self._session.app.invalidate()

    def _prompt(self) -> ANSI:
        above: list[str] = []
        if self._busy:
            with self._console.capture() as drawn:
                self._console.print(
                    _markdown(self._preview) if self._preview else Text(self._status or "Working…", "dim")
                )
            above = [*drawn.get().splitlines()[-max(self._console.height - 4, 1) :], ""]
        return ANSI("\n".join([*above, "\x1b[1;36myou>\x1b[0m "]))


def _rendered(post: Post) -> RenderableType:
    choices = [
        Text(printable(f"  {number}. {button.label}"), "cyan")
        for number, button in enumerate(post.buttons, 1)
    ]
    return Group(_markdown(post.text), *choices, "")


def _markdown(text: str) -> Markdown:
    markdown = Markdown("", hyperlinks=False)
    markdown.parsed = _PARSER.parse(printable(text))
    for token in (child for block in markdown.parsed for child in block.children or ()):
        if token.type == "softbreak":
            token.type = "hardbreak"
    return markdown
