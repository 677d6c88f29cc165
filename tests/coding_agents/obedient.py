"""A coding agent on the protocol's own SDK. Each line of a prompt is an order, and gets a line in reply."""

import asyncio
import json
import os
import sys
import urllib.request
import uuid
from pathlib import Path

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_once")
]


class Agent:
    def on_connect(self, client):
        self.client = client
        self.cancelled = asyncio.Event()

    async def initialize(self, protocol_version, **_):
        resume = schema.SessionResumeCapabilities() if "--resumes" in sys.argv else None
        able = schema.AgentCapabilities(
            load_session="--loads" in sys.argv, session_capabilities=schema.SessionCapabilities(resume=resume)
        )
        return schema.InitializeResponse(protocol_version=protocol_version, agent_capabilities=able)

    async def new_session(self, cwd, **_):
        self.cwd, self.session, self.notes = cwd, uuid.uuid4().hex, []
        return schema.NewSessionResponse(session_id=self.session)

    async def load_session(self, cwd, session_id, **_):
        await self.resume_session(cwd, session_id)
        await self.say("An earlier answer, replayed.")
        return schema.LoadSessionResponse()

    async def resume_session(self, cwd, session_id, **_):
        self.cwd, self.session = cwd, session_id
        self.notes = json.loads((Path.home() / session_id).read_text())
        return schema.ResumeSessionResponse()

    async def cancel(self, session_id, **_):
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **_):
        self.cancelled.clear()
        if prompt[0].text == "logout":
            raise acp.RequestError.auth_required()
        for line in prompt[0].text.splitlines():
            order, *words = line.split()
            try:
                await self.say(f"{await getattr(self, f'do_{order}')(*words)}\n")
            except (acp.RequestError, OSError) as error:
                await self.say(f"failed: {error}\n")
        if {"--loads", "--resumes"} & {*sys.argv}:
            (Path.home() / session_id).write_text(json.dumps(self.notes))
        return schema.PromptResponse(stop_reason="cancelled" if self.cancelled.is_set() else "end_turn")

    async def say(self, text):
        content = schema.TextContentBlock(type="text", text=text)
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.client.session_update(session_id=self.session, update=chunk)

    async def do_remember(self, word):
        self.notes.append(word)
        return f"I remember {' and '.join(self.notes)}"

    async def do_write(self, path, text):
        await self.client.write_text_file(session_id=self.session, path=self.full(path), content=text)
        return "written"

    async def do_read(self, path):
        return (await self.client.read_text_file(session_id=self.session, path=self.full(path))).content

    async def do_ask(self, kind, *paths):
        """As real agents do, it says what the step is first, and then asks by its id alone."""
        places = [schema.ToolCallLocation(path=self.full(path)) for path in paths]
        step = schema.ToolCallStart(
            session_update="tool_call",
            tool_call_id=uuid.uuid4().hex,
            title=f"to {kind}",
            kind=kind,
            locations=places,
        )
        await self.client.session_update(session_id=self.session, update=step)
        call = schema.ToolCallUpdate(tool_call_id=step.tool_call_id)
        answer = await self.client.request_permission(
            session_id=self.session, tool_call=call, options=OPTIONS
        )
        return answer.outcome.option_id

    async def do_open(self, path):
        """Without asking."""
        return Path(path).read_text()

    async def do_fetch(self, url):
        return urllib.request.urlopen(url).read().decode()

    async def do_variables(self):
        return " ".join(os.environ)

    async def do_pid(self):
        return os.getpid()

    async def do_hang(self):
        Path("hanging").touch()
        await self.cancelled.wait()
        Path("hanging").unlink()

    async def do_crash(self):
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(1)

    def full(self, path):
        return str(Path(self.cwd, path))


asyncio.run(acp.run_agent(Agent(), use_unstable_protocol=True))
