"""Mistakes in approval policies."""

import pytest

from botyard.runtime.policies import rego
from botyard.yard.files import Files


def problems(root, policies, rules=""):
    (root / "bot.yaml").write_text(f"instructions: Help.\npolicies: {policies}")
    (root / "rules.rego").write_text(rules)
    return [str(problem) for problem in Files(root, {}).load().problems]


@pytest.mark.parametrize(
    ("policies", "expected"),
    [
        ("{calculat: required}", "Did you mean 'calculate'?"),
        ("{hash: requierd}", "required"),
        ("{hash: }", "policies.hash"),
        ("{hash: {}}", "needs exactly one of"),
        ("{hash: {rego: a.rego, judge: Be fair.}}", "needs exactly one of"),
        ("{hash: {rego: a.rego, model: auto}}", "only a judge has"),
        ("{hash: {judge: Be fair., model: 'antropic:x'}}", "Did you mean 'anthropic'?"),
        ("{hash: {rego: gone.rego}}", "there is no file gone.rego"),
        (
            '{hash: {rego: "allow if true\\ndeny if lenght(1)"}}',
            "line 2 of the rules: there is no function lenght",
        ),
    ],
)
def test_a_mistake_in_a_bot_file(tmp_path, policies, expected):
    (problem,) = problems(tmp_path, policies)
    assert problem.startswith("bot.yaml:2: ")
    assert expected in problem


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("package a.b\n# ééééééééééé\nallow if 1 === 1\n\n", ["rules.rego:3: Invalid boolean operator."]),
        ("package a\nalow := true", ["rules.rego: there is no rule named allow, ask or deny."]),
        ('small(x) if x + 1 < 5\nallow if { print("hi"); 1 in [1]; every x in [1] { small(x) } }', []),
    ],
)
def test_a_rego_file_is_checked(tmp_path, rules, expected):
    assert problems(tmp_path, "{hash: {rego: rules.rego}}", rules) == expected


def test_a_missing_extra_is_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(rego, "find_spec", lambda _: None)
    (problem,) = problems(tmp_path, "{hash: {rego: rules.rego}}")
    assert "warning" in problem
    assert "pip install 'regopy" in problem
