import pytest

from botyard.common.templates import (
    TemplateError,
    check_expression,
    check_template,
    evaluate,
    holds,
    render,
    render_structure,
)

DATA = {"p": {"n": 3, "items": [{"a": "x"}, {"a": "é"}], "text": "{{ 7 * 7 }}", "none": None}}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ p.text }}", "{{ 7 * 7 }}"),
        ("{{ p.items }}|{{ p.none }}|{{ p.n > 2 }}\n", '[{"a": "x"}, {"a": "é"}]||true\n'),
        ("{% for i in p.items %}{{ loop.index }}{{ i.a.upper() }}{% endfor %}", "1X2É"),
        ("{% for k, v in p.items[0].items() %}{{ k ~ v }}{% endfor %}", "ax"),
        ("{{ p.items | map(attribute='a') | join(', ') }}", "x, é"),
        ("{{ p.no.such | default('-') }}{% if p.gone %}!{% endif %}{{ 'x' if p.gone }}", "-"),
        ("{% set t = p.text[3:4] %}{{ t * 2 }} {{ range(3) | sum }} {{ 2 ** 3 }}", "77 3 8"),
    ],
)
def test_rendering(template, text):
    assert render(template, DATA) == text


def test_a_lone_expression_keeps_its_type():
    structure = {"n": "{{ p.n }}", "all": ["n={{ p.n }}", " {{ p.items[:1] }}\n", 1], "t": "{{ p.text }}"}
    assert render_structure(structure, DATA) == {"n": 3, "all": ["n=3", [{"a": "x"}], 1], "t": "{{ 7 * 7 }}"}
    assert evaluate("p.n + 1", DATA) == evaluate("{{ p.n + 1 }}", DATA) == 4


@pytest.mark.parametrize("use", ["p.gone", "[p.gone]", "p.gone + 1", "p.gone | length", "p.gone.lower()"])
def test_what_is_undefined_is_named_in_a_template_and_false_in_a_condition(use):
    for run in (render, render_structure):
        with pytest.raises(TemplateError, match="'gone' is undefined"):
            run(f"{{{{ {use} }}}}", DATA)
    assert not holds(f"({use}) == 1", DATA)
    assert holds("p.gone.deep > 1 or p.gone | int > 1 or 'a' in p.gone or p.gone in 'a' or p.n == 3", DATA)


def test_checking_finds_the_names():
    assert check_template({"a": ["{% for i in range(n) %}{{ i }}{{ p.x }}{% endfor %}"]}) == {"n", "p"}
    with pytest.raises(TemplateError, match="Did you mean 'payload'"):
        check_expression("paylod.x", ["payload"])


@pytest.mark.parametrize(
    "template",
    [
        "{{ p.n",
        "{{ p | nope }}",
        "{% include 'x' %}",
        "{% macro m() %}{{ m() }}{% endmacro %}",
        "{{ p.__class__.__mro__ }}",
        "{{ p.items.append(1) }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'a' * 10 ** 10 }}",
        "{{ [[0] * 9999] * 9999 }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ 'a'.ljust(10 ** 10) }}",
        "{{ range(10 ** 9) | list }}",
        "{{ 1 | round(-999999999) }}",
        "{% set a = 'a' * 99999 %}{{ a.replace('a', a) }}",
        "{% set a = 'a' * 99999 %}{{ a | join(a) }}",
        "{% set a = 'a' * 99999 %}{{ a | map('replace', 'a', a) | length }}",
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
        "{% set a = 99 %}" + "{% set a = a * a %}" * 60,
        "{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% for c in r %}" + "{% endfor %}" * 3,
        "{% for a in range(9999) %}" + "x" * 999 + "{% endfor %}",
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    ],
    ids=lambda template: template[:40],
)
def test_what_is_wrong_or_unbounded_is_refused(template):
    with pytest.raises(TemplateError):
        render(template, DATA)
