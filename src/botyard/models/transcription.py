"""Speech as text, by a provider or by Whisper on this machine."""

import io
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from botyard.common.confinement import Confinement, Unreadable
from botyard.common.enclosures import Upload
from botyard.common.errors import BotyardError
from botyard.common.extras import MissingExtra, import_extra
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.definitions.models import ModelSpec
from botyard.definitions.voice import VoiceSpec
from botyard.models.providers import AUTO, Endpoint, locate, model_name, require_extra

OFF = "off"
AT_OPENAI = "openai:gpt-transcribe"
ON_THIS_MACHINE = "local:Systran/faster-whisper-small"
PROVIDER_TIMEOUT_S = 120
LONGEST_MINUTES = 10
"""Of a recording that is transcribed on this machine."""
WHISPER = Confinement(seconds=900, megabytes=8000, at_once=1)

_SAMPLES_A_SECOND = 16_000

log = get_logger(__name__)


def voice_problem(voice: VoiceSpec, env: Mapping[str, str], root: Path) -> str | None:
    """Why a transcriber that was chosen cannot work, as far as can be told offline."""
    if voice.model in (AUTO, OFF):
        unused = voice.base_url or voice.api_key
        return f"A base_url or api_key has no effect with {voice.model}." if unused else None
    try:
        _locate(ModelSpec(name=voice.model, base_url=voice.base_url, api_key=voice.api_key), env, root)
    except BotyardError as problem:
        return str(problem)
    return None


async def transcribe(
    recording: Upload, voice: VoiceSpec, agents_model: ModelSpec, env: Mapping[str, str], root: Path
) -> str:
    """Raises `Unreadable`. What only the operator can put right goes to the log."""
    if voice.model == OFF:
        raise Unreadable("transcription is switched off")
    try:
        endpoint = _locate(_chosen(voice, agents_model, env), env, root)
    except BotyardError as problem:
        log.warning("A voice note cannot be transcribed, as `voice` is not set up: %s", problem)
        raise Unreadable("no transcriber is set up") from None
    by = _by_whisper if endpoint.provider == "local" else _by_provider
    try:
        text = await by(endpoint, recording, voice.language)
    except Unreadable:
        raise
    except Exception as error:
        log.warning("%s failed to transcribe a voice note: %s", endpoint.name, error)
        raise Unreadable("the transcriber failed") from None
    if not text.strip():
        raise Unreadable("no speech was heard in it")
    return text.strip()


def _chosen(voice: VoiceSpec, agents_model: ModelSpec, env: Mapping[str, str]) -> ModelSpec:
    """Unless the file says so, a voice goes to no provider that does not get the chat already."""
    if voice.model != AUTO:
        return ModelSpec(name=voice.model, base_url=voice.base_url, api_key=voice.api_key)
    if model_name(agents_model, env).startswith("openai:"):
        return agents_model.model_copy(update={"name": AT_OPENAI})
    return ModelSpec(name=ON_THIS_MACHINE)


def _locate(spec: ModelSpec, env: Mapping[str, str], root: Path) -> Endpoint:
    if not spec.name.startswith("local:"):
        require_extra("openai")
    elif not find_spec("faster_whisper"):
        raise MissingExtra("voice")
    return locate(spec, env, root)


async def _by_provider(endpoint: Endpoint, recording: Upload, language: str | None) -> str:
    openai = await import_extra("openai", "openai")
    client = await in_thread(
        lambda: openai.AsyncOpenAI(
            base_url=endpoint.url, api_key=endpoint.key or "unused", timeout=PROVIDER_TIMEOUT_S
        )
    )
    async with client:
        transcriptions = await in_thread(lambda: client.audio.transcriptions)  # It imports on first use.
        heard = await transcriptions.create(
            model=endpoint.model, file=(recording.name, recording.content), language=language or openai.omit
        )
    return str(heard.text)


async def _by_whisper(endpoint: Endpoint, recording: Upload, language: str | None) -> str:
    folder = endpoint.folder or await _downloaded(endpoint)
    return await WHISPER.run(_whisper, str(folder), recording.content, language)


async def _downloaded(endpoint: Endpoint) -> Path:
    hub = await import_extra("huggingface_hub", "voice")
    snapshot = partial(
        hub.snapshot_download,
        endpoint.model,
        allow_patterns=["*.json", "model.bin", "vocabulary.*"],
        endpoint=endpoint.url,
        token=endpoint.key or None,
    )

    def cached_or_fetched() -> Path:
        with suppress(FileNotFoundError):
            if ((folder := Path(snapshot(local_files_only=True))) / "model.bin").exists():
                return folder
        return Path(snapshot())

    return await in_thread(cached_or_fetched)


def _whisper(folder: str, content: bytes, language: str | None) -> str:
    from faster_whisper import WhisperModel, decode_audio

    sound = decode_audio(io.BytesIO(content), _SAMPLES_A_SECOND)
    if len(sound) > LONGEST_MINUTES * 60 * _SAMPLES_A_SECOND:
        raise Unreadable(f"it is over {LONGEST_MINUTES} minutes long")
    try:
        model = WhisperModel(folder, device="cpu", compute_type="int8")
    except RuntimeError as error:
        raise BotyardError(f"It is not a model in CTranslate2's format: {error}") from None
    # Without the filter, Whisper makes up words for silence.
    segments, _ = model.transcribe(sound, language=language, vad_filter=True)
    return "".join(segment.text for segment in segments)
