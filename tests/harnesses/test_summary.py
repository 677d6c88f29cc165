"""What a harness's files say is shown before it takes effect, whatever keys a bot file gains."""

import re
from typing import Any

import pytest

from botyard.definitions.bundles import paths
from botyard.definitions.shapes import Shape, bot_model
from botyard.resources.harnesses import facts
from botyard.yard.files import channel_settings

BOT = Shape(bot_model(channel_settings()))
GRAPH = """\
graphs:
  pay:
    nodes:
      sure: {question: Sure?}
      send: {tool: web_fetch, with: {url: "https://a.example"}}
"""
SURE = "      sure: {question: Sure?}\n"
JUDGE = f"policies: {{web_fetch: {{judge: {'Be careful. ' * 10}Refuse.}}}}\n"


def places(shape, at=()):
    """Every key that holds a value, with the model that has it."""
    for key, each in shape.keys.items():
        inner, here = each.shape, (*at, key)
        while inner.keys is None and inner.item.annotation is not Any:
            inner, here = inner.item, here if inner.is_list else (*here, "x")
        yield from [(here, shape.annotation, each)] if inner.keys is None else places(inner, here)


def test_every_key_is_shown_but_the_prose():
    hidden = set()
    for at, _, _ in places(BOT):
        written = "marker"
        for key in reversed(at):
            written = {key: written}
        if not any(each.item == "marker" for each in facts._settings("", "", written, {})):
            hidden.add(".".join(at).removeprefix("agents.x."))
    assert hidden == {
        "instructions",
        "description",
        "examples",
        "operations.x.prompt",
        "operations.x.description",
    }


def test_every_key_that_speaks_of_a_path_is_kept_in_the_harness():
    """A new one goes in `paths`, or here if it names nothing on the yard's disk."""
    loose = {
        key.attribute
        for at, holder, key in places(BOT)
        if at[0] != "yard"
        and re.search(
            r"(?i)\b(file|folder|path|program|director)", holder.model_fields[key.attribute].description or ""
        )
        and str in (key.shape.annotation, key.shape.item.annotation)
        and not paths._is_path("a/b.rego", holder, at[-1])
    }
    assert loose == {"id", "digest", "files"}


async def test_the_ways_in_and_out_are_shown(bench):
    wide = """
        instructions: X.
        toolsets: [bot, workspaces]
        members: [api:ci]
        machines: {laptop: {token: "${LAPTOP_TOKEN:-}", allow: [api:ci]}}
        workspaces:
          providers: {default: {sandbox: none}}
          templates: {default: {git: "git@git.example:a", credentials: {KEY: "${PRIVATE}"}}}
        triggers: [{id: alarm, webhook: {secret: "${HOOK_SECRET:-}"}}]
        subscriptions: [{id: fix, trigger: alarm, session: Fix it., permissions: {exec: allow}}]
        a2a: {publish: true, agents: {far: "https://far.example"}}
    """
    summary = (await bench.harnesses.install("watch", await bench.publish({"bots/x.yaml": wide}), {})).summary
    for line in (
        "members: api:ci",
        "machines.laptop.allow: api:ci",
        "anything on this machine, as it has no sandbox",
        "workspaces.templates.default.git: git@git.example:a",
        "PRIVATE: in workspaces.templates.default.credentials.KEY",
        "HOOK_SECRET: in triggers.alarm.webhook.secret",
        "subscriptions.fix.permissions.exec: allow",
        "a2a.publish: true",
        "a2a.agents.far: https://far.example",
    ):
        assert line in summary


@pytest.mark.parametrize(
    ("name", "old", "new", "line"),
    [
        ("bots/scout.yaml", "a.example", "b.example", "graphs.pay.nodes.send.with.url: https://b.example"),
        ("bots/scout.yaml", GRAPH, GRAPH.replace(SURE, "") + SURE, "graphs.pay.nodes: send → sure"),
        ("bots/scout.yaml", "Refuse.", "Allow.", "policies.web_fetch.judge: Be careful."),
        ("server.md", "1", "2", "Digest"),
    ],
    ids=["a node's arguments", "the order of nodes", "the end of a long text", "code with another ending"],
)
async def test_a_quiet_change_needs_consent(bench, name, old, new, line):
    server = "mcpServers: {s: {command: node, args: [server.md]}}"
    files = {"bots/scout.yaml": f"instructions: X.\n{JUDGE}{GRAPH}{server}", "server.md": "1"}
    await bench.install(files)
    commit = await bench.publish({name: files[name].replace(old, new)})
    assert line in (await bench.harnesses.sync("watch", commit, {})).summary
