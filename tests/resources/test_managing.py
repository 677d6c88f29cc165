import asyncio

import pytest

from botyard import BotyardError, Yard
from botyard.common.words import LOCAL
from botyard.resources import KINDS, Target
from botyard.resources.homes import InFile
from botyard.testing.server import until
from botyard.yard.files import Files
from harness import STRANGER

BILLING = "agents: {billing: {instructions: Refund., toolsets: [system]}}"
BY_HAND = """\
\ufeff# Our desk.\r
id: desk\r
instructions: 'Help.'   # Short.\r
posture: trusted\r
owners: [mem:olga, "mem:${BOSS:-ann}"]\r
toolsets: [system, kit]\r
yard: {drain: 0s}\r
channels:\r
    mem:\r
        allow:\r
        - mia  # Sales.\r
        - max  # Left in May.\r
catalog:\r
    kit: {tools: [hash]}  # Odds and ends.\r
"""


async def test_a_toolset_is_versioned_and_each_change_reaches_the_next_turn(manage):
    yard = await manage(f"toolsets: [system]\n{BILLING}")
    made = await yard("toolset_create", name="kit", fields={"tools": ["hash"], "description": "Odds"})
    assert made == "Created the toolset 'kit' (database, version 1)."
    await yard("resource_create", kind="binding", name="kit")
    await yard("resource_create", kind="binding", name="billing/kit", fields={"priority": 2})
    assert "misc__hash" in await yard.offered()

    await yard("toolset_update", name="kit", fields={"tools": ["uuid_v4"]})
    await yard.bot.restart()
    assert {name for name in await yard.offered() if name.startswith("misc")} == {"misc__uuid_v4"}
    assert await yard("toolset_list") == [
        {"name": "kit", "home": "database", "description": "Odds", "version": 2}
    ]
    first = await yard("toolset_get", name="kit", version=1)
    assert (first["fields"]["tools"], first["by"]) == (["hash"], "mem:olga")
    assert "1 to 2" in await yard.refusal("toolset_get", name="kit", version=3)

    assert "used by desk, desk's agent billing" in await yard.refusal("toolset_delete", name="kit")
    await yard("resource_delete", kind="agent", name="billing")
    await yard("resource_update", kind="binding", name="kit", fields={"tools": ["uuid_v4"]})
    await yard("resource_delete", kind="binding", name="kit")
    await yard("toolset_delete", name="kit")
    assert (await yard("toolset_get", name="kit", version=3))["deleted"]
    await yard("resource_create", kind="binding", name="misc")
    assert "misc__uuid_v4" in await yard.offered()
    assert "kit" not in yard.text()


async def test_a_files_resource_is_edited_in_its_file_and_nothing_else_moves(manage):
    yard = await manage()
    real = yard.bot.root / "real.txt"
    real.write_bytes(BY_HAND.encode())
    real.chmod(0o640)
    (yard.bot.root / "bot.yaml").unlink()
    (yard.bot.root / "bot.yaml").symlink_to(real)

    await yard("resource_update", kind="bot", name="desk", fields={"instructions": "Be kind."})
    await yard("resource_delete", kind="principal", name="member/mem:max")
    done = await yard("toolset_update", name="kit", fields={"tools": ["hash", "uuid_v4"]})

    assert done == "Updated the toolset 'kit' (bot.yaml, version 2)."
    assert yard.text("real.txt") == (
        BY_HAND.replace("Help.", "Be kind.")
        .replace("        - max  # Left in May.\r\n", "")
        .replace("[hash]", "[hash, uuid_v4]")
    )
    assert real.stat().st_mode & 0o777 == 0o640
    assert yard.bot.model.requests[-1].instructions.startswith("Be kind.")
    assert (await yard("toolset_get", name="kit", version=1))["by"] == "hand"


