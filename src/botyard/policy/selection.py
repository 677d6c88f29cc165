"""Which of too many tools a model is shown. It grants nothing: a deferred tool can be called all the same."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from botyard.policy.binding import Bound
from botyard.policy.toolbox import MOST_CATALOG_TOOLS, MOST_SCHEMA_BYTES, schema_bytes
from botyard.search import Hit
from botyard.search.terms import terms

_LEADERS = 3
_NEARLY = 0.8
"""A message calls for its few best matches, if they are clear and score nearly as much as the very best."""
_CHATTER = """
    actually afternoon ahead anything appreciate awesome brilliant bye check cheers continue cool correct
    day didn doesn don done double else evening example excellent explain fine first go good got great help
    hey hm hmm isn keep last later let like longer look lot make many mean meant mind mistake month morning
    never next nice nope nothing one other perfect really repeat right same say second see shorter simple
    simply sorry sounds stop sure tell third thx today tomorrow try understand useful wait way week well won
    wonderful work wrong yeah year yep yesterday
"""
_SMALL_TALK = frozenset(terms(_CHATTER, "english"))
"""A message with no other words calls for nothing, though they may well be in some tool's description."""


@dataclass(frozen=True)
class Ranking:
    """Tool ids in the order in which they suit a text."""

    named: Sequence[str]
    """Those that it spells out."""
    hits: Mapping[str, Hit]
    spare: Sequence[str] = ()
    """Those that may fill the places left over."""
    is_small_talk: bool = False

    def called_for(self, shown: Collection[str]) -> list[str]:
        if self.is_small_talk:
            return list(self.named)
        hits = self.hits
        # Where scores are equal, a tool that is shown already will do.
        leaders = sorted(hits, key=lambda each: (-hits[each].score, each not in shown))[:_LEADERS]
        close = [each for each in leaders if hits[each].score >= _NEARLY * hits[leaders[0]].score]
        return [*self.named, *(each for each in close if hits[each].clear)]


def ranking(text: str, tools: Sequence[Bound], hits: Iterable[Hit], *, fill: bool = False) -> Ranking:
    words = set(re.findall(r"[\w-]+", text))
    return Ranking(
        # A bare name may be an ordinary word, so it counts only if it is all that was said.
        named=[
            each.tool.id for each in tools if words & {each.tool.id, each.name} or words == {each.tool.name}
        ],
        hits={tools[hit.at].tool.id: hit for hit in hits},
        spare=[each.tool.id for each in tools] if fill else (),
        is_small_talk=_SMALL_TALK.issuperset(terms(text, "english")),
    )


def choose(
    tools: Mapping[str, Bound], ranked: Ranking, shown: Collection[str], in_use: Iterable[str]
) -> list[str] | None:
    """A new choice for a message, or None if what is shown will do."""
    wanted = ranked.called_for(shown)
    if shown and all(each in shown for each in fitting(tools, wanted)):
        return None
    return fitting(tools, [*wanted, *in_use, *ranked.hits, *shown, *ranked.spare])


def fitting(tools: Mapping[str, Bound], tool_ids: Iterable[str]) -> list[str]:
    """The first that exist, and that stay within both limits."""
    taken, room = list[str](), MOST_SCHEMA_BYTES
    for tool_id in filter(tools.__contains__, dict.fromkeys(tool_ids)):
        if len(taken) == MOST_CATALOG_TOOLS:
            break
        if (size := schema_bytes(tools[tool_id])) <= room:
            taken.append(tool_id)
            room -= size
    return taken
