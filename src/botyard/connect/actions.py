"""Running an action that the machine's file declares."""

import asyncio
import shlex

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.secrets import redact, redact_unfinished
from botyard.connect.directories import locate
from botyard.connect.loading import Machine
from botyard.connect.programs import running
from botyard.connect.settings import PLACEHOLDER, ActionSpec
from botyard.runtime.machines import wire

log = get_logger(__name__)


async def act(machine: Machine, request: wire.Act) -> wire.Result:
    if not (action := machine.settings.actions.get(request.action)):
        raise BotyardError("This machine has no such action.")
    command = _command(machine, action, request.arguments)
    log.info("%r runs %s: %r", request.principal, request.action, shlex.join(command))
    output, size = bytearray(), 0
    async with running(command, machine.env_for(action), action.directory or machine.folder) as process:
        assert process.stdout
        try:
            async with asyncio.timeout(action.timeout_s):
                while chunk := await process.stdout.read(65536):
                    output += chunk[: action.max_output - len(output)]
                    size += len(chunk)
                failure = f"It ended with the status {status}." if (status := await process.wait()) else ""
        except TimeoutError:
            doubt = " It may have done part of its work." if action.changes else ""
            failure = f"It was stopped after {action.timeout_s:g} s.{doubt}"
    text = output.decode(errors="replace").rstrip()
    if size > len(output):
        text = f"{redact_unfinished(text)}\n[{size - len(output):,} more bytes were left out.]"
    text = "\n".join(filter(None, [failure, redact(text)])) or "Done, with no output."
    return wire.Result(id=request.id, text=text[: wire.LONGEST_RESULT], is_error=bool(failure))


def _command(machine: Machine, action: ActionSpec, arguments: dict[str, str]) -> list[str]:
    values = wire.checked(action.parameters, arguments)
    for name, parameter in action.parameters.items():
        if parameter.type == "path":
            values[name] = str(locate(values[name], machine.settings.directories)[1])
    command = [PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in action.command]
    for word, filled in zip(action.command, command, strict=True):
        if filled.startswith("-") and not word.startswith("-"):
            raise BotyardError(f"{min(action.names_in(word))} cannot start with '-', as an option would.")
    return command
