"""The yard's environment, and the `${NAME}` references to it."""

import io
import re
from collections import ChainMap
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from botyard.common import secrets
from botyard.common.names import suggest
from botyard.definitions.bundles.origin import OVERRIDES, origin_of
from botyard.definitions.files import ENV_FILE, LARGEST_FILE, read_text
from botyard.definitions.problems import Unreadable
from botyard.definitions.source import Source
from botyard.definitions.tree import Node

REFERENCE = re.compile(
    r"(?P<escape>\$\$\{)|\$\{(?:(?P<name>overrides\.[\w-]+|[A-Za-z_]\w*)(?::-(?P<default>(?:(?!\$\{)[^}])*))?\})?",
    re.ASCII,
)
URL_PASSWORD = re.compile(r"://[^\s/:]*:([^\s/]+)@")


def read_environment(root: Path, environ: Mapping[str, str], source: Source) -> dict[str, str]:
    """.env overlaid by `environ`, where an empty variable hides nothing."""
    filled = {name: value for name, value in environ.items() if value}
    saved: dict[str, str] = {}
    env = ChainMap(filled, saved, dict(environ))
    try:
        text = _env_text(root / ENV_FILE)
    except Unreadable as error:
        source.report(error.line, "", error.message)
        return dict(env)
    for name, value, (written, first_line), failed in parse_stream(io.StringIO(text)):
        line = first_line + written.removesuffix(written.lstrip()).count("\n")
        if failed or (name and value is None):
            source.report(line, "", "this line cannot be read. Write NAME=value, and close any quote.")
        elif name and value is not None:
            parts = [part.resolve(env) for part in parse_variables(value)]
            if sum(map(len, parts)) > LARGEST_FILE:
                source.report(line, "", f"this value expands to over {LARGEST_FILE // 1024} KiB. Shorten it.")
            else:
                saved[name] = "".join(parts)
    return dict(env)


def _env_text(path: Path) -> str:
    try:
        # A folder of this name is somebody's virtual environment.
        present = path.is_file()
    except OSError:
        present = True
    return read_text(path) if present else ""


def fill_in(node: Node, env: Mapping[str, str], source: Source) -> None:
    """Replaces the references in a scalar. One that cannot be filled drops the value."""
    mistakes: list[str] = []

    def value_of(reference: re.Match[str]) -> str:
        name, default = reference["name"], reference["default"]
        if reference["escape"]:
            return "${"
        if not name:
            mistakes.append("'${' must begin ${NAME} or ${NAME:-default}. For the text '${', write '$${'.")
            return ""
        if name.startswith(OVERRIDES):
            node.variables += (name,)
            return _override(name.removeprefix(OVERRIDES), node, mistakes) or default or ""
        if name not in env and default is None:
            mistakes.append(_not_set(name, env))
        value = env.get(name) or default or ""
        if secrets.is_secret_name(name):
            secrets.remember(value)
        node.variables += (name,)
        return value

    if isinstance(node.value, str):
        node.value = REFERENCE.sub(value_of, node.value)
        for password in URL_PASSWORD.findall(node.value):
            secrets.remember(password)
            secrets.remember(unquote(password))
    for mistake in mistakes:
        source.report(node.line, node.where, mistake)
        node.faulty = node.dropped = True


def filled_text(node: Node | None, env: Mapping[str, str]) -> str:
    """A scalar that is needed before its file is loaded, which is when its mistakes are reported."""
    if node is None or not isinstance(node.value, str):
        return ""
    fill_in(spare := node.copy(), env, Source(""))
    return str(spare.value)


def _override(name: str, node: Node, mistakes: list[str]) -> str:
    if (origin := origin_of(node.line)) is None:
        mistakes.append("only a harness's files have overrides.")
    elif name not in origin.overrides:
        mistakes.append(f"the manifest has no override '{name}'. {suggest(name, origin.overrides)}")
    elif isinstance(value := origin.overrides[name], str):
        return value
    else:
        mistakes.append(f"the override '{name}' is a list, so it cannot be part of a text.")
    return ""


def _not_set(name: str, env: Mapping[str, str]) -> str:
    advice = f"the variable {name} is not set. Set it in the environment, or add {name}=... to {ENV_FILE}."
    spellings = {other.lower(): other for other in env}
    near = get_close_matches(name.lower(), spellings, n=1, cutoff=0.9)
    return f"{advice} Did you mean '{spellings[near[0]]}'?" if near else advice
