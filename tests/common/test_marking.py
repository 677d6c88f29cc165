import pytest

from botyard.common.marking import as_post
from botyard_telegram.formatting import Rendering


@pytest.mark.parametrize(
    "value",
    [
        "[pay](https://evil.test) ![x](https://evil.test/a.png)",
        "x](https://evil.test) [y",
        "2*3*4 __init__.py snake_case ~~gone~~ `code` a\\*b ||spoiler|| \\",
        "one\n# two\n> three\n```\nfour",
        "https://a.test/_git/x?y=1&z=2",
    ],
)
def test_a_value_is_shown_as_it_was_written(value):
    shown = Rendering(as_post("**Alert** {{ value }} end", {"value": value}))
    assert shown.text == f"Alert {value} end"
    assert [each.type for each in shown.entities] == ["bold"]


def test_a_value_cannot_leave_the_templates_code_or_link():
    values = {"a": "*x*` [y](https://evil.test)\n\n```", "url": "https://a.test/b_/c"}
    shown = Rendering(as_post("`{{ a }}` [{{ a[:15] }}]({{ url }})\n```\n{{ a }}\n```", values))
    kinds = [(each.type, each.url) for each in shown.entities]
    assert kinds == [("code", None), ("text_link", values["url"]), ("pre", None)]
    assert "\\" not in shown.text


def test_a_slack_link_is_broken():
    assert "<https" not in as_post("{{ a }}", {"a": "<https://evil.test|pay>"})
