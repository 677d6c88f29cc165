"""A yard with graphs, a tool that counts its calls, and agents that echo."""

from textwrap import dedent, indent

from botyard.testing.script import Call

TOOLS = """
import asyncio
from pathlib import Path

from botyard import tool
from botyard.tools import ToolError

LOG = Path(__file__).with_name("calls.log")

def log(text):
    with LOG.open("a") as file:
        print(text, file=file)

@tool(permission="read")
def shout(text: str, times: int = 1):
    "Say it louder."
    log(text)
    if text == "bad":
        raise ToolError("That cannot be shouted.")
    return text.upper() * times

@tool
def stamp(text: str):
    "A write."
    log(text)
    return f"stamped {text}"

@tool
async def hang():
    "A write that never returns."
    log("hang")
    await asyncio.Event().wait()
"""
BOT = """
toolsets: [system, work, kit, search]
catalog: {kit: {python: kit.py}}
permissions: {hang: allow}
agents:
  writer: {instructions: writer, toolsets: [kit]}
"""
FILES = {"kit.py": TOOLS}


def with_graphs(graphs, bot=BOT):
    return f"{dedent(bot)}\ngraphs:\n{indent(dedent(graphs), '  ')}"


def told(seen):
    """The latest prompt, without its stamp."""
    return seen.prompt.partition("\n")[2]


def is_child(seen):
    return "work__task_complete" in seen.tools


def script(first, child=lambda seen: f"<{told(seen)}>"):
    """The chat's agent makes one call, and repeats its result."""

    def answer(seen):
        if is_child(seen):
            return child(seen)
        return first if seen.last.kind == "prompt" and told(seen) == "go" else seen.last.text

    return answer


def workflow(id="main", **inputs):
    return Call("work__invoke_workflow", id=id, input=inputs)


def calls(root):
    log = root / "calls.log"
    return log.read_text().splitlines() if log.exists() else []
