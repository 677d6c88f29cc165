"""What a bot file may say about transcribing voice notes."""

from typing import Annotated

from botyard.definitions.fields import Matching, Secret, Spec

Transcriber = Annotated[
    str,
    Matching(
        r"auto|off|(openai|openai-compatible|local):\S.*",
        "cannot transcribe. Write auto, off, openai:MODEL, openai-compatible:MODEL or local:MODEL",
    ),
]


class VoiceSpec(Spec):
    model: Transcriber = "auto"
    """`auto` is OpenAI for an agent whose model is OpenAI's, and otherwise Whisper on this machine."""
    base_url: str | None = None
    api_key: Secret | None = None
    """Default: the provider's usual environment variable."""
    language: Annotated[str, Matching(r"[a-z]{2,3}", "is not a language's code, like en")] | None = None
    """Default: whichever is heard in each note."""
