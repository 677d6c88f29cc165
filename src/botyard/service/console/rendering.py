"""Templates, in which every value is text unless a filter here makes markup of it."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup

from botyard.common.secrets import redact

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))
# An image would tell its host that the operator had looked.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")


def _align_by_attribute(state: StateCore) -> None:
    """A table's cells come with a style attribute, which our content security policy forbids."""
    for token in state.tokens:
        if style := token.attrs.pop("style", None):
            token.attrSet("data-align", str(style).removeprefix("text-align:"))


_MARKDOWN.core.ruler.push("align", _align_by_attribute)


def render(template: str, values: Mapping[str, Any]) -> str:
    return _TEMPLATES.get_template(template).render(values)


def markdown(text: str) -> Markup:
    return _as_html(redact(text))


@lru_cache(128)
def _as_html(text: str) -> Markup:
    """A live page shows the same messages again at every change, and parsing them holds up the loop."""
    return Markup(_MARKDOWN.render(text))


@pass_context
def when(page: Context, moment: datetime) -> Markup:
    """Like "5 min ago", with the exact time as its tooltip."""
    seconds = (moment - page["now"]).total_seconds()
    span = next((f"{round(abs(seconds) / size)} {unit}" for unit, size in _UNITS if abs(seconds) >= size), "")
    words = f"in {span or 'a moment'}" if seconds > 0 else f"{span} ago" if span else "just now"
    exact = f"{moment.astimezone(page['zone']):%a %d %b %Y, %H:%M:%S %Z}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(moment.isoformat(), exact, words)


def usd(amount: float | None) -> str:
    if amount is None:
        return "no price"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _without_secrets(value: object) -> object:
    return redact(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_TEMPLATES = Environment(
    loader=PackageLoader("botyard.service.console"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_without_secrets,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"markdown": markdown, "when": when, "usd": usd}
