import pytest

from botyard.testing.scenarios.matching import says

SUM = """
- owner: Add up
- model: {call: calculate, with: {expression: 1 + 2}}
- model: It is **3**.
"""


async def test_a_failure_shows_the_conversation_and_the_difference(shop):
    result = await shop.fails(SUM + "- bot: It is 4")
    assert result.report().splitlines() == [
        "       owner │ Add up",
        'model (shop) │ calls calculate {"expression": "1 + 2"}',
        "        tool │ misc__calculate returned: 3",
        "model (shop) │ It is **3**.",
        " bot → owner │ It is **3**.",
        "",
        "bot.test.yaml:7",
        '  expected: a message that says "It is 4"',
        "       got: to owner: It is **3**.",
    ]


async def test_each_kind_of_expectation_can_hold(shop):
    await shop.passes(
        SUM
        + """
- bot: {to: owner, says: [it is, 3], exactly: It is 3., matches: 'is \\d', without: four}
- silence
- offered: [calculate, orders__refund]
- not_offered: browser
- called: {tool: calculate, with: {expression: 1 + 2}, result: 3, times: 1}
- not_called: {tool: calculate, with: {expression: 2 + 2}}
- agent: shop
"""
    )


@pytest.mark.parametrize(
    ("expectation", "difference"),
    [
        ("bot: {to: member}", "expected: a message to member"),
        ("bot: {exactly: It is}", 'exactly "It is"'),
        ("bot: {matches: '^3'}", "matches /^3/"),
        ("bot: {without: 3}", 'no message with "3"'),
        ("bot: {buttons: OK}", "buttons [OK]"),
        ("bot: 3\n- bot: 3", "got: no further message"),
        ("silence", "got: to owner: It is **3**."),
        ("offered: browser", "bot__browser to be offered"),
        ("not_offered: refund", "orders__refund not to be offered"),
        ("called: {tool: calculate, with: {expression: 2}}", 'got: misc__calculate {"expression":"1 + 2"}'),
        ("called: {tool: calculate, result: 4}", 'return "4"'),
        ("called: {tool: calculate, times: 2}", "exactly 2"),
        ("called: {tool: calculate, error: 3}", 'fail with "3"'),
        ("not_called: calculate", "no call of misc__calculate"),
        ("called: calculate\n- called: calculate", "another misc__calculate"),
        ("bot: t is", 'says "t is"'),
        ("refused: calculate", "to be refused"),
        ("approval: refund", "a request to approve orders__refund"),
        ("agent: billing", "got: shop"),
        ("model: Spare\n- bot: 3", "never asked for this reply"),
        ("bot: 3\n- owner: Again", "no 'model' step is left"),
        ("bot: 3\n- owner: /status\n- not_offered: refund", "the model was not asked"),
        ("bot: 3\n- owner: {press: Approve}", "owner can see no button 'Approve'"),
        ("crash: {during: tool}\n- bot: 3", "This never happened"),
    ],
)
async def test_each_kind_of_expectation_can_fail(shop, expectation, difference):
    assert difference in str((await shop.fails(f"{SUM}- {expectation}")).failure)


@pytest.mark.parametrize(
    ("text", "words", "holds"),
    [
        ("It is unavailable", "available", False),
        ("You owe 130", "30", False),
        ("You owe $30.", "owe $30", True),
        ("недоступно", "доступно", False),
        ("在庫があります", "在庫", True),
    ],
)
def test_words_are_matched_whole(text, words, holds):
    assert says(text, words) == holds


@pytest.mark.parametrize(
    ("expectation", "difference"),
    [("{says: Which, buttons: []}", "with no buttons"), ("{without: secret}", 'no message with "secret"')],
)
async def test_buttons_are_part_of_a_message(shop, expectation, difference):
    steps = "- owner: Hi\n- model: {call: ask_user, with: {prompt: Which, choices: [Secrets, Other]}}"
    assert difference in str((await shop.fails(f"{steps}\n- bot: {expectation}")).failure)


async def test_arguments_are_also_compared_as_the_tool_gets_them(shop):
    shop.configure("posture: trusted")
    await shop.fails("""
        - owner: Refund
        - model: {call: refund, with: {order: "07"}}
        - model: Done
        - not_called: {tool: refund, with: {order: 7}}
    """)
    assert shop.refunds == ["7"]


async def test_a_person_can_be_named_by_their_principal(shop):
    await shop.passes("- olga: Hi\n- model: Hi\n- bot: {to: 'telegram:42'}", "people: {olga: 'telegram:42'}")


@pytest.mark.parametrize("order", [1, -1])
async def test_offers_are_those_of_the_request_that_the_step_above_answered(shop, order):
    shop.configure("""
        schedules:
          - {id: a, cron: 0 9 * * *, prompt: Apples}
          - {id: b, cron: 0 10 * * *, prompt: Pears, agent: billing}
    """)
    steps = [
        "- model: {asked: Apples, say: Red}\n- offered: refund",
        "- model: {asked: Pears, say: Green}\n- not_offered: refund",
    ]
    await shop.passes("\n".join(["- wait: 2h", *steps[::order]]))


async def test_a_call_that_was_refused_or_only_asked_about_was_not_called(shop):
    result = await shop.fails("- member: Refund\n- model: {call: refund, with: {order: 7}}\n- called: refund")
    assert "awaits approval" in str(result.failure)
    result = await shop.fails("- owner: Add\n- model: {call: calculate}\n- model: Oh\n- called: calculate")
    assert "was refused: Invalid arguments" in str(result.failure)


async def test_a_call_through_call_tool_counts_as_the_tool_that_it_names(shop):
    await shop.passes("""
        - owner: Add
        - model:
            call: call_tool
            with: {toolset_id: misc, tool_name: calculate, arguments: {expression: 1 + 2}}
        - model: Done
        - called: {tool: calculate, with: {expression: 1 + 2}, result: 3}
    """)


async def test_a_line_that_names_its_request_is_kept_for_it(shop):
    shop.configure("""
        schedules:
          - {id: a, cron: 0 9 * * *, prompt: Apples, to: "telegram:1"}
          - {id: b, cron: 0 9 * * *, prompt: Pears, to: "telegram:2"}
    """)
    await shop.passes("""
        - wait: 1h
        - model: {asked: Pears, say: Green}
        - model: {asked: Apples, say: Red}
        - bot: {to: "telegram:2", says: Green}
        - bot: {to: "telegram:1", says: Red}
        - silence
    """)
