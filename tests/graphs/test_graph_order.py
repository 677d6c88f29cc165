"""Nodes run from the top down, wherever the graph is kept."""

import json

import pytest
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable

from botyard.store.columns import metadata
from botyard.testing.script import Call
from graphing import BOT, FILES, script, with_graphs, workflow
from harness import OWNER

TRUSTING = BOT.replace("{hang: allow}", "{write: allow}")


async def calling(bot, call):
    bot.model.script = script(call)
    return (await bot.say("go", by=OWNER))[-1]


@pytest.mark.parametrize("in_file", [True, False])
async def test_an_update_puts_a_new_node_where_it_says_and_never_ignores_a_new_order(serve, in_file):
    nodes = {"z": "z", "a": "a"}
    bot = await serve(
        with_graphs(json.dumps({"main": {"nodes": nodes}}), TRUSTING) if in_file else TRUSTING, FILES
    )
    if not in_file:
        await calling(
            bot, Call("system__resource_create", kind="graph", name="main", fields={"nodes": nodes})
        )

    def update(**nodes):
        return calling(
            bot, Call("system__resource_update", kind="graph", name="main", fields={"nodes": nodes})
        )

    assert "cannot reorder" in await update(a="a", z="z")
    assert "Updated" in await update(y="y", z="{{ y }}z", m="{{ z }}m", a="{{ m }}a")
    assert "Updated" in await update(b="{{ a }}b")
    await bot.restart()
    assert await calling(bot, workflow()) == "<<<<<y>z>m>a>b>"
    shown = await calling(bot, Call("system__resource_get", kind="graph", name="main"))
    assert list(json.loads(shown)["fields"]["nodes"]) == [*"yzmab"]


def test_no_column_would_be_jsonb_which_sorts_keys():
    for table in metadata.tables.values():
        assert "JSONB" not in str(CreateTable(table).compile(dialect=postgresql.dialect()))
