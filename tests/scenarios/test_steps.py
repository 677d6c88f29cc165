import pytest

from botyard import Yard

PEOPLE = 'people: {olga: "telegram:42", mia: "telegram:77", sam: "telegram:9"}'
CHANNELS = [None, "telegram", "slack", "discord"]


def whoami(person, role):
    steps = [
        f"{person}: Hi",
        "model: {call: whoami}",
        "model: Hi",
        f"called: {{tool: whoami, result: {role}}}",
    ]
    return "".join(f"- {step}\n" for step in steps)


@pytest.mark.parametrize("channel", [None, "slack"])
async def test_people_have_the_role_that_they_are_given_or_that_the_file_gives_them(shop, channel):
    roles = {"owner": "owner", "member": "member", "guest": "guest", "olga": "owner", "mia": "member"}
    steps = "".join(whoami(*each) for each in roles.items())
    steps += "- stranger: Hi\n- bot: pairing code\n- sam: Hi\n- bot: {to: sam, says: pairing code}"
    await shop.passes(steps, PEOPLE, channel=channel)


async def test_a_stub_runs_only_after_validation_and_approval(shop):
    await shop.passes(
        """
        - mia: Refund it
        - model: {call: refund, with: {order: seven}}
        - refused: {tool: refund, error: Invalid arguments}
        - model: {call: refund, with: {order: 7}}
        - approval: {tool: refund, with: {order: 7}}
        - not_called: refund
        - olga: {press: Approve}
        - called: {tool: refund, result: '{"ok":"yes"}'}
        - model: Done
        - bot: {to: mia, says: Done}
        """,
        PEOPLE + "\nstubs: {refund: [{with: {order: 8}, error: Gone}, {returns: {ok: yes}}]}",
    )
    assert shop.refunds == []


@pytest.mark.parametrize(
    ("stubs", "complaint"),
    [("", "web_fetch would reach outside"), ("stubs: {web_fetch: {with: {url: a}, returns: b}}", "No stub")],
)
async def test_a_tool_that_reaches_outside_needs_a_stub(shop, stubs, complaint):
    steps = "- owner: Read\n- model: {call: web_fetch, with: {url: 'https://site.invalid'}}\n- silence"
    assert complaint in str((await shop.fails(steps, stubs)).failure)


async def test_each_due_time_fires_with_the_clock_at_that_time(shop):
    shop.configure("timezone: Asia/Tokyo\nschedules: {id: a, cron: '30 9 * * 2,5', prompt: Look}")
    result = await shop.passes("""
        - wait: 1w
        - model: {call: whoami}
        - model: First
        - model: {call: whoami}
        - model: Second
        - called: {tool: whoami, result: "Tue 09:30"}
        - called: {tool: whoami, result: "Fri 09:30"}
        - bot: {to: owner, exactly: First}
        - bot: {to: owner, exactly: Second}
    """)
    assert result.conversation[-1] == ("clock", "Mon 2025-01-13 08:00:00")


async def test_nothing_fires_while_the_process_is_down(shop):
    shop.configure("schedules: {id: a, cron: 0 9 * * *, text: Stand up}")
    await shop.passes("- crash: {down_for: 3h}\n- bot: {says: [Stand up, Late]}")


async def test_a_write_that_a_crash_cuts_off_is_not_repeated(shop):
    shop.configure("posture: trusted")
    await shop.passes("""
        - member: Refund 7
        - model: {call: refund, with: {order: 7}}
        - crash: {during: tool}
        - called: {tool: refund, error: Outcome unknown, times: 1}
        - model: I am not sure
        - bot: not sure
    """)
    assert shop.refunds == ["7"]


async def test_a_read_that_a_crash_cuts_off_runs_again(shop):
    await shop.passes("""
        - member: Hi
        - crash: {during: model}
        - model: {call: whoami}
        - crash: {during: tool}
        - model: Hello
        - called: {tool: whoami, times: 2}
        - bot: Hello
        - silence
    """)


@pytest.mark.parametrize("channel", CHANNELS)
async def test_a_message_in_doubt_is_repeated_only_where_the_platform_cannot_tell(shop, channel):
    repeat = "- bot: may be a repeat\n" if channel in (None, "telegram") else ""
    await shop.passes(
        f"- member: Hi\n- model: One\n- crash: {{during: send}}\n- bot: One\n{repeat}- silence\n"
        "- member: Hi\n- model: Two\n- drop_connection: after\n- bot: Two\n- silence\n"
        f"- wait: 1s\n{repeat}- silence\n"
        "- member: Hi\n- model: Three\n- drop_connection\n- silence\n- wait: 1s\n- bot: Three\n"
        "- member: Hi\n- model: Four\n- rate_limit: 1m\n- silence\n- wait: 59s\n- silence\n"
        "- wait: 1s\n- bot: {exactly: Four}",
        channel=channel,
    )


async def test_the_yards_own_secrets_and_state_are_left_alone(shop, monkeypatch):
    shop.configure(
        f"yard: {{database: 'sqlite:///{shop.root}/real.db'}}",
        replacing=(" orders, ", " {id: orders, credentials: {KEY: '${SHOP_KEY:-none}'}, tools: whoami}, "),
    )
    shop.write(".env", "TELEGRAM_BOT_TOKEN=\nSHOP_KEY=real")
    monkeypatch.setenv("SHOP_KEY", "real")
    async with Yard(shop.root) as yard, yard.serving():
        await shop.passes(whoami("owner", "none"))
        assert await yard.store.read(lambda tx: tx.inputs.find()) == []
    assert not (shop.root / ".botyard").exists()


async def test_a_missing_variable_stops_nothing_and_env_sets_one(shop):
    shop.configure("timezone: ${ZONE}\nschedules: {id: a, every: 1h, text: '${NOTE}'}", ("Sell.", "${TASK}"))
    await shop.passes("- wait: 1h\n- bot: Stretch", "env: {NOTE: Stretch}")


async def test_a_summary_takes_none_of_the_models_lines(shop):
    shop.configure("limits: {history: 4}")
    result = await shop.passes("".join(f"- member: Hi\n- model: No {n}\n- bot: No {n}\n" for n in range(4)))
    assert "summarises" in str(result)
