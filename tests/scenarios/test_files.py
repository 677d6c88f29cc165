import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from botyard import BotyardError
from botyard.cli import app
from botyard.testing.scenarios import load_scenarios

TWO = """
scenarios:
  - {name: Right, steps: [owner: Hi, model: Hello, bot: Hello]}
  - {name: Wrong, steps: [owner: Hi, model: "Hello \\e[2J", bot: Bye]}
"""


def mistakes(path):
    with pytest.raises(BotyardError) as caught:
        load_scenarios(path)
    return str(caught.value).splitlines()


def test_every_mistake_is_listed_with_its_line_and_the_nearest_name(shop):
    steps = {
        "anna: Hi": "Did you mean 'ana'?",
        "silense": "Did you mean 'silence'?",
        "not_called: refnud": "Did you mean 'refund'?",
        "not_called: {tool: refund, with: {ordr: 1}}": "Did you mean 'order'?",
        "not_offered: [browsr]": "Did you mean 'browser'?",
        "agent: biling": "Did you mean 'billing'?",
        "bot: {to: onwer}": "Did you mean 'owner'?",
        "bot: '**'": "anything would match",
        "bot: {matches: '.*'}": "matches any text",
        "bot: {}": "needs the words",
        "bot:": "a step has one key",
        "not_offered: []": "cannot be empty",
        "bot: {says: Hi, to: }": "'to' has no value",
        "called: {tool: refund, result: a, error: b}": "not both",
        "model: {call: refnud}": "Did you mean 'refund'?",
        "model: {call: refund, with: {ordr: 1}}": "Did you mean 'order'?",
        "ana: {press: ''}": "cannot be empty",
        "ana: {say: Hi, in: ''}": "cannot be empty",
        "wait: soon": "not a duration",
        "crash: {during: sned}": "Did you mean 'send'?",
        "stubs: {ask_user: Yes}": "cannot be stubbed",
        "ana: {say: Hi, in: 'slack:C1'}": "no slack channel",
    }
    shop.script("\n".join(f"- {step}" for step in steps), "people: {ana: member}")
    found = mistakes(shop.root)
    for number, advice in enumerate(steps.values(), 4):
        assert any(line.startswith(f"bot.test.yaml:{number}: ") and advice in line for line in found), found
    assert len(found) == len(steps), found


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("bot.test.yaml", "scenarios: [{name: A, steps: [owner: Hi, model: Hi]}]", "'A' expects nothing"),
        ("bot.test.yaml", "scenarios: [{name: A, steps: []}]", "'A' expects nothing"),
        ("bot.test.yaml", "scenarios: [{name: A, steps: [silence]}]", "nothing has happened yet"),
        ("bot.test.yaml", TWO.replace("Right", "Right, start: 9999-12-31"), "from 1970 to 3000"),
        ("bot.test.yaml", "scenarios: []", "cannot be empty"),
        ("bot.test.yaml", "# Later", "needs 'scenarios:'"),
        ("bot.test.yaml", "people: {wait: owner}" + TWO, "'wait' is a kind of step"),
        ("bot.test.yaml", "people: {ana: boss}" + TWO, "neither a role"),
        ("bot.test.yaml", TWO.replace("Wrong", "Right"), "another scenario has this name"),
        ("bto.test.yaml", TWO, "no bot file bto.yaml"),
        ("notes.txt", "", "There are no scenarios"),
    ],
)
def test_a_file_that_could_prove_nothing_is_refused(shop, name, text, complaint):
    shop.write(name, text)
    (found,) = mistakes(shop.root)
    assert complaint in found


def test_the_command_exits_with_1_and_writes_junit(shop):
    shop.write("bot.test.yaml", TWO)
    run = CliRunner().invoke(app, ["test", "--junit", "out/junit.xml"])
    assert run.exit_code == 1
    assert "pass  Right" in run.output and "FAIL  Wrong" in run.output and "\x1b[2J" not in run.output
    report = ElementTree.parse(shop.root / "out/junit.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("2", "1")
    assert 'says "Bye"' in report.find(".//testcase[@name='Wrong']/failure").text
    assert CliRunner().invoke(app, ["test", "bot.yaml", "-k", "right"]).exit_code == 0


def test_a_run_that_cannot_begin_leaves_no_earlier_passes_in_junit(shop):
    shop.write("bot.test.yaml", TWO)
    shop.write("junit.xml", '<testsuites tests="2" failures="0"/>')
    run = CliRunner().invoke(app, ["test", "--junit", "junit.xml", "--channel", ""])
    assert "no fake of a channel ''" in f"{run.output}{run.exception}"
    assert ElementTree.parse(shop.root / "junit.xml").getroot().get("tests") == "0"


async def test_the_fixture_fails_a_test_with_the_report(shop, botyard_test):
    shop.write("bot.test.yaml", TWO)
    with pytest.raises(pytest.fail.Exception, match="owner │ Hi"):
        botyard_test(shop.root, named="Wrong")


def test_the_plugin_imports_nothing_heavy():
    code = "import sys, botyard.testing.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pydantic", "sqlalchemy", "aiohttp", "botyard.yard"} & set(loaded.split())
