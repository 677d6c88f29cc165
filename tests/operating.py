"""Using the console's forms as a browser would, from what a page really holds."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from textwrap import dedent

from harness import Harness
from visiting import visiting

_HEAD = """\
id: desk
instructions: Help.
timezone: UTC
owners: ["mem:olga"]
channels: {mem: {allow: [mia]}}
yard: {drain: 0s, http: {port: 0}, search: {embeddings: false}, database: "URL"}
"""


def head():
    return _HEAD.replace("URL", Harness.database_url)


@dataclass
class Form:
    client: object
    action: str
    within: str
    """The id of the last element before it that has one."""
    fields: dict = field(default_factory=dict)
    boxes: list = field(default_factory=list)

    async def send(self, status=200, **changes):
        """Return what the operator is told."""
        headers = {"Accept": "application/json"}
        response = await self.client.post(self.action, data=self.fields | changes, headers=headers)
        assert response.status_code == status, response.text
        return response.json()["said"]


class Page(HTMLParser):
    def __init__(self, client, html):
        super().__init__()
        self.html, self.forms, self._words, self._client, self._id = html, [], [], client, ""
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._id = given.get("id", self._id)
        if tag == "form":
            self.forms.append(Form(self._client, given["action"], self._id))
        elif tag == "button" and "formaction" in given:
            self.forms.append(replace(self.forms[-1], action=given["formaction"]))
        elif tag == "input" and given.get("type") == "checkbox":
            self.forms[-1].boxes.append(given["value"])
            if "checked" in given:
                self.forms[-1].fields.setdefault(given["name"], []).append(given["value"])
        elif tag == "input":
            self.forms[-1].fields[given["name"]] = given.get("value", "")

    def handle_data(self, data):
        self._words.append(data)

    def form(self, ending, within="", **fields):
        return next(
            each
            for each in self.forms
            if each.action.endswith(ending)
            and within in each.within
            and fields.items() <= each.fields.items()
        )


@asynccontextmanager
async def operating(serve, bot_yaml="", files=None):
    """A bot whose file is written as it is given, comments and all, and a way to open its console's pages."""
    bot = await serve("yard: {drain: 0s, http: {port: 0}}", files)
    bot.write("bot.yaml", head() + dedent(bot_yaml))
    await bot.restart()
    async with visiting(bot.yard) as client:

        async def open_page(path, status=200):
            response = await client.get(path)
            assert response.status_code == status, response.text
            return Page(client, response.text)

        yield bot, open_page


def written(bot):
    return (bot.root / "bot.yaml").read_text().removeprefix(head())
