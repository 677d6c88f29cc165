"""Several files together."""

import pytest

from botyard.definitions import fingerprint, watched_files

HI = "instructions: Hi\n"


def test_bots_are_found_by_id_with_the_default_first(load, tmp_path):
    skipped = ["bots/.#a.yaml", "bots/#a.yaml#", "bots/a.yaml~", "bots/a.yaml.bak", "bots/tests/a.yaml"]
    files = {"bot.yml": HI + "id: zed", "bots/b.yml": HI, "bots/a.yaml": HI} | dict.fromkeys(skipped, "[")
    loaded = load(None, files)
    assert (list(loaded.bots), loaded.problems) == (["zed", "a", "b"], [])
    assert (loaded.default, loaded.default.path) == (loaded.bots["zed"], tmp_path / "bot.yml")


def test_a_broken_file_does_not_hide_the_others(load):
    loaded = load("[", {"bots/a.yaml": HI})
    assert (loaded.default, list(loaded.bots), len(loaded.problems)) == (None, ["a"], 1)


def test_without_a_bot_file_init_is_suggested(problems_of):
    (problem,) = problems_of(None)
    assert "botyard init" in problem


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("bot.yml", HI, "bot.yml: there is also a bot.yaml."),
        ("bots/a.yaml", HI + "id: bot", "bots/a.yaml:2: id: 'bot' is already the id of bot.yaml."),
        ("bots/my bot.yaml", HI, "bots/my bot.yaml:1: id (by default the file's name): 'my bot' is not"),
        ("bots/a.yaml", HI + "yard: {drain: 1s}", "bots/a.yaml:2: yard: the yard's settings belong in"),
        ("bots/a.yaml", HI + "renamed_from: bot", "bots/a.yaml:2: renamed_from: 'bot' is still the id"),
        ("bots/a.yaml", HI + "catalog: {kit: {tools: a}}", "bots/a.yaml:2: catalog.kit: bot.yaml has"),
        ("bots/a.yaml/inside", "", "bots/a.yaml: this is not a file"),
    ],
)
def test_files_that_clash(problems_of, name, text, start):
    (problem,) = problems_of(HI + "yard: {drain: 1s}\ncatalog: {kit: {tools: a}}", {name: text})
    assert problem.startswith(start)


@pytest.mark.parametrize("id", ["system", "workspace_ext", "all", "mcp", "a__b"])
def test_a_reserved_toolset_id_is_refused(problems_of, id):
    (problem,) = problems_of(HI + f"catalog:\n  {id}: {{python: a.py}}")
    assert problem.startswith(f"bot.yaml:3: catalog.{id}: ")


def test_a_bot_may_take_over_from_one_that_is_gone(spec_of):
    assert spec_of(HI + "renamed_from: old").renamed_from == "old"


def test_the_fingerprint_follows_every_file_that_matters(load, tmp_path):
    def now():
        return fingerprint(watched_files(tmp_path))

    seen = [now()]
    for name, text in [("bot.yaml", HI), ("bot.yaml", HI * 2), (".env", "A=1"), ("bots/a.yml", HI)]:
        load(None, {name: text})
        seen.append(now())
    assert len(set(seen)) == 5
    load(None, {"notes.txt": "x"})
    assert now() == seen[-1]
    (tmp_path / "bots/a.yml").unlink()
    assert now() != seen[-1]
