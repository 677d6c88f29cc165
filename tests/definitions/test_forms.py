"""Files as people type them."""

from datetime import timedelta

import pytest

HI = "instructions: Hi\n"


def test_only_instructions_are_required(spec_of):
    spec = spec_of(HI)
    assert (spec.id, spec.instructions, spec.model[0].name, spec.channels) == ("bot", "Hi", "auto", {})


def test_a_channel_gets_its_own_settings_class(spec_of, channel_settings):
    channels = spec_of(HI + "channels:\n  pigeon:\n  radio: {frequency: 88.5, pairing: no}").channels
    assert channels == {
        "pigeon": channel_settings["pigeon"](),
        "radio": channel_settings["radio"](frequency=88.5, pairing=False),
    }


def test_a_file_loaded_twice_gives_equal_specs(spec_of):
    assert spec_of(HI + "channels: {pigeon: {token: a}}") == spec_of(None)


def test_a_bom_and_crlf_change_nothing(spec_of):
    text = "---\ninstructions: |\n  Héllo\n  there\nid: a\n---\n"
    assert spec_of(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()) == spec_of(text)


@pytest.mark.parametrize(
    "id", ["007", "1e3", "0x1F", "-1001234", "12:30", "no", "true", "2024-01-02", "1.10"]
)
def test_a_value_keeps_its_spelling(spec_of, id):
    spec = spec_of(HI + f"channels: {{pigeon: {{allow: [{id}]}}}}\npermissions:\n  {id}: ask")
    assert (spec.channels["pigeon"].allow, list(spec.permissions)) == ([id], [id])


def test_ids_may_be_numbers(spec_of):
    spec = spec_of(HI + "id: 007\nhandoffs: 010\nagents: {010: {instructions: 5}, null: {instructions: x}}")
    assert (list(spec.roster), spec.handoffs) == (["007", "010", "null"], ["010"])


def test_shorthands_mean_the_long_form(spec_of):
    short = "model: a:b\ntoolsets: system\nowners: pigeon:42\noperations: {sum: Add up}"
    long = """
model: [{name: "a:b"}]
toolsets: [{id: system}]
owners: ["pigeon:42"]
operations: {sum: {prompt: Add up}}"""
    assert spec_of(HI + short) == spec_of(HI + long)


def test_principals_need_no_quotes(spec_of):
    assert spec_of(HI + "owners: [pigeon:42, bot:scout, local]").owners == ["pigeon:42", "bot:scout", "local"]


def test_a_key_with_nothing_after_it_has_its_default(spec_of):
    blank = spec_of(HI + "id:\nagents:\nmodel: ~\nowners:\n  -\nlimits:\n  handoffs:\ntoolsets: null\n")
    assert blank.model_dump() == spec_of(HI).model_dump()


def test_anchors_and_merge_keys(spec_of):
    agents = spec_of("""
        instructions: &text Hi
        agents:
          a: &a {instructions: *text, posture: careful, description: A}
          b: &b {instructions: B, posture: trusted, limits: {model_retry: 2m}}
          c:
            description: C
            <<: [*a, *b]
    """).agents
    merged = agents["c"]
    assert (merged.instructions, merged.posture, merged.description) == ("Hi", "careful", "C")
    assert merged.limits.model_retry == timedelta(minutes=2)


@pytest.mark.parametrize(("allow", "cause"), [("1, 2", "write a list"), ("[“42”]", "curly quotes")])
def test_a_likely_misreading_is_a_warning(load, allow, cause):
    (problem,) = load(HI + f"channels:\n  pigeon:\n    allow: {allow}").problems
    assert problem.warning
    assert str(problem).startswith("bot.yaml:4: warning: channels.pigeon.allow: ")
    assert cause in problem.message
