from pathlib import Path

import pytest
from aiohttp import web

from botyard.common.threads import in_thread
from botyard.definitions.voice import VoiceSpec
from botyard.models import transcription
from botyard.testing.server import LoopbackServer, until
from samples import attach
from whisper_tiny import converted

# espeak-ng saying "Please remind me to water the garden tomorrow morning."
SPEECH = Path(__file__).with_name("garden.ogg").read_bytes()


class Transcriber(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.asked = []
        self.answer = {"text": " Water the garden. "}
        self.app.router.add_post("/audio/transcriptions", self._transcribe)

    async def _transcribe(self, request):
        form = dict(await request.post())
        with form["file"].file as file:
            sent = {"file": (form["file"].filename, file.read()), "key": request.headers["Authorization"]}
        self.asked.append(form | sent)
        return web.json_response(self.answer, status=401 if "error" in self.answer else 200)


@pytest.fixture
async def provider():
    async with Transcriber() as server:
        yield server


async def speak(bot, content=SPEECH):
    return await bot.say(files=attach(bot, {"voice.ogg": content}, is_voice=True))


async def test_a_provider_transcribes_a_voice_note(serve, provider):
    bot = await serve(f"voice: {{model: 'openai-compatible:w', base_url: '{provider.url}', language: nb}}")
    assert len(await speak(bot)) == 1
    (asked,) = provider.asked
    assert (asked["model"], asked["language"], asked["file"]) == ("w", "nb", ("voice.ogg", SPEECH))
    assert bot.model.requests[0].prompt.endswith("may have misheard.)\n> Water the garden.")


async def test_a_bot_whose_model_is_openais_transcribes_there_with_the_same_key(serve, provider):
    bot = await serve(f"model: {{name: 'openai:gpt', base_url: '{provider.url}', api_key: sk-voice-key}}")
    await speak(bot)
    assert [(each["model"], each["key"]) for each in provider.asked] == [
        ("gpt-transcribe", "Bearer sk-voice-key")
    ]


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ({"error": {"message": "Bad key"}}, "the transcriber failed"),
        ({"text": ""}, "no speech was heard in it"),
    ],
)
async def test_a_note_that_gives_no_words_is_said(serve, provider, answer, why):
    provider.answer = answer
    bot = await serve(f"voice: {{model: 'openai-compatible:w', base_url: '{provider.url}'}}")
    told, _ = await speak(bot)
    assert told == f"I could not read `voice.ogg`: {why}. It is kept as `/attachments/voice.ogg`."


async def test_nothing_is_sent_to_a_provider_past_a_cap_on_spending(serve, provider):
    voice = f"voice: {{model: 'openai-compatible:w', base_url: '{provider.url}'}}"
    bot = await serve(f"{voice}\nlimits: {{tokens_per_day: 1}}")
    await bot.say("Hello")
    await speak(bot)
    assert provider.asked == []


@pytest.mark.parametrize(
    ("voice", "why"), [("off", "transcription is switched off"), ("auto", "no transcriber is set up")]
)
async def test_without_a_transcriber_the_person_is_told(serve, monkeypatch, caplog, voice, why):
    monkeypatch.setattr(transcription, "find_spec", lambda name: None)
    bot = await serve(f"voice: {voice}")
    told, _ = await speak(bot)
    assert why in told and why in bot.model.requests[0].prompt
    assert ("The voice extra" in caplog.text) == (voice == "auto")


def test_a_setting_that_cannot_work_is_found_offline(tmp_path):
    assert "OPENAI_API_KEY" in transcription.voice_problem(VoiceSpec(model="openai:w"), {}, tmp_path)
    assert "no effect" in transcription.voice_problem(VoiceSpec(base_url="http://localhost"), {}, tmp_path)
    assert transcription.voice_problem(VoiceSpec(), {}, tmp_path) is None


async def test_whisper_transcribes_on_this_machine(serve):
    bot = await serve("voice: local:./whisper")
    await in_thread(lambda: converted(bot.root / "whisper"))
    await bot.send(files=attach(bot, {"voice.ogg": SPEECH}, is_voice=True))
    await until(lambda: bot.sent, timeout=120)
    assert "water the garden" in bot.model.requests[0].prompt
