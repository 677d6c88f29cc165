"""Checks what a bot file says about workspaces against the rest of the yard."""

import os
from collections.abc import Iterator
from pathlib import Path

from botyard.common.git import GitError, check_source
from botyard.common.names import suggest
from botyard.definitions import BotFile, Definitions, Problem
from botyard.definitions.workspaces import DEFAULT, ProviderSpec, TemplateSpec
from botyard.tools import Catalog


def check_workspaces(file: BotFile, definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    workspaces = file.spec.workspaces
    for name, provider in workspaces.providers.items():
        yield from _provider(file, definitions.root, name, provider)
    for name, template in workspaces.templates.items():
        yield from _template(file, definitions.root, name, template)


def _provider(file: BotFile, root: Path, name: str, provider: ProviderSpec) -> Iterator[Problem]:
    at = ("workspaces", "providers", name)
    if provider.sandbox == "none" and provider.hosts:
        message = "`hosts` cannot be enforced without a sandbox. Remove it, or remove `sandbox: none`."
        yield file.problem((*at, "hosts"), message)
    if provider.sandbox == "none" and provider.programs:
        message = "this has no effect, because without a sandbox every program can be run."
        yield file.problem((*at, "programs"), message, warning=True)
    if provider.folder and _path(root, provider.folder).is_file():
        yield file.problem((*at, "folder"), f"{provider.folder} is a file. Name a folder.")


def _template(file: BotFile, root: Path, name: str, template: TemplateSpec) -> Iterator[Problem]:
    at = ("workspaces", "templates", name)
    providers = {DEFAULT, *file.written("workspaces", "providers")}
    if template.provider not in providers:
        message = f"unknown provider '{template.provider}'. {suggest(template.provider, providers)}"
        yield file.problem((*at, "provider"), message)
    if template.clones:
        try:
            check_source(template.clones)
        except GitError as error:
            yield file.problem((*at, "git"), str(error))
    if template.folder and not _path(root, template.folder).is_dir():
        message = f"there is no folder {template.folder}. A relative path starts at the folder of bot.yaml."
        yield file.problem((*at, "folder"), message, warning=True)
    directories = {str(parent) for path in template.files for parent in Path(path).parents}
    for path in sorted(directories & template.files.keys()):
        yield file.problem((*at, "files", path), f"'{path}' cannot be both a file and a directory.")


def _path(root: Path, written: str) -> Path:
    return root / os.path.expanduser(written)  # noqa: PTH111
