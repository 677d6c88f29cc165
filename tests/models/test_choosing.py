"""From a bot file and the environment to a provider, an address and a key."""

import subprocess
import sys

import pytest

from botyard.common.secrets import redact
from botyard.definitions.models import ModelSpec
from botyard.models import model_problem
from botyard.models.contract import ModelError, Request, ToolSchema
from botyard.models.messages import Prompt

AUTO = [ModelSpec(name="auto")]
HELLO = Request(
    "", [Prompt(text="hello")], [ToolSchema("now", "The time.", {"type": "object", "properties": {}})]
)


async def test_auto_follows_the_environment_as_it_changes(models, env, server, heard):
    model = models.get(AUTO)
    env["ANTHROPIC_API_KEY"] = ""
    assert (model.name, model.calls_tools) == ("local:HuggingFaceTB/SmolLM2-135M-Instruct", False)
    assert "only chats" in model.notice
    assert "ANTHROPIC_API_KEY" in model.notice

    for provider, key, address, path in [
        ("ollama", "OLLAMA_API_KEY", "OLLAMA_BASE_URL", "/v1"),
        ("openrouter", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "/v1"),
        ("google", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""),
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1/"),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""),
    ]:
        env |= {key: f"key-for-{provider}", address: server.url + path}
        response = await model.respond(HELLO, heard)
        assert response.reply.model == model.name
        assert model.name.startswith(f"{provider}:")
        assert (model.calls_tools, model.notice) == (True, None)
        assert response.usage.usd is not None
        assert env[key] in str(server.requests[-1].headers)
        assert redact(env[key]) == "[secret]"


@pytest.mark.parametrize(
    ("others", "chosen", "tools"),
    [({"able": ["completion", "tools"]}, "able", ["now"]), ({}, "chatty:1b", [])],
)
async def test_auto_asks_ollama_what_it_has(others, chosen, tools, models, env, server, heard):
    env["OLLAMA_HOST"] = server.url.removeprefix("http://")
    server.ollama_models = {"embedder": ["embedding"], "chatty:1b": ["completion"], **others}
    model = models.get(AUTO)
    await model.respond(HELLO, heard)
    assert (model.name, model.calls_tools) == (f"ollama:{chosen}", bool(tools))
    assert (server.requests[0].model, server.requests[0].tools) == (chosen, tools)


async def test_an_ollama_host_with_no_models_says_how_to_get_one(models, env, server, heard):
    env["OLLAMA_HOST"] = server.url
    server.ollama_models = {}
    with pytest.raises(ModelError) as caught:
        await models.get(AUTO).warm_up(heard)
    assert "ollama pull" in caught.value.detail


@pytest.mark.parametrize("name", ["openai-compatible:fake", "ollama:fake"])
async def test_openai_credentials_go_to_no_other_provider(name, served, env, server, heard, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        env[variable] = "only-for-openai"
        monkeypatch.setenv(variable, "only-for-openai")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: only-for-openai\nAuthorization: only-for-openai"
    )
    await served(name, api_key=None).respond(HELLO, heard)
    assert "only-for-openai" not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ({"name": "gpt-4o"}, "PROVIDER:MODEL"),
        ({"name": "openai:"}, "PROVIDER:MODEL"),
        ({"name": "antropic:claude"}, "Did you mean 'anthropic'?"),
        ({"name": "openrouter:claude"}, "MAKER/MODEL"),
        ({"name": "anthropic:claude"}, "ANTHROPIC_API_KEY"),
        ({"name": "openai-compatible:m"}, "needs a base_url"),
        ({"name": "openai-compatible:m", "base_url": "localhost:8000"}, "not an address"),
        ({"name": "ollama:m", "base_url": "box:port"}, "not an address"),
        ({"name": "auto", "base_url": "http://localhost"}, "not auto"),
        ({"name": "local:./missing"}, "no model in"),
    ],
)
def test_problems_are_named(spec, problem, tmp_path):
    assert problem in model_problem(ModelSpec(**spec), {}, tmp_path)


@pytest.mark.parametrize(
    "name", ["auto", "openai:gpt-4o", "ollama:qwen3:8b", "local:maker/model", "local:./mine"]
)
def test_good_models_have_no_problem(name, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.json").write_text("{}")
    assert model_problem(ModelSpec(name=name), {"OPENAI_API_KEY": "a-key-for-openai"}, tmp_path) is None


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    assert "install 'pydantic-ai-slim[anthropic]" in model_problem(
        ModelSpec(name="anthropic:m", api_key="k"), {}
    )


def test_checking_and_faking_import_no_sdk():
    program = """
import sys, botyard.testing.model_server
from botyard.definitions.models import ModelSpec
from botyard.models import model_problem
for name in ("anthropic:m", "openai:m", "google:m", "local:m"):
    assert model_problem(ModelSpec(name=name, api_key="k"), {}) is None
print(sorted({"pydantic_ai", "openai", "anthropic", "google.genai", "mistralrs"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
