"""Finding scenario files, and turning them into scenarios or a list of every mistake."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions import DefinitionError, Problem
from botyard.definitions.bundles.layout import LOCK
from botyard.definitions.files import DEFAULT_NAMES, default_paths, is_draft, is_scenario_file, read_text
from botyard.definitions.fitting import Fitter
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Unreadable
from botyard.definitions.shapes import Shape
from botyard.definitions.source import Source
from botyard.definitions.tree import Node
from botyard.definitions.validation import validate
from botyard.testing.scenarios.checks import Checker
from botyard.testing.scenarios.copies import copied
from botyard.testing.scenarios.scenario import Scenario
from botyard.testing.scenarios.served import find_cards
from botyard.testing.scenarios.spec import BARE_STEPS, CEDED_STEPS, ROLES, FileSpec, Step, file_model

EXAMPLE = "A scenario file needs 'scenarios:', and under it a list in which each has 'name' and 'steps'."
_NOT_TEXT = re.compile(r"true|false|-?(0|[1-9]\d{0,30})(\.\d+)?", re.ASCII)


def load_scenarios(path: Path, *, named: str = "") -> list[Scenario]:
    """Those in a scenario file, beside a bot file or under a folder, with `named` in their names."""
    problems: list[Problem] = []
    found = [each for file in _files(path) for each in _load(file.absolute(), Source(_shown(file), problems))]
    if errors := [problem for problem in problems if not problem.warning]:
        raise DefinitionError(errors)
    if chosen := [scenario for scenario in found if named.casefold() in scenario.name.casefold()]:
        return chosen
    raise BotyardError(f"No scenario has '{named}' in its name. {suggest(named, (s.name for s in found))}")


def _shown(file: Path) -> str:
    with suppress(ValueError):
        return str(file.absolute().relative_to(Path.cwd()))
    return str(file)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise BotyardError(f"There is no file or folder {path}.")
    if path.is_dir():
        files, advice = sorted(_under(path)), "Beside bot.yaml, write bot.test.yaml"
    elif is_scenario_file(path):
        return [path]
    else:
        files = [each for each in sorted(path.parent.iterdir()) if _is_for(each, path)]
        advice = f"Beside it, write {path.stem}.test.yaml"
    if not files:
        raise BotyardError(f"There are no scenarios for {path.absolute()}. {advice}.")
    return files


def _under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (
            path for name in names if is_scenario_file(path := Path(parent, name)) and not is_draft(path)
        )


def _is_for(file: Path, bot_file: Path) -> bool:
    """Both NAME.test.yaml and NAME.TOPIC.test.yaml are for NAME.yaml."""
    return is_scenario_file(file) and file.name.startswith(f"{bot_file.stem}.")


def _load(file: Path, source: Source) -> list[Scenario]:
    try:
        text = read_text(file)
        if not re.search(r"(?m)^[^#\n]*:", text):  # The parser's advice would be for a bot file.
            raise Unreadable(1, EXAMPLE)
        tree = parse(text, source)
    except Unreadable as error:
        source.report(error.line, "", error.message)
        return []
    model = file_model(_names(tree, source))
    _refuse_blanks(tree, source)
    _write_out(tree)
    Fitter(source, {}, ()).fit(tree, Shape(model))
    spec = cast(FileSpec | None, validate(tree, cast(Any, model), source, stand_in=""))
    installed = (folder.parent.parent for folder in file.parents[:2] if (folder / LOCK).exists())
    root = next((folder for folder in (*installed, *file.parents[:2]) if default_paths(folder)), None)
    if root is None:
        source.report(None, "", f"this is in no yard. Put it beside {DEFAULT_NAMES[0]} or a bot in bots/.")
    if spec is None or root is None:
        return []

    with copied(root) as copy:
        loaded = copy.load_with_stand_ins(spec.env)
    if loaded.errors:
        source.problems += [
            Problem(_shown(root / each.file), each.line, each.message) for each in loaded.errors
        ]
        source.report(None, "", "the yard does not load. Its files see only the variables under 'env:' here.")
        return []
    paths = {root / bot.name: bot for bot in loaded.definitions.bots.values()}
    # Scenarios for a harness's shared parts are played with the bot that those joined.
    paths |= {
        root / each.name: bot
        for each in loaded.definitions.joined
        for bot in paths.values()
        if bot.path == each.host
    }
    bots = [bot for path, bot in paths.items() if path.parent == file.parent and _is_for(file, path)]
    if not bots:
        stems = [path.stem for path in paths if path.parent == file.parent]
        name = file.name.partition(".")[0]
        source.report(None, "", f"there is no bot file {name}.yaml beside it. {suggest(name, stems)}")
        return []
    stubbed = [
        name for node in tree.walk() if "stubs" in node.entries for name in node.entries["stubs"].entries
    ]
    served = find_cards(root, loaded.catalog, stubbed)
    return Checker(source, tree, spec, loaded, bots[-1], served).scenarios(file, root)


def _names(tree: Node, source: Source) -> list[str]:
    people = tree.entries["people"].entries if "people" in tree.entries else {}
    for name in people.keys() & Step.model_fields.keys() - CEDED_STEPS:
        source.report(people.pop(name).line, "people", f"'{name}' is a kind of step. Choose another name.")
    return list(dict.fromkeys([*people, *ROLES]))


def _steps(tree: Node) -> Iterator[Node]:
    for scenario in tree.entries["scenarios"].children if "scenarios" in tree.entries else ():
        yield from scenario.entries["steps"].children if "steps" in scenario.entries else ()


def _refuse_blanks(tree: Node, source: Source) -> None:
    """In a bot file a blank key has its default. Here it would check nothing, as in `to: #general`."""
    bodies = [body for step in _steps(tree) for body in step.entries.values()]
    for key, node in (entry for body in bodies for entry in body.entries.items()):
        if node.value is None:
            source.report(node.line, "", f"'{key}' has no value. Text that begins with # needs quotes.")


def _typed(node: Node) -> Any:
    """No field says what a payload's scalars are, so one without quotes is what JSON would make of it."""
    if isinstance(node.value, dict):
        return {key: _typed(each) for key, each in node.value.items()}
    if isinstance(node.value, list):
        return list(map(_typed, node.value))
    if node.value and not node.style and _NOT_TEXT.fullmatch(node.value):
        return json.loads(node.value)
    return node.value


def _write_out(tree: Node) -> None:
    """Turn one-word steps into mappings, and keep `${` as the text that it is here."""
    for step in _steps(tree):
        if isinstance(step.value, str):
            step.value = {step.value: Node({} if step.value in BARE_STEPS else None, step.line)}
        payload = step.entries["trigger"].entries.get("payload") if "trigger" in step.entries else None
        if payload and isinstance(payload.value, dict | list):
            payload.value = json.dumps(_typed(payload), ensure_ascii=False)
    for node in tree.walk():
        if isinstance(node.value, str):
            node.value = node.value.replace("${", "$${")