@pytest.mark.parametrize(
    ("kind", "name", "fields", "change"),
    [
        ("bot", "scout", {"instructions": "Look."}, {"description": "Looks"}),
        ("agent", "legal", {"instructions": "Advise."}, {"model": {"name": "auto"}}),
        ("binding", "billing/web", {"hosts": ["a.org"]}, {"ask_first": "true"}),
        ("policy", "billing/send", {"judge": "No spam."}, {"timeout_s": "5"}),
        ("channel", "telegram", {"token": "${TELEGRAM_BOT_TOKEN:-}"}, {"allow": ["42"]}),
        ("schedule", "daily", {"id": "daily", "cron": "0 9 * * *", "text": "Hi"}, {"enabled": "false"}),
        ("category", "money", {"members": ["agent/billing"]}, {"description": "Money"}),
    ],
)
async def test_each_kind_is_created_read_updated_and_deleted(manage, kind, name, fields, change):
    yard = await manage(BILLING)
    which = {"kind": kind, "name": name}
    before = await yard("resource_list", kind=kind)
    await yard("resource_create", **which, fields=fields)
    assert "already" in await yard.refusal("resource_create", **which, fields=fields)
    await yard("resource_update", **which, fields=change)
    assert (await yard("resource_get", **which))["fields"].items() >= (fields | change).items()
    assert len(await yard("resource_list", kind=kind)) == len(before) + 1
    await yard("resource_delete", **which)
    assert await yard("resource_list", kind=kind) == before
    assert await yard.bot.read(lambda tx: tx.resources.find()) == []


async def test_principals_and_schedules_take_effect(manage):
    yard = await manage()
    await yard("resource_create", kind="principal", name=f"member/mem:{STRANGER}")
    yard.bot.model.queue("Welcome.")
    assert await yard.bot.say("Hello.", by=STRANGER) == ["Welcome."]
    await yard("resource_create", kind="schedule", name="tea", fields={"every": "1h", "text": "Tea."})
    await until(lambda: yard.bot.read(lambda tx: tx.triggers.first()))
    assert await yard.bot.advance(3600) == ["Tea."]


async def test_lists_teach_the_kinds_and_filter_by_category(manage):
    yard = await manage("agents: {a: {instructions: A}, b: {instructions: B}}\ncategories: {good: agent/b}")
    assert await yard("resource_list") == list(KINDS)
    for kind in KINDS:
        assert await yard("resource_get", kind=kind)
    assert (await yard("resource_get", kind="agent"))["fields"]["instructions"].startswith("Required.")
    assert await yard("resource_list", kind="agent", category="good") == [{"name": "b", "home": "bot.yaml"}]
    session = await yard.bot.yard.start_session("a", "Work.")
    await yard.bot.settle()
    assert [each["name"] for each in await yard("resource_list", kind="session")] == [session.id]


async def test_a_bad_change_is_explained_and_changes_nothing(manage):
    yard = await manage("agents: {plain: {instructions: Hi}}\nhandoffs: [plain]")
    for tool, kind, name, fields, told in [
        ("create", "agnet", "a", {}, "Did you mean 'agent'?"),
        (
            "create",
            "agent",
            "a",
            {"instrctions": "x"},
            "(in the database): agents.a: unknown key 'instrctions'",
        ),
        ("create", "toolset", "web", {"tools": ["hash"]}, "reserved"),
        ("create", "toolset", "kit", {"tools": ["hsah"]}, "Did you mean 'hash'?"),
        ("create", "toolset", "kit", {"python": "gone.py"}, "there is no file gone.py"),
        ("create", "bot", "../up", {"instructions": "x"}, "is not an id"),
        ("create", "binding", "nobody/web", {}, "no 'nobody' among its agents"),
        ("create", "binding", "plain/web", {}, "default ones"),
        ("create", "principal", "sam", {}, "owner/PRINCIPAL or member/CHANNEL:ID"),
        ("create", "session", "s", {}, "botyard session"),
        ("update", "bot", "desk", {"posture": "wild"}, "not one of the choices"),
        ("update", "bot", "desk", {"id": "other"}, "create a new one"),
        ("update", "bot", "desk", {"instructions": "x" * 70_000}, "over the limit"),
        ("update", "agent", "plan", {"description": "x"}, "Did you mean 'plain'?"),
    ]:
        assert told in await yard.refusal(f"resource_{tool}", kind=kind, name=name, fields=fields)
    assert "unknown agent 'plain'" in await yard.refusal("resource_delete", kind="agent", name="plain")
    assert "cannot be deleted" in await yard.refusal("resource_delete", kind="bot", name="desk")
    assert "no bot 'dusk'" in await yard.refusal("resource_list", kind="agent", bot="dusk")


