"""Fetching and reading what is enclosed with an input, to make its prompt."""

from dataclasses import replace

from botyard.common.enclosures import Enclosures
from botyard.runtime.joining import join
from botyard.runtime.planning import Caller
from botyard.runtime.step import Step
from botyard.store.records import Input


async def gather(caller: Caller, taken: Input) -> None:
    """`taken` is the turn's own input, or a queued one that is to join it."""
    notes = [f"(Attached, but you cannot open it: file {file.name})" for file in taken.enclosed.files]

    def add_prompt(step: Step) -> None:
        if taken.id == step.input.id or join(step, taken):
            step.tx.inputs.update(taken, enclosed=Enclosures())
            replace(step, input=taken).add_prompt("\n".join([taken.text, *notes]).strip(), taken.source)

    await caller.commit(add_prompt)
