"""What bot.yaml may say about the search index."""

from typing import Literal, TypeAlias

from pydantic import Field

from botyard.definitions.fields import Spec

Language: TypeAlias = Literal[
    "arabic", "danish", "dutch", "english", "finnish", "french", "german", "greek", "hungarian", "italian",
    "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "tamil", "turkish",
]  # fmt: skip


class SearchSpec(Spec):
    enabled: bool = True
    """If not, the `search_*` tools are withheld, and tools are selected by keywords alone."""
    embeddings: bool = True
    """If not, everything is ranked by keywords alone, and no model is loaded."""
    model: str = Field("Xenova/all-MiniLM-L6-v2", min_length=1)
    """A sentence-embedding model: a folder, relative to the yard, or else a name on Hugging Face."""
    weights: str = "onnx/model_quantized.onnx"
    """The model's ONNX file."""
    language: Language = "english"
    """Whose word endings keywords ignore. Words in any other still match as they are written."""
    floor: float | None = Field(None, ge=0, le=1)
    """Leave out whatever has a lower cosine similarity to the query. It loses good matches too."""
