import pytest

from botyard.yard.files import Files

VENDOR = "a2a: {agents: {vendor: 'http://127.0.0.1:9'}}\n"
BOT = "instructions: Help.\ntoolsets: {id: bot, tools: message_bot}\n"


@pytest.mark.parametrize(
    ("yaml", "expected"),
    [
        (VENDOR, "`contacts` does not name it"),
        (f"{VENDOR}contacts: [vendor, vendr]", "Did you mean 'vendor'?"),
        (f"{VENDOR}id: vendor", "a bot or group has this id"),
        ("a2a: {skills: {sell: Sells}}", "no effect without `publish: true`"),
        ("contacts: x\na2a: {agents: {x: example.com}}", "must be a URL"),
        ("contacts: x\na2a: {agents: {x: 'https://me:hunter22@example.com'}}", "no password or query"),
        ("contacts: x\na2a: {agents: {x: 'https://example.com:port'}}", "Port"),
    ],
)
def test_one_mistake_is_one_problem(tmp_path, yaml, expected):
    (tmp_path / "bot.yaml").write_text(BOT + yaml)
    (problem,) = map(str, Files(tmp_path, {}).load().problems)
    assert expected in problem and "hunter22" not in problem
