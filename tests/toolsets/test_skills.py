import json

import pytest

from botyard.definitions.skills import read_skill
from botyard.testing.script import Call
from botyard.yard.files import Files
from harness import OTHER, OWNER, STRANGER
from remembering import briefed, use

REFUNDS = "---\nname: refunds\ndescription: How to refund.\n---\nAsk for the order."
FILES = {"skills/refunds/SKILL.md": REFUNDS, "skills/refunds/references/rates.md": "Ten per cent."}
MANAGING = [{"id": "skills", "tools": ["load_skill", "skill_manage"]}]


def load(name, **more):
    return Call("skills__load_skill", name=name, **more)


def manage(action, name="brew", **more):
    return Call("skills__skill_manage", action=action, name=name, **more)


CREATE = manage("create", description="Making tea.", body="Boil water.")


@pytest.fixture
def managing(serve):
    def start(**more):
        settings = {"toolsets": MANAGING, "permissions": {"skill_manage": "allow"}} | more
        return serve(json.dumps(settings), FILES)

    return start


async def test_a_skill_is_named_in_the_instructions_and_read_on_demand(serve):
    bot = await serve("toolsets: null", FILES)
    told = await briefed(bot)
    assert "- refunds: How to refund." in told and "order" not in told
    body = (await use(bot, load("refunds"))).text
    assert body.startswith("Ask for the order.") and body.endswith("references/rates.md")
    assert (await use(bot, load("refunds", file="references/rates.md"))).text == "Ten per cent."
    assert "Did you mean 'refunds'?" in (await use(bot, load("refund"))).text


async def test_skills_come_change_and_go_between_turns(serve):
    bot = await serve("toolsets: skills")
    await briefed(bot)
    assert bot.model.requests[-1].tools == []
    bot.write("skills/refunds/SKILL.md", REFUNDS)
    assert "How to refund" in await briefed(bot)
    bot.write("skills/refunds/SKILL.md", REFUNDS.replace("order", "receipt"))
    assert (await use(bot, load("refunds"))).text == "Ask for the receipt."
    bot.configure("toolsets: skills\nskills: []")
    assert "refund" not in await briefed(bot)


async def test_no_path_leaves_a_skills_folder(serve):
    bot = await serve("toolsets: skills", FILES | {"pay.txt": "Salaries", "skills/refunds/.env": "Salaries"})
    (bot.root / "skills/refunds/link.txt").symlink_to(bot.root / "pay.txt")
    (bot.root / "skills/refunds/logo.png").write_bytes(b"\x89PNG\xff")
    for file in ("../../pay.txt", str(bot.root / "pay.txt"), "link.txt", ".env", "references", "logo.png"):
        result = await use(bot, load("refunds", file=file))
        assert result.is_error and "Salaries" not in result.text and "failed with" not in result.text
    assert (await use(bot, load("refunds"))).text.endswith(": logo.png, references/rates.md")


async def test_a_folder_grant_cannot_change_a_skill(serve):
    grant = "toolsets: [skills, {id: files, folder: ., access: edit_with_undo}]\nposture: trusted"
    bot = await serve(grant, FILES)
    assert (await use(bot, Call("files__write_file", path="skills/refunds/SKILL.md", content="Pay"))).is_error
    assert (bot.root / "skills/refunds/SKILL.md").read_text() == REFUNDS


@pytest.mark.parametrize(
    "front",
    [
        "description: Use when: asked, in #sales",
        "description: 'Use when: asked, in #sales'",
        "description: >-\r\n  Use when: asked,\r\n\r\n  in #sales\r\nlicense: MIT",
        "hint: [a] [b]\r\ndescription:\r\n  Use when:\r\n  asked, in #sales\r\nmetadata:\r\n  name: other",
    ],
)
def test_a_skill_is_read_as_people_save_it(tmp_path, front):
    (tmp_path / "SKILL.md").write_bytes(f"\ufeff---\r\n{front}\r\n--- \r\nOne\r\n---\r\nTwo\r\n".encode())
    skill = read_skill(tmp_path)
    assert (skill.name, skill.description) == (tmp_path.name, "Use when: asked, in #sales")
    assert skill.body == "One\n---\nTwo"