async def test_pasted_servers_are_toolsets_too(manage):
    yard = await manage("mcpServers: {wiki: {command: wiki, env: {WIKI_TOKEN: abc}}}")
    assert (await yard("toolset_get", name="wiki"))["fields"]["env"] == {"WIKI_TOKEN": "[secret]"}
    await yard("toolset_delete", name="wiki")
    assert "wiki" not in yard.text()


async def test_a_deleted_bots_file_is_set_aside_and_its_stored_parts_go(manage):
    yard = await manage(files={"bots/scout.yaml": "instructions: Scout."})
    await yard("resource_create", kind="principal", name="owner/mem:sue", bot="scout")
    scout = await yard("resource_get", kind="bot", name="scout")
    assert scout["also_in_database"] == ["principal/owner/mem:sue"]
    await yard("resource_delete", kind="bot", name="scout")
    assert [path.read_text() for path in yard.bot.root.glob("bots/scout.yaml.deleted-*")] == [
        "instructions: Scout."
    ]
    assert (list(yard.bot.yard.setup().bots), yard.bot.yard.warnings[1:]) == (["desk"], [])


async def test_stored_parts_follow_a_rename_and_give_way_to_the_file(manage):
    yard = await manage(BILLING)
    await yard("resource_create", kind="agent", name="legal", fields={"instructions": "Stored."})
    await yard("resource_create", kind="binding", name="billing/misc")
    await yard.bot.stop()

    yard.bot.configure(f"id: front\nrenamed_from: desk\n{BILLING}")
    assert list(Files(yard.bot.root, {}).load().bots["front"].agents) == ["billing", "legal"]
    yard.bot.configure("posture: trusted\nagents: {legal: {instructions: Written.}}")
    await yard.bot.start()
    assert yard.bot.yard.setup().default.agents["legal"].instructions == "Written."
    warnings = "\n".join(map(str, yard.bot.yard.warnings))
    assert "desk.agents.legal: this is ignored, because a file defines it too" in warnings
    assert (
        "desk.agents.billing.toolsets.misc: this is ignored, because what it belongs to is gone" in warnings
    )

    await yard("resource_delete", kind="agent", name="legal")
    await yard("resource_delete", kind="binding", name="billing/misc")
    assert await yard.bot.read(lambda tx: tx.resources.find()) == []


async def test_writers_with_their_own_connections_lose_nothing(manage):
    served = (await manage()).bot

    def change(yard, number):
        resources, agent = yard.facilities.resources, {"instructions": "Hi"}
        return yard.store.write(
            lambda tx: (
                resources.update(
                    tx, Target(LOCAL, "desk", "bot", "desk"), {"operations": {f"o{number}": "Do"}}
                ),
                resources.create(tx, Target(LOCAL, "desk", "agent", f"a{number}"), agent),
            )
        )

    async with Yard(served.root, environ={}) as other:
        await asyncio.gather(*(change((served.yard, other)[number % 2], number) for number in range(6)))
        for yard in (served.yard, other):
            assert (len(yard.setup().default.operations), len(yard.setup().default.agents)) == (6, 6)


def test_an_edit_by_hand_meanwhile_is_not_overwritten(tmp_path):
    (path := tmp_path / "bot.yaml").write_text("a: 2")
    home = InFile("desk", "bot.yaml", path, "a: 1", {"a": "1"})
    with pytest.raises(BotyardError, match="edited meanwhile"):
        home.save("a: 3", None)
    assert (path.read_text(), list(tmp_path.glob(".*"))) == ("a: 2", [])
