from textwrap import dedent

import pytest
from pydantic import SecretStr

from botyard.common import secrets
from botyard.definitions import load_definitions
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.fields import Secret


class PigeonSettings(ChannelSettings):
    token: Secret = SecretStr("")
    """What the loft knows the bot by."""


class RadioSettings(ChannelSettings):
    frequency: float


@pytest.fixture(autouse=True)
def no_known_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_known", ())


@pytest.fixture
def channel_settings():
    return {"pigeon": PigeonSettings, "radio": RadioSettings}


@pytest.fixture
def load(tmp_path, channel_settings):
    """Loads a yard made of a bot.yaml (unless None), other files by name, and an environment."""

    def load(bot, files=None, **environ):
        for name, content in ({"bot.yaml": bot} | (files or {})).items():
            if content is not None:
                path = tmp_path / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return load_definitions(tmp_path, channel_settings, environ)

    return load


@pytest.fixture
def spec_of(load):
    def spec_of(bot, files=None, **environ):
        loaded = load(bot, files, **environ)
        assert loaded.problems == []
        return loaded.default.spec

    return spec_of


@pytest.fixture
def problems_of(load):
    return lambda bot, files=None, **environ: list(map(str, load(bot, files, **environ).problems))
