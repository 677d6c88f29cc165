"""openai/whisper-tiny in the format that faster-whisper reads.

CTranslate2's converter does the work, and is handed arrays so that it needs neither torch nor transformers.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace


def converted(folder):
    from ctranslate2.converters.transformers import WhisperLoader
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer

    class Loader(WhisperLoader):
        def set_linear(self, spec, module):
            spec.weight = module.weight
            if hasattr(module, "bias"):
                spec.bias = module.bias

    source = Path(snapshot_download("openai/whisper-tiny", allow_patterns=["*.json", "model.safetensors"]))
    model = _modules(_tensors(source / "model.safetensors"))
    model.proj_out = model.model.decoder.embed_tokens
    model.config, model.generation_config = (
        SimpleNamespace(**json.loads((source / f"{name}.json").read_text()))
        for name in ("config", "generation_config")
    )
    tokenizer, loader = Tokenizer.from_file(str(source / "tokenizer.json")), Loader()
    spec = loader.get_model_spec(model)
    loader.set_config(spec.config, model, tokenizer)
    loader.set_vocabulary(spec, loader.get_vocabulary(model, tokenizer))
    spec.validate()
    folder.mkdir()
    spec.save(str(folder))
    shutil.copy(source / "tokenizer.json", folder)


def _tensors(path):
    import numpy

    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header = json.loads(raw[8:start])
    header.pop("__metadata__", None)
    return {
        name: numpy.ndarray(about["shape"], "float32", raw, start + about["data_offsets"][0])
        for name, about in header.items()
    }


def _modules(tensors):
    """Names such as `layers.0.fc1.weight`, as nested attributes and lists."""
    if "" in tensors:
        return tensors[""]
    branches = {}
    for name, tensor in tensors.items():
        first, _, rest = name.partition(".")
        branches.setdefault(first, {})[rest] = tensor
    children = {name: _modules(branch) for name, branch in branches.items()}
    return (
        [children[str(at)] for at in range(len(children))] if "0" in children else SimpleNamespace(**children)
    )
