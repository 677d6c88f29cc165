"""What a file says about MCP servers, in our words or pasted from another program's settings."""

import pytest

HI = "instructions: Hi\n"

DESKTOP = """\
"mcpServers": {
\t"my notes.v2": {"command": "npx", "args": ["-y", "notes"], "env": {}, "timeout": 30000, "autoApprove": []},
\t"old": {"type": "streamable-http", "serverUrl": "https://a.example/mcp", "disabled": true, "timeout": 90}
}
"""

EDITOR = """\
catalog: {
  "inputs": [{"type": "promptString", "id": "api-key", "password": true}],
  "servers": {
    "docs": {
      "type": "stdio", "command": "${workspaceFolder}/serve", "cwd": "${env:PLACE}",
      "env": {"KEY": "${input:api-key}"}, "description": "The manual", "hosts": []
    }
  }
}
"""


def test_a_block_at_the_top_joins_the_catalog(spec_of):
    catalog = spec_of(f"{HI}catalog:\n  own: {{tools: calculate}}\n{DESKTOP}").catalog
    assert list(catalog) == ["own", "my-notes-v2", "old"]
    notes, old = catalog["my-notes-v2"].mcp, catalog["old"].mcp
    assert (notes.command, notes.args, notes.timeout_s) == ("npx", ["-y", "notes"], 30)
    assert (old.url, old.disabled, old.timeout_s) == ("https://a.example/mcp", True, 90)


def test_a_whole_settings_file_can_be_the_catalog(spec_of):
    (docs,) = spec_of(HI + EDITOR, PLACE="here", API_KEY="sesame").catalog.values()
    assert (docs.mcp.command, docs.mcp.cwd) == ("./serve", "here")
    assert docs.mcp.env["KEY"].get_secret_value() == "sesame"
    assert (docs.description, docs.hosts) == ("The manual", [])


def test_a_toolset_may_still_be_called_servers(spec_of):
    assert list(spec_of(HI + "catalog: {servers: {python: servers.py}}").catalog) == ["servers"]


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ('"a": {"comand": "x"}', "catalog.a.mcp: unknown key 'comand'. Did you mean 'command'?"),
        ('"a": {"type": "sse", "url": "https://a.example"}', "SSE transport is not supported"),
        ('"a": {"command": "x", "autoApprove": ["y"]}', "warning: catalog.a: 'autoApprove' has no effect"),
        ('"a": {"command": "x", "disabledTools": ["y"]}', "unknown key 'disabledTools'"),
        ('"memory": {"command": "x"}', "warning: catalog: 'memory' is reserved for built-in tools, so bind"),
        ('"b.c": {"command": "x"}', "'b-c' is the id of the toolset on line 3 too"),
        ('"a": {}', "needs exactly one of 'command' and 'url'"),
        ('"a": {"command": "x", "headers": {"A": "b"}}', "'headers' goes only with 'url'"),
        ('"a": {"url": "https://a.example", "oauth": {"client_id": "x"}}', "'client_id' needs 'issuer'"),
    ],
)
def test_a_mistake_keeps_its_line(problems_of, server, said):
    (problem,) = problems_of(f'{HI}mcpServers: {{\n  "b c": {{"command": "x"}},\n  {server}\n}}')
    assert problem.startswith("bot.yaml:4: ")
    assert said in problem
