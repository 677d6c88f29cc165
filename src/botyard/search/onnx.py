"""An embedding model on the processor. Everything here blocks, and needs the `search` extra."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or else, once imported, it reports to Microsoft.

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils.tqdm import disable_progress_bars

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")

disable_progress_bars()


def fetch(name: str, weights: str, env: Mapping[str, str]) -> Path:
    """The folder of a model from Hugging Face. Once it is in the cache, the hub is not asked again."""
    files = (weights, *_TOKENIZER_FILES)
    paths = [try_to_load_from_cache(name, file) for file in files]
    if not all(isinstance(path, str) for path in paths):
        endpoint, token = env.get("HF_ENDPOINT") or None, env.get("HF_TOKEN") or None
        paths = [hf_hub_download(name, file, endpoint=endpoint, token=token) for file in files]
    return Path(str(paths[-1])).parent


class Model:
    def __init__(self, folder: Path, weights: str) -> None:
        self._model = TextEmbedding(
            _registered(weights), cache_dir=str(folder), specific_model_path=str(folder), threads=1
        )

    def embed(self, text: str) -> bytes:
        """Alone, since in a batch a quantised model's vector for a text depends on its neighbours."""
        (vector,) = self._model.embed(text)
        return vector.astype("<f4").tobytes()

    def similarities(self, query: str, vectors: Sequence[bytes]) -> list[float]:
        wanted = np.frombuffer(self.embed(query), "<f4")
        stacked = np.frombuffer(b"".join(vectors), "<f4").reshape(-1, len(wanted))
        cosines: list[float] = np.einsum("ij,j", stacked, wanted).tolist()  # `@` would wake BLAS's threads.
        return cosines


@cache
def _registered(weights: str) -> str:
    """fastembed loads only models that it has been told of. Given a folder, it uses no source and no size."""
    name = f"botyard/{weights}"
    TextEmbedding.add_custom_model(
        name, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=name), dim=0, model_file=weights
    )
    return name
