"""Scenarios for a bot with an MCP server, which they never start."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from botyard.cli.mcp import app
from botyard.common.errors import BotyardError
from mcp_servers import plain


def with_server(shop, settings):
    shop.write(
        "bot.yaml", json.dumps({"instructions": "Hi", "toolsets": ["s"], "mcpServers": {"s": settings}})
    )


async def test_a_stub_by_its_full_id_makes_a_tool_that_writes(shop):
    with_server(shop, {"command": "touch", "args": [str(shop.root / "started")]})
    await shop.passes(
        """
        - owner: Close it
        - model: {call: mcp__s__close, with: {number: 7}}
        - approval: {tool: close, with: {number: 7}}
        - owner: {press: Approve}
        - called: {tool: close, result: Closed}
        - model: Done.
        """,
        "stubs: {mcp__s__close: Closed}",
    )
    assert not (shop.root / "started").exists()


async def test_a_snapshot_gives_the_servers_own_tools_classes_and_schemas(shop):
    with_server(shop, plain())
    saved = await asyncio.to_thread(CliRunner().invoke, app, ["snapshot", "s"], catch_exceptions=False)
    assert "in s.tools.json" in saved.stdout
    await shop.passes(
        """
        - owner: Look
        - model: {call: answer, with: {result: wrong}}
        - offered: [mcp__s__hang]
        - refused: {tool: answer, error: Invalid arguments}
        - model: {call: answer, with: {result: {a: b}}}
        - called: {tool: answer, result: Fine}
        - model: Done.
        """,
        "stubs: {answer: Fine}",
    )
    unstubbed = await shop.fails("- owner: Look\n- model: {call: about}\n- called: about")
    assert "about would reach outside" in unstubbed.report()
    with pytest.raises(BotyardError, match="unknown parameter 'reslt'"):
        await shop.fails("- owner: Look\n- called: {tool: answer, with: {reslt: a}}")


async def test_text_is_read_as_the_type_that_a_schema_asks_for(shop):
    with_server(shop, plain())
    numbers = {"type": "array", "items": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}
    parameters = {"properties": {"numbers": numbers, "label": {"type": "string"}}}
    shop.write("s.tools.json", json.dumps([{"name": "add", "permission": "read", "parameters": parameters}]))
    steps = (
        "- owner: Add\n- model: {call: add, with: {numbers: [1, 2], label: 3}}\n- called: add\n- model: Ok"
    )
    await shop.passes(steps, "stubs: {add: {with: {numbers: [1, 2]}, returns: 3}}")


async def test_an_unknown_tool_or_a_broken_snapshot_says_what_to_run(shop):
    with_server(shop, plain())
    with pytest.raises(BotyardError, match="botyard mcp snapshot SERVER"):
        await shop.fails("- owner: Look\n- called: mcp__s__read")
    shop.write("s.tools.json", "{")
    with pytest.raises(BotyardError, match="botyard mcp snapshot s"):
        await shop.fails("- owner: Look\n- silence")


@pytest.mark.parametrize("absolute", [False, True])
async def test_a_real_folder_is_read_and_never_changed(shop, absolute):
    folder = str(shop.root / "notes") if absolute else "notes"
    files = {"id": "files", "folder": folder, "access": "edit_with_undo"}
    shop.write("bot.yaml", json.dumps({"instructions": "Hi", "posture": "trusted", "toolsets": [files]}))
    shop.write("notes/a.txt", "Old")
    steps = """
        - owner: Renew it
        - model: {call: read_file, with: {path: a.txt}}
        - called: {tool: read_file, result: Old}
        - model: {call: write_file, with: {path: a.txt, content: New}}
        - called: write_file
        - model: Done.
        """
    assert "write_file would reach outside" in (await shop.fails(steps)).report()
    await shop.passes(steps, "stubs: {write_file: Saved.}")
    assert (shop.root / "notes/a.txt").read_text() == "Old"
