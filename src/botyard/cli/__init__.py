"""The `botyard` command.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

import sys

from botyard.cli import (
    browser,
    chat,
    connect,
    console,
    credential,
    db,
    doctor,
    files,
    forget,
    graph,
    harness,
    inspect,
    mcp,
    pending,
    reach,
    resource,
    rulings,
    run,
    schedule,
    service,
    session,
    start,
    test,
    token,
    trigger,
    usage,
    workspace,
)
from botyard.cli.app import app
from botyard.common.errors import BotyardError
from botyard.common.secrets import redact

app.command()(start.init)
app.command()(inspect.check)
app.command()(doctor.doctor)
app.command()(chat.chat)
app.command()(run.run)
app.command()(console.console)
app.command()(service.serve)
app.command()(connect.connect)
app.command()(test.test)
app.command()(inspect.tools)
app.command()(reach.reach)
app.command()(rulings.rulings)
app.command()(usage.usage)
app.command()(forget.forget)
app.command()(inspect.schema)
app.add_typer(service.tool_app, name="tool")
app.add_typer(service.events_app, name="events")
app.add_typer(schedule.app, name="schedule")
app.add_typer(files.app, name="files")
app.add_typer(session.app, name="session")
app.add_typer(workspace.app, name="workspace")
app.add_typer(trigger.app, name="trigger")
app.add_typer(graph.app, name="graph")
app.add_typer(harness.app, name="harness")
app.add_typer(pending.pending_app, name="pending")
app.add_typer(pending.access_app, name="access")
app.add_typer(browser.app, name="browser")
app.add_typer(resource.app, name="resource")
app.add_typer(credential.app, name="credential")
app.add_typer(token.app, name="token")
app.add_typer(db.app, name="db")
app.add_typer(mcp.app, name="mcp")


def main() -> None:
    try:
        app(prog_name="botyard")
    except BotyardError as error:
        sys.exit(redact(str(error)))
