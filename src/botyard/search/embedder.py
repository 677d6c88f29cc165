"""Embedding. The model is loaded on first use, and never works on the event loop."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.definitions.search import SearchSpec
from botyard.search.terms import content_words

if TYPE_CHECKING:
    from botyard.search.onnx import Model

T = TypeVar("T")
REST = timedelta(minutes=10)
"""How long a model that could not be loaded is left alone."""

log = get_logger(__name__)


class Embedder:
    """A vector is bytes, fit to be stored. It compares only with those of the same model."""

    def __init__(self, spec: SearchSpec, root: Path, env: Mapping[str, str], clock: Clock) -> None:
        self._spec = spec
        self._root = root
        self._env = env
        self._clock = clock
        self._loading: asyncio.Task[Model | None] | None = None
        self._retry_at = clock.now()
        self._closed = False
        # Not a daemon, as Python cannot exit cleanly while a thread is inside ONNX Runtime.
        self._thread = ThreadPoolExecutor(1, "embedder")

    async def embed(self, text: str) -> bytes | None:
        """Waits for the model to load. None if it cannot."""
        model = await self._model()
        return await self._run(lambda: model.embed(text)) if model else None

    async def similarities(self, query: str, vectors: Sequence[bytes]) -> list[float] | None:
        """Without its filler a query is quicker to embed, and matches at least as well."""
        model = await self._model()
        gist = " ".join(content_words(query, self._spec.language))
        return await self._run(lambda: model.similarities(gist, vectors)) if model and gist else None

    async def close(self) -> None:
        self._closed = True
        if self._loading:
            self._loading.cancel()
        await asyncio.to_thread(self._thread.shutdown)

    async def _model(self) -> "Model | None":
        if self._closed:
            return None
        failed = self._loading and self._loading.done() and self._loading.result() is None
        if self._loading is None or (failed and self._clock.now() >= self._retry_at):
            self._loading = asyncio.create_task(self._load())
        return await asyncio.shield(self._loading)

    async def _load(self) -> "Model | None":
        name, weights = self._spec.model, self._spec.weights
        try:
            onnx = await import_extra("botyard.search.onnx", "search")
            folder = self._folder() or await in_thread(lambda: onnx.fetch(name, weights, self._env))
            model: Model = await self._run(lambda: onnx.Model(folder, weights))
            await self._run(lambda: model.embed("A model may load, and yet not run."))
        except Exception as error:
            log.warning("Searching by keywords alone, as the model %s could not be loaded: %s", name, error)
            self._retry_at = self._clock.now() + REST
            return None
        return model

    def _folder(self) -> Path | None:
        folder = self._root / Path(self._spec.model).expanduser()
        if not folder.is_dir() and not self._spec.model.startswith((".", "~", "/")):
            return None
        if not (folder / self._spec.weights).is_file():
            raise BotyardError(f"There is no {self._spec.weights} in {folder}. Check yard.search.")
        return folder

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
