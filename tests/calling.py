"""Using the tool service and the event stream beside a harness's yard."""

from contextlib import aclosing

import pytest

from botyard.service.access import Access
from botyard.service.errors import ServiceError
from botyard.service.events import EventStream
from botyard.service.tools import ToolService

OLGA, MIA, MAX, SAM = "mem:olga", "mem:mia", "mem:max", "mem:sam"


class Caller:
    def __init__(self, harness, principal, bot=None, **options):
        self.access = Access.to(harness.yard, principal, bot)
        self.service = ToolService(self.access, **options)

    async def __call__(self, tool, /, **arguments):
        return (await self.service.call(tool, arguments)).value

    async def error(self, tool, raw=None, /, **arguments):
        with pytest.raises(ServiceError) as raised:
            await self.service.call(tool, arguments if raw is None else raw)
        return raised.value

    async def tools(self):
        return [tool.id for tool in await self.service.list()]

    async def chats(self):
        """Their ids, by room."""
        return {each["room"]: each["id"] for each in (await self("conversation_list"))["conversations"]}

    async def texts(self, conversation):
        return [each["text"] for each in (await self("message_list", conversation=conversation))["messages"]]

    def follow(self, after=None, **options):
        return aclosing(EventStream(self.access, **options).follow(after))

    async def cursor(self):
        async with self.follow() as lines:
            return (await anext(lines))["cursor"]

    async def events(self, after):
        """Those so far, which a task made for the purpose marks the end of."""
        last = {"type": "task.created", "task": (await self("task_create", title="End"))["id"]}
        found = []
        async with self.follow(after) as lines:
            assert await anext(lines) == {"type": "ready", "cursor": after}
            async for line in lines:
                if last.items() <= line.items():
                    break
                found.append(line)
        return found
