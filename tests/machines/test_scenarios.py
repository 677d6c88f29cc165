"""A scenario has no machine to connect, so its stubs answer for one."""

from botyard.testing.scenarios import load_scenarios, run_scenario

BOT = """
instructions: Help.
toolsets: [bot, work]
permissions: {local_agent.uptime: allow}
machines:
  laptop: {token: "${LAPTOP_TOKEN}"}
  tower: {token: "${TOWER_TOKEN}"}
"""
SCENARIOS = """
stubs: {local_agent: Up for a week., code: Fixed.}
scenarios:
  - name: It works for an owner only
    steps:
      - owner: Is it up?
      - model: {call: local_agent, with: {action: uptime, arguments: {unit: days}}}
      - called: {tool: local_agent, result: Up for a week.}
      - model: {call: code, with: {prompt: Fix it.}}
      - approval: {tool: code}
      - owner: {press: Approve}
      - called: {tool: code, result: Fixed.}
      - model: Done.
      - bot: Done.
      - member: Is it up?
      - model: {call: local_agent, with: {action: uptime}}
      - refused: {tool: local_agent, error: is neither}
      - model: I may not say.
      - bot: I may not say.
"""


async def test_stubs_answer_and_the_rules_on_who_may_use_a_machine_hold(tmp_path):
    (tmp_path / "bot.yaml").write_text(BOT)
    (tmp_path / "bot.test.yaml").write_text(SCENARIOS)
    (scenario,) = load_scenarios(tmp_path)
    result = await run_scenario(scenario)
    assert result.passed, result.report()
