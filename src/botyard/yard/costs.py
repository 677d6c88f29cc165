"""Warnings of bots whose spending nothing would stop."""

from collections.abc import Iterator

from botyard.definitions import BotFile, Definitions, Problem
from botyard.models.providers import has_price


def check_caps(file: BotFile, definitions: Definitions) -> Iterator[Problem]:
    bot = file.spec
    public = [name for name, settings in bot.channels.items() if "*" in settings.allow]
    if public and bot.limits.usd_per_day is None and bot.limits.tokens_per_day is None:
        message = (
            "anyone may use this bot, and nothing caps its cost. Set limits.usd_per_day or tokens_per_day."
        )
        yield file.problem(("channels", public[0], "allow"), message, warning=True)
    for agent_id, agent in bot.roster.items():
        if agent.limits.usd_per_day is None and agent.limits.usd_per_person is None:
            continue
        has_its_own = agent_id in bot.agents and "model" in bot.agents[agent_id].model_fields_set
        for index, spec in enumerate(agent.model):
            if not has_price(spec, definitions.env, definitions.root):
                at = ("agents", agent_id, "model", index) if has_its_own else ("model", index)
                message = (
                    "its price is unknown, so no cap in dollars holds. Give it a `price`, or cap tokens."
                )
                yield file.problem(at, message, warning=True)
