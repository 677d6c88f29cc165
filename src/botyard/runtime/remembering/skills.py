"""The skills that a turn may load."""

from botyard.definitions.skills import FolderSkill
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Skill


def skills_for(tx: Transaction, setup: Setup, viewer: Viewer) -> dict[str, FolderSkill | Skill]:
    """By name. What an agent wrote never hides a folder's skill, nor a chat's one the whole bot's."""
    skills: dict[str, FolderSkill | Skill] = dict(setup.catalog.skills.get(viewer.bot, {}))
    for audience in viewer.visible:
        for written in tx.skills.find(bot=viewer.bot, audience=audience):
            skills.setdefault(written.name, written)
    return skills
