"""Sessions that make the calls which a test gives them."""

from botyard.runtime.workspaces import workspace_folder
from botyard.testing.script import Call


def sh(command):
    return Call("workspace__exec", command=command)


def use(tool, **arguments):
    return Call(f"workspace__{tool}", **arguments)


async def work(bot, *calls, **options):
    """The result of each call, made one after another in a new session. That is left in `bot.session`."""
    before = len(bot.model.requests)
    bot.model.queue(*calls, Call("work__task_complete", result="Done"))
    bot.session = await bot.yard.start_session("desk", "Work.", **options)
    await bot.settle()
    return [result for seen in bot.model.requests[before + 1 :] for result in seen.results]


async def texts(bot, *calls, **options):
    return [result.text for result in await work(bot, *calls, **options)]


async def folder(bot):
    return await workspace_folder(bot.yard.facilities, bot.yard.setup(), bot.session)
