"""The process that downloads and runs a local model: `local_worker.py NAME FOLDER`.

It reads jobs and writes events, as a line of JSON each. Any new line cancels the job in hand, and the end of
its input ends the process. It imports nothing of Botyard's, so a failure is the name of a `backend.Cause`.
"""

import json
import math
import os
import sys
import threading
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TextIO

import mistralrs
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

NEEDED_FILES = ["*.json", "*.safetensors", "*.jinja"]
TOKENS_AROUND_A_TURN = 8
TOKENS_AROUND_A_CHAT = 48
"""A chat template adds markers, and may add instructions of its own."""


class Worker:
    def __init__(self, events: TextIO) -> None:
        self._events = events
        self._writing = threading.Lock()
        self._jobs: SimpleQueue[dict[str, Any] | None] = SimpleQueue()

    def run(self, name: str, folder: str) -> None:
        threading.Thread(target=self._read_jobs, daemon=True).start()
        try:
            runner = self._load(name, folder or self._fetch(name))
        except RepositoryNotFoundError as error:
            detail = f"Check the name; a private or gated model needs HF_TOKEN. {error}"
            return self._emit(failure="NO_SUCH_MODEL", detail=detail)
        except LocalEntryNotFoundError as error:
            return self._emit(failure="UNREACHABLE", detail=f"It could not be downloaded. {error}")
        except Exception as error:
            return self._emit(failure="NOT_SET_UP", detail=f"It could not be loaded. {error}")
        self._emit(loaded=True)
        while True:
            if job := self._jobs.get():
                try:
                    self._answer(runner, job)
                except Exception as error:
                    self._emit(number=job["number"], failure="REJECTED", detail=str(error))

    def _read_jobs(self) -> None:
        # Not sys.stdin, whose lock this thread would hold against the interpreter's shutdown.
        for line in os.fdopen(os.dup(0)):
            self._jobs.put(json.loads(line))
        os._exit(0)

    def _emit(self, **event: object) -> None:
        with self._writing:
            print(json.dumps(event), file=self._events, flush=True)

    def _fetch(self, name: str) -> str:
        emit = self._emit
        reported: float = 0

        class Bar(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"disable": False, "mininterval": 1})  # type: ignore[no-untyped-call]

            def display(self, *_: Any, **__: Any) -> None:
                nonlocal reported
                if self.unit == "B" and self.n >= reported + 1e6:
                    reported = self.n
                    emit(status=f"Downloading {name}: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

        snapshot = partial(snapshot_download, name, allow_patterns=NEEDED_FILES, ignore_patterns="*/*")
        try:
            cached = str(snapshot(local_files_only=True))
            if any(Path(cached).glob("*.safetensors")):
                return cached
        except LocalEntryNotFoundError:
            pass
        emit(status=f"Downloading {name}")
        folder = str(snapshot(tqdm_class=Bar))
        # A bar displays itself once more, whenever it is collected.
        reported = math.inf
        return folder

    def _load(self, name: str, folder: str) -> Any:
        if not any(Path(folder).glob("*.safetensors")):
            raise FileNotFoundError(f"{folder} has no .safetensors weights.")
        self._emit(status=f"Loading {name}")
        # Most processors have no fast half-precision arithmetic.
        model: Any = mistralrs.Which.Plain(model_id=folder, dtype=mistralrs.ModelDType.F32)
        return mistralrs.Runner(model, token_source="none")

    def _answer(self, runner: Any, job: dict[str, Any]) -> None:
        emit = partial(self._emit, number=job["number"])
        window = min(job["context_window"], runner.max_sequence_length() or job["context_window"])
        max_tokens = min(job["max_tokens"], window // 2)
        messages = _fit(runner, job["instructions"], job["turns"], window - max_tokens)
        if not messages:
            detail = f"The instructions and the last message overflow the context_window of {window} tokens."
            return emit(failure="TOO_LONG", detail=detail)
        request = mistralrs.ChatCompletionRequest(
            model="default",
            messages=messages,
            stream=True,
            max_tokens=max_tokens,
            temperature=job["temperature"],
        )
        for chunk in runner.send_chat_completion_request(request):
            if not self._jobs.empty():
                return None
            choice = chunk.choices[0]
            emit(text=choice.delta.content or "")
            if choice.finish_reason in ("stop", "length"):
                return emit(
                    input_tokens=chunk.usage.prompt_tokens,
                    output_tokens=chunk.usage.completion_tokens,
                    cut_short=choice.finish_reason == "length",
                )
        return emit(failure="BROKEN_OFF", detail="The model stopped before the end of its reply.")


def _fit(runner: Any, instructions: str, turns: list[dict[str, str]], room: int) -> list[dict[str, str]]:
    """The instructions and the latest turns that fit, from a user's turn on. Empty if there are none."""

    def size(text: str) -> int:
        return TOKENS_AROUND_A_TURN + (len(runner.tokenize_text(text, False, None)) if text else 0)

    room -= TOKENS_AROUND_A_CHAT + size(instructions)
    kept: list[dict[str, str]] = []
    for start in reversed(range(len(turns))):
        room -= size(turns[start]["content"])
        if room < 0:
            break
        if turns[start]["role"] == "user":
            kept = turns[start:]
    return [{"role": "system", "content": instructions}, *kept] if kept and instructions else kept


if __name__ == "__main__":
    # The libraries log to standard output, so events get a copy of it and they get standard error.
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    Worker(events).run(*sys.argv[1:])
