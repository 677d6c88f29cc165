"""An editor that uses the schema agrees with the loader."""

import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from botyard.definitions import bot_file_schema

HI = "instructions: Hi\n"

GOOD = [
    "",
    "id: 7\ndescription: true",
    "id:\nagents:\nowners:\nlimits: {handoffs: }\nchannels: {pigeon: }",
    "model: a:b\ntoolsets: system\nowners: pigeon:42\ndiscover: '*'",
    "model: {name: a, api_key: 123, price: {input: 1, output: 0.5}}",
    "model: [a, {name: b}]\ntoolsets: [system, {id: web, tools: fetch, credentials: {A: b}}]",
    "agents: {7: {instructions: Hi, handoffs: 7, operations: {a: Do, b: {prompt: Do}}}}",
    "limits: {model_retry: 1h30m, handoffs: '3'}\napprovals: {in: pigeon:1, own_requests: no}",
    "channels: {pigeon: {allow: 42}, radio: {frequency: 88.5, allow: [1, a]}}",
    "posture: ${P:-careful}\nowners:\n- ${O:-}\n-\nyard:\n  drain: ${D:-5s}\n  http:\n    port: ${N:-80}",
    "channels:\n  pigeon:\n    pairing: ${P:-true}",
    "mcpServers: {a.b c: {command: x, type: stdio}}",
    "catalog: {servers: {a: {url: 'https://a.example'}}, inputs: []}",
    "catalog: {servers: {mcp: {command: x}}, inputs: {tools: calculate}}",
]
BAD = [
    "modle: a",
    "mcpServers: [a]",
    "catalog: {a: {mcp: {url: a.example}}}",
    "id: a b",
    "posture: lax",
    "model: []",
    "model: {base_url: a}",
    "description: [a]",
    "owners: [42]",
    "owners: [pigeon: 42]",
    "permissions: {pay: }",
    "limits: {handoffs: few}",
    "limits: {handoffs: -1}",
    "limits: {model_retry: 30}",
    "limits: {model_retry: PT1M}",
    "approvals: {room: pigeon:1}",
    "agents: {a: {description: b}}",
    "agents: {a: {instructions: }}",
    "agents: {a b: {instructions: Hi}}",
    "channels: {fax: {}}",
    "channels: {radio: {frequency: 1, token: a}}",
    "channels: {pigeon: {pairing: maybe}}",
]


@pytest.mark.parametrize(("text", "good"), [(text, text in GOOD) for text in GOOD + BAD])
def test_the_schema_accepts_what_the_loader_does(problems_of, channel_settings, text, good):
    as_an_editor_reads_it = json.loads(json.dumps(YAML(typ="safe", pure=True).load(HI + text)))
    assert Draft202012Validator(bot_file_schema(channel_settings)).is_valid(as_an_editor_reads_it) == good
    assert (problems_of(HI + text) == []) == good


def test_the_schema_carries_help_and_defaults_as_a_file_spells_them(channel_settings):
    schema = json.loads(json.dumps(bot_file_schema(channel_settings)))
    Draft202012Validator.check_schema(schema)
    assert schema["required"] == ["instructions"]
    token = schema["$defs"]["PigeonSettings"]["properties"]["token"]
    assert token["description"] == "What the loft knows the bot by."
    assert schema["$defs"]["Limits"]["properties"]["model_retry"]["default"] == "1m"
