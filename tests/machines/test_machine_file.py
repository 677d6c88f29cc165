"""What `botyard connect` makes of its own file."""

import re
from pathlib import Path

import pytest

from botyard.connect.loading import load_machine
from botyard.definitions import DefinitionError
from connecting import TOKEN

ENV = {"BOTYARD_MACHINE_TOKEN": TOKEN}


def action(command, parameters="{x: {}}"):
    return f"actions:\n  go:\n    description: Go.\n    command: {command}\n    parameters: {parameters}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("actoins: {}", ":1: unknown key 'actoins'. Did you mean 'actions'?"),
        ("", "it offers nothing"),
        ("directories: []", "it offers nothing"),
        (action("ls -l", "{}"), ":4: actions.go.command: no shell reads this"),
        (action("[ls, {x}]"), "put the value in quotes"),
        (action("[ls, '{y}']"), "the command has no {x}"),
        (action("['{x}']"), "cannot choose the program"),
        (action("[ls, '--{x}']"), "cannot name an option"),
        (action("[env, /bin/bash, -lc, 'echo {x}']"), "cannot be part of a shell's script"),
        (action("[ls, '{x}']", "{x: {type: path}}"), "needs 'directories'"),
        (
            action("[ls, '{x}']", "{x: {pattern: '('}}"),
            ":5: actions.go.parameters.x.pattern: is not a regular",
        ),
        (action("[ls, '{x}']", "{x: {type: integer, default: few}}"), "its default must be of the type"),
        (action("[echo, '${BOTYARD_MACHINE_TOKEN}']", "{}"), "token is not for its programs"),
        (action("ls", "{}").replace("go:", "list:"), "Choose another"),
        (action("ls", "{}") + "directories: [nowhere]", ":6: directories: "),
        (action("ls", "{}") + "directories: [.]", "holds this file"),
        (action("ls", "{}") + "token: ''", "there is no token"),
        (action("ls", "{}") + "token: tiny", ":6: token: must be 32"),
        ("coding_agent: {command: x}", "needs 'directories'"),
        ("coding_agent: {command: x, sandbox: false, hosts: a.example}", "'hosts' needs the sandbox"),
    ],
)
def test_a_mistake_is_named_on_its_line(tmp_path, text, expected):
    (tmp_path / "machine.yaml").write_text(text)
    with pytest.raises(DefinitionError, match=re.escape(expected)) as refusal:
        load_machine(tmp_path / "machine.yaml", ENV)
    assert len(refusal.value.problems) == 1


def test_the_manuals_example_loads(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "machines.md").read_text()
    (tmp_path / "machine.yaml").write_text(re.search(r"(?s)(# machine.yaml.*?)```", manual)[1])
    (tmp_path / "src" / "shop").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    offer = load_machine(tmp_path / "machine.yaml", ENV | {"GEMINI_API_KEY": "k"}).settings.offer()
    assert offer.codes and offer.directories == [str(tmp_path.resolve() / "src" / "shop")]
