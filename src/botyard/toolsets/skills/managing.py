"""The `skill_manage` tool, for the skills that agents write. They are kept in the database."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from botyard.common.words import PermissionClass
from botyard.definitions.skills import LONGEST_DESCRIPTION, LONGEST_NAME, NAME
from botyard.policy.binding import SKILL_MANAGE
from botyard.policy.verdicts import most_specific
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.runtime.remembering.audiences import Viewer
from botyard.store.records import Skill
from botyard.tools import Arguments, ToolError, tool

MOST_SKILLS = 20
"""For one person, one room or the whole bot."""
LONGEST_BODY = 20_000

_ACTIONS: dict[str, PermissionClass] = {"create": "write", "patch": "write", "delete": "delete"}


def _asks(context: CallContext, arguments: Arguments) -> str | None:
    """Neither a posture nor a class's entry speaks for a tool that writes the bot's instructions."""
    permissions = {**context.scope.agent.permissions, **context.scope.run_permissions}
    by_name = {key: verdict for key, verdict in permissions.items() if key not in get_args(PermissionClass)}
    names, action = context.toolbox.reachable[SKILL_MANAGE].tool.names, arguments["action"]
    if most_specific(by_name, names, action, _ACTIONS[action]) == "allow":
        return None
    where = "for everyone" if arguments["shared"] else "in that chat"
    return f"It changes instructions that the bot follows {where}."


@tool(actions=_ACTIONS, asks=_asks, lasting=lambda arguments: True)
def skill_manage(
    context: AtomicContext,
    action: Literal["create", "patch", "delete"],
    name: Annotated[str, Field(pattern=f"^{NAME}$", max_length=LONGEST_NAME)],
    description: Annotated[str, Field(max_length=LONGEST_DESCRIPTION)] = "",
    body: Annotated[str, Field(max_length=LONGEST_BODY)] = "",
    old: str = "",
    new: str = "",
    shared: bool = False,
) -> str:
    """Save a way of doing something, for load_skill. create takes description and body.
    patch takes either of those, or replaces old with new in the body.

    Args:
        description: What it does, and when to use it.
        shared: For everyone who uses this bot. Only if asked to.
    """
    skills, viewer = context.step.tx.skills, Viewer.of(context)
    audience = viewer.audience_to_write(shared=shared, otherwise="Leave `shared` out.")
    description = " ".join(description.split())
    skill = skills.first(bot=viewer.bot, audience=audience, name=name)
    if action == "create":
        _check_room_for(context, viewer, audience, name)
        if not (description and body.strip()):
            raise ToolError("create needs a description and a body.")
        skills.add(
            Skill(
                bot=viewer.bot,
                audience=audience,
                principal=viewer.principal,
                name=name,
                description=description,
                body=body,
            )
        )
    elif skill is None:
        raise ToolError(
            f"No agent has written a skill {name} for {_whom(viewer, audience)}. "
            "Check `shared`. A skill in a folder can be changed only in its file."
        )
    elif not viewer.may_change(skill.audience, skill.principal):
        raise ToolError(f"{name} is from {skill.principal}. Only they or an owner can change it.")
    elif action == "delete":
        skills.delete(id=skill.id)
        return f"Deleted the skill {name}."
    elif description or body or old:
        patched = _patched(body or skill.body, old, new)
        skills.update(skill, description=description or skill.description, body=patched)
    else:
        raise ToolError("patch needs a description, a body, or old and new.")
    return f"Saved the skill {name}, for {_whom(viewer, audience)}."


def _check_room_for(context: AtomicContext, viewer: Viewer, audience: str, name: str) -> None:
    skills = context.step.tx.skills
    in_folders = context.setup.catalog.skills.get(viewer.bot, {})
    if name in in_folders or skills.count(bot=viewer.bot, audience=(audience, viewer.everyone), name=name):
        raise ToolError(f"There is a skill {name} already. Patch it, or choose another name.")
    if skills.count(bot=viewer.bot, audience=audience) >= MOST_SKILLS:
        raise ToolError(f"There are {MOST_SKILLS} skills for {_whom(viewer, audience)}. Delete one first.")


def _patched(body: str, old: str, new: str) -> str:
    if old and (count := body.count(old)) != 1:
        raise ToolError(f"`old` must occur once in the body, and occurs {count} times. load_skill shows it.")
    body = body.replace(old, new) if old else body
    if not 0 < len(body.strip()) <= LONGEST_BODY:
        raise ToolError(f"A body cannot be empty, or have more than {LONGEST_BODY:,} characters.")
    return body


def _whom(viewer: Viewer, audience: str) -> str:
    if audience == viewer.everyone:
        return "everyone who uses this bot"
    return "this person only" if viewer.in_private else "this room"
