"""The manual's examples work, its links lead somewhere, and its references match the code."""

import json
import re
import runpy
from hashlib import sha256
from pathlib import Path
from textwrap import indent

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from botyard.cli import app
from botyard.connect.loading import load_machine
from botyard.definitions.bundles.manifest import read_manifest
from botyard.definitions.source import Source
from botyard.testing.scenarios.loading import load_scenarios
from botyard.yard.files import Files

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def parsed(page):
    return MarkdownIt("js-default").parse(page.read_text())


def examples(language, unless=None):
    return [
        pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")
        for page in PAGES
        for token in parsed(page)
        if token.type == "fence" and token.info == language and not (unless and unless in token.content)
    ]


def spans(page, kind):
    return [span for token in parsed(page) for span in token.children or () if span.type == kind]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_references_are_current():
    for name, text in runpy.run_path(str(ROOT / "scripts/references.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "Run: make docs"


def test_the_readme_lists_every_page():
    listed = {ROOT / link.attrs["href"].partition("#")[0] for link in spans(PAGES[0], "link_open")}
    assert [page.name for page in PAGES[1:] if page not in listed] == []


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in (*spans(page, "link_open"), *spans(page, "image")):
            address = link.attrs.get("href") or link.attrs["src"]
            name, _, anchor = address.partition("#")
            target = page.parent / name if name else page
            if "://" not in address and not (target.exists() and (not anchor or anchor in anchors(target))):
                broken.append(f"{page.name}: {address}")
    assert broken == []


def unknown_in(line):
    """The first command or option in a `botyard …` line that the CLI does not have."""
    command, words = get_command(app), re.sub(r"'[^']*'|\"[^\"]*\"|#.*| [|>] .*", "", line).split()[1:]
    while words:
        word = words.pop(0)
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        if option := re.match(r"\[?(--?[A-Za-z][\w-]*)", word):
            if option[1] not in (*options, "--help"):
                return word
            words = words[1:] if option[1] == "-C" else words
        elif hasattr(command, "commands") and re.fullmatch(r"[a-z|-]+", word):
            if not command.commands.keys() >= {*word.split("|")}:
                return word
            if "|" in word:
                return None
            command = command.commands[word]
    return None


def test_every_command_and_option_exists():
    unknown = []
    for page in PAGES:
        code = [span.content for span in spans(page, "code_inline")]
        code += [
            token.content
            for token in parsed(page)
            if token.type == "fence" and token.info in ("sh", "console")
        ]
        lines = re.findall(r"(?m)^(?:\$ |\.venv/bin/)?(botyard .*)", "\n".join(code))
        unknown += [f"{page.name}: {line}" for line in lines if unknown_in(line)]
    assert (unknown, unknown_in("botyard session start --wiat")) == ([], "--wiat")


ELSEWHERE = re.compile(
    r"there is no file|There is no tool '(refund|open_ticket)'|unknown toolset 'orders'|unknown (bot|agent)\b"
    r"|has no \w+ channel|only a harness's files|no input or earlier node"
)
"""What an excerpt may leave to the rest of its yard."""


def variables_for(text):
    names = re.findall(r"\$\{(\w+)\}", text)
    return {
        name: f"{'sha256' if 'DIGEST' in name else '123456'}:{sha256(name.encode()).hexdigest()}"
        for name in names
    } | {"DATABASE_URL": "sqlite:///botyard.db"}


@pytest.mark.parametrize(
    "text", examples("yaml", unless="scenarios:")
)  # Those are played with the shipped bots.
def test_yaml_examples_load(text, tmp_path, monkeypatch):
    keys, file = re.findall(r"(?m)^(\w+):", text), tmp_path / "bot.test.yaml"
    file.write_text(text)
    if text.startswith("# machine.yaml"):
        monkeypatch.setenv("HOME", str(tmp_path))
        for folder in re.findall(r"~/([\w/-]+)[],]", text):
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        assert load_machine(file, variables_for(text + "${BOTYARD_MACHINE_TOKEN}"))
    elif text.startswith("# harness.yaml"):
        assert read_manifest(file, Source(file.name))
    elif keys in ([], ["stubs"]):
        (tmp_path / "bot.yaml").write_text("instructions: Help.")
        above, steps = (text, "[member: Hi, bot: Hi]") if keys else ("", text.replace("- ana:", "- member:"))
        file.write_text(f"{above}scenarios:\n- name: Example\n  steps:\n{indent(steps, '    ')}")
        assert load_scenarios(file)
    else:
        if keys == ["nodes"]:
            text = f"graphs:\n  example:\n{indent(text, '    ')}"
        (tmp_path / "bot.yaml").write_text(text if "instructions" in keys else f"instructions: Help.\n{text}")
        errors = Files(tmp_path, variables_for(text)).load().errors
        assert [str(each) for each in errors if not ELSEWHERE.search(each.message)] == []


@pytest.mark.parametrize("text", examples("python", unless="wit_world"))
def test_python_examples_load(text, tmp_path):
    (tmp_path / "example.py").write_text(text.replace("asyncio.run(main())", ""))
    assert any(map(callable, runpy.run_path(str(tmp_path / "example.py")).values()))


@pytest.mark.parametrize("text", examples("json"))
def test_json_examples_parse(text):
    assert json.JSONDecoder().raw_decode(text)[0]
