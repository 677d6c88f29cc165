"""Fetching and reading what is enclosed with an input, to make its prompt."""

from dataclasses import replace

from botyard.agent.prompt import OVERHEARD
from botyard.common.confinement import Unreadable
from botyard.common.enclosures import Attachment, Enclosures, Remark
from botyard.common.words import Origin
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.enclosures.fetching import Fetcher
from botyard.runtime.enclosures.opening import Opened, open_file
from botyard.runtime.enclosures.presenting import Gathered, Presenter
from botyard.runtime.joining import join
from botyard.runtime.planning import Caller
from botyard.runtime.step import Step, brief
from botyard.store.records import Input

ALBUM_PAUSE_S = 1.5
"""An album is whole once no part has come for this long."""
MOST_EARLIER = 30
MOST_EARLIER_FILES = 4


async def gather(caller: Caller, taken: Input) -> None:
    """`taken` is the turn's own input, or a queued one that is to join it."""
    if taken.enclosed.album:
        taken = await _once_whole(caller, taken)
    gathered = await _fetch(caller, taken.enclosed)
    models, specs = caller.setup.models, caller.scope.agent.model
    if models.window(specs) is None:  # It decides how much is shown.
        await models.measure(specs)

    def add_prompt(step: Step) -> None:
        if step.tx.inputs.get(taken.id).enclosed != taken.enclosed:
            return  # More of the album has come, so the turn gathers again.
        if taken.id == step.input.id or join(step, taken):
            _present(step, taken, gathered)

    await caller.commit(add_prompt)


async def _once_whole(caller: Caller, taken: Input) -> Input:
    await caller.facilities.clock.sleep(ALBUM_PAUSE_S)
    now = await caller.facilities.store.read(lambda tx: tx.inputs.get(taken.id))
    return now if now.enclosed == taken.enclosed else await _once_whole(caller, now)


async def _fetch(caller: Caller, enclosed: Enclosures) -> Gathered:
    """The message's own files first, as they have the first claim on the limits."""
    fetcher = Fetcher(caller.facilities, caller.conversation.address)
    opened: dict[Attachment, Opened] = {}

    async def open_all(*files: Attachment) -> None:
        for file in files:
            opened[file] = opened.get(file) or await open_file(caller, fetcher, file)

    await open_all(*enclosed.files, *(enclosed.quoted.files if enclosed.quoted else ()))
    earlier: list[Remark] = []
    if enclosed.thread_before:
        try:
            earlier = await fetcher.earlier(enclosed.thread_before, MOST_EARLIER)
        except Unreadable as problem:
            return Gathered(opened, thread_problem=str(problem))
        # A thread is about its first message, and a question about its last.
        files = [file for remark in (*earlier[:1], *earlier[:0:-1]) for file in remark.files]
        await open_all(*files[:MOST_EARLIER_FILES])
    return Gathered(opened, earlier)


def _present(step: Step, taken: Input, gathered: Gathered) -> None:
    tx, enclosed, text, source = step.tx, taken.enclosed, taken.text, taken.source
    if taken.origin is Origin.RESULT and taken.call_id:  # The text has become the result of a question.
        text, source = "", brief(tx.calls.get(taken.call_id))
    if source == OVERHEARD != step.input.source:  # Leave to stay silent would cost the turn its reply.
        source = ""
    presenter = Presenter(step, gathered)
    prompt = presenter.prompt(text, enclosed)
    replace(step, input=taken).add_prompt(prompt, source, tuple(presenter.images))
    tx.inputs.update(taken, enclosed=Enclosures())
    if gathered.opened or any(each and each.speaker for each in (enclosed.quoted, *gathered.earlier)):
        mark_outside_content(tx, step.input.budget_id)
    # Where the message may not be for the bot, it is for the model to speak up.
    if presenter.apologies and source != OVERHEARD and not step.conversation.silenced:
        step.post("\n".join(presenter.apologies))
