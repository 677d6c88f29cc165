"""What anybody may read about a published bot."""

from importlib.metadata import version

from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)

from botyard.common.secrets import redact
from botyard.definitions.a2a import CardSkill
from botyard.definitions.bots import BotSpec

INPUT_MODES = ("text/plain", "text/markdown", "application/json")
_VERSION = version("botyard")


def card_of(bot: BotSpec, address: str) -> AgentCard:
    description = redact(bot.description or f"The bot {bot.id}")
    skills = bot.a2a.skills or {"chat": CardSkill(description=description)}
    bearer = SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))
    return AgentCard(
        name=bot.id,
        description=description,
        version=_VERSION,
        supported_interfaces=[
            AgentInterface(url=f"{address}/a2a/{bot.id}/", protocol_binding="JSONRPC", protocol_version=each)
            for each in ("1.0", "0.3")
        ],
        capabilities=AgentCapabilities(streaming=True),
        security_schemes={"bearer": bearer},
        security_requirements=[SecurityRequirement(schemes={"bearer": StringList()})],
        default_input_modes=INPUT_MODES,
        default_output_modes=["text/markdown", "text/plain"],
        skills=[
            AgentSkill(
                id=name,
                name=name,
                description=redact(skill.description),
                tags=map(redact, skill.tags or [name]),
                examples=map(redact, skill.examples),
            )
            for name, skill in skills.items()
        ],
    )