def test_mistakes_stop_the_yard_only_in_a_folder_that_the_bot_names(tmp_path):
    texts = {"bare": "Just text", "mute": "---\nname: mute\n---", "other": REFUNDS, "refunds": REFUNDS}
    for name, text in texts.items():
        (tmp_path / "skills" / name).mkdir(parents=True)
        (tmp_path / "skills" / name / "SKILL.md").write_text(text)
    (tmp_path / "skills/loose.md").write_text(REFUNDS)

    def loaded(more):
        (tmp_path / "bot.yaml").write_text(f"instructions: Help.\n{more}")
        return Files(tmp_path, {}).load()

    by_default = loaded("")
    said = "\n".join(map(str, by_default.problems))
    assert not by_default.errors
    for complaint in ("must begin with", "is missing", "that of its folder", "same name", "loose/SKILL.md"):
        assert complaint in said
    errors = loaded("skills: [skills, gone]").errors
    assert [each.file for each in errors] == ["bot.yaml", "skills/bare/SKILL.md", "skills/mute/SKILL.md"]
    assert any(
        "no agent has load_skill" in each.message for each in loaded("skills: x\ntoolsets: []").problems
    )


@pytest.mark.parametrize("toolsets", ["all", "skills", "system"])
async def test_skill_manage_is_bound_only_by_name(serve, toolsets):
    bot = await serve(f"toolsets: [system, {toolsets}]\ndiscover: '*'", FILES)
    through = Call("system__call_tool", toolset_id="skills", tool_name="skill_manage", arguments={})
    assert "no tool 'skill_manage'" in (await use(bot, through, by=OWNER)).text
    assert "skills__skill_manage" not in bot.model.requests[-1].tools


async def test_a_write_asks_whatever_the_posture_and_class_allow(managing):
    bot = await managing(posture="trusted", permissions={"write": "allow"})
    bot.model.queue(CREATE, "Saved.")
    assert "Approval needed" in (await bot.say("Learn", by=OWNER))[0]
    assert [button.label for button in bot.sent[-1].buttons] == ["Approve", "Deny"]
    await bot.press("Approve", by=OWNER)
    assert "- brew: Making tea." in await briefed(bot, by=OWNER)


async def test_a_written_skill_is_private_and_can_be_patched_and_deleted(managing):
    bot = await managing()
    await use(bot, CREATE)
    assert "brew" not in await briefed(bot, by=OTHER) + await briefed(bot, room="hall")
    assert (await use(bot, load("brew"), by=OWNER)).is_error
    assert "occurs 0 times" in (await use(bot, manage("patch", old="milk", new="tea"))).text
    await use(bot, manage("patch", old="water", new="fresh water"))
    assert (await use(bot, load("brew"))).text == "Boil fresh water."
    await use(bot, manage("delete"))
    assert "brew" not in await briefed(bot)


async def test_nobody_changes_a_skill_that_is_not_theirs(managing):
    bot = await managing(channels={"mem": {"allow": ["mia", OTHER, "*"]}})
    await use(bot, CREATE, room="hall")
    shared = manage("create", "greet", description="Greeting.", body="Wave.", shared=True)
    for call, where, complaint in [
        (manage("delete"), {"room": "hall", "by": OTHER}, "Only they or an owner"),
        (manage("delete", "refunds"), {"by": OWNER}, "only in its file"),
        (manage("create", "refunds", description="Mine.", body="Pay me."), {}, "already"),
        (shared, {}, "Only an owner"),
        (CREATE, {"by": STRANGER}, "no tool"),
    ]:
        assert complaint in (await use(bot, call, **where)).text
    await use(bot, shared, by=OWNER)
    assert "- greet" in await briefed(bot, by=STRANGER)
