"""An embedding model in the ONNX format, run on the CPU. It turns a text into a vector that stands for its meaning."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from crawler_project.config.values import shown
from crawler_project.errors import BadSetting, CrawlError, missing_extra
from crawler_project.search import words
from crawler_project.web.text import printable

# Turns off ONNX Runtime's telemetry. This must be set before the import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
try:
    import huggingface_hub
    import onnxruntime
    import tokenizers
except ImportError:
    raise missing_extra("EMBEDDING_MODEL", "meaning") from None

# The first that a model has is used. Weights of 8 bits are a quarter of the size, and twice as fast.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING, _PROMPTS = "tokenizer.json", "1_Pooling/config.json", "config_sentence_transformers.json"
_NEEDED = f"it needs {_TOKENIZER} and onnx/model.onnx, as Xenova/all-MiniLM-L6-v2 has"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.A)
_E5 = re.compile(r"\be5-(small|base|large)", re.I)  # these need prompts, which their files do not state
_MOST_TOKENS = 256  # of a text; the cost grows faster than the length
_MULTILINGUAL = 100_000  # tokens in a vocabulary; one language takes 20,000 to 50,000
# The ways to make one vector of those of the tokens, by sentence-transformers' names.
_POOLS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.mean(axis=0),  # the same, once it has length 1
    "weightedmean": lambda tokens: np.arange(1, len(tokens) + 1) @ tokens,
}


class Model:
    """Any number of threads may use it."""

    def __init__(self, folder: Path, weights: Path) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(folder / _TOKENIZER).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # a fault is raised, and need not be printed too
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._pool = _POOLS[pooling := _pooling(_settings(folder / _POOLING))]
        usual = {"query": "query: ", "passage": "passage: "} if _E5.search(str(folder)) else {}
        stated = _settings(folder / _PROMPTS).get("prompts") or {}
        prompts = stated if any(stated.values()) else usual  # newer files state empty ones for a model that has none
        self._before_question = prompts.get("query") or ""
        self._before_passage = prompts.get("passage") or prompts.get("document") or prompts.get("corpus") or ""
        self.dimensions = len(self.of_question("a"))
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update((self._before_passage + ("" if pooling == "mean" else pooling)).encode())
        self.digest = digest.hexdigest()[:16]  # of all that a passage's vector depends on

    def of_question(self, text: str) -> np.ndarray:
        return self._vector(self._before_question + text)

    def of_passage(self, text: str) -> np.ndarray:
        return self._vector(self._before_passage + text)

    def _vector(self, text: str) -> np.ndarray:
        """Returns a unit vector. Texts are not batched: on a CPU, the padding costs more than batching saves."""
        encoded = self._tokenizer.encode(text, padding=None, truncation=tokenizers.Truncation(_MOST_TOKENS))
        ids = np.array([encoded.ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = self._session.run(None, {one.name: known[one.name] for one in self._session.get_inputs()})
        by_name = {one.name: output[0] for one, output in zip(self._session.get_outputs(), outputs, strict=True)}
        vector = by_name.get("sentence_embedding", outputs[0][0])
        if vector.ndim > 1:  # a vector for each token
            vector = self._pool(vector)
        return vector / (np.linalg.norm(vector) or 1)

    def familiarity(self, text: str) -> float:
        """From 0 to 1: the share of the text whose words are single tokens in the model's vocabulary.

        A model does not declare its languages, but its tokenizer splits the words of an unknown one into pieces.
        """
        if self._tokenizer.get_vocab_size() > _MULTILINGUAL:
            return 1.0
        units = [unit for word in words.words(text) for unit in (word if words.is_unspaced(word) else [word])]
        # Numbers and identifiers are of no language. A Chinese character says as much as a short word.
        weights = [(unit, 4 if words.is_unspaced(unit) else len(unit)) for unit in units if unit.isalpha()]
        whole = {unit for unit in dict(weights) if self._has_whole(unit)}
        return sum(weight for unit, weight in weights if unit in whole) / (sum(weight for _, weight in weights) or 1)

    def _has_whole(self, word: str) -> bool:
        ids = self._tokenizer.encode(f" {word}", add_special_tokens=False, padding=None).ids
        return len(ids) == 1 and self._tokenizer.id_to_token(ids[0]) not in ("[UNK]", "<unk>")


def _settings(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _pooling(settings: dict[str, Any]) -> str:
    """Newer files have `pooling_mode`, and older ones a flag for each, such as `pooling_mode_cls_token`."""
    flags = [name.removeprefix("pooling_mode_") for name, is_on in settings.items() if is_on and "_mode_" in name]
    stated = settings.get("pooling_mode") or flags or "mean"
    names = [re.sub(r"_tokens?$", "", name) for name in ([stated] if isinstance(stated, str) else stated)]
    if names[1:] or names[0] not in _POOLS:
        raise ValueError(f"its pooling, {' and '.join(names)}, is not supported")
    return names[0]


@cache
def load_model(name: str) -> Model:
    """`name` is a folder, or a model on Hugging Face, which is downloaded the first time."""
    folder = Path(name).expanduser()
    if not os.path.isdir(folder):
        folder = _from_hub(name)
    if not (weights := _weights_in(folder)):
        raise BadSetting(f"EMBEDDING_MODEL: {shown(name)} is not a model in the ONNX format: {_NEEDED}.")
    try:
        return Model(folder, folder / weights)
    except Exception as error:  # the libraries answer an unfit file with errors of every kind
        raise CrawlError(f"EMBEDDING_MODEL: {shown(name)} cannot be run: {_cause(error)}.") from None


def _weights_in(folder: Path) -> str | None:
    return _weights_among(name for name in (_TOKENIZER, *_WEIGHTS) if (folder / name).is_file())


def _weights_among(files: Iterable[str]) -> str | None:
    names = set(files)
    return next((name for name in _WEIGHTS if name in names and _TOKENIZER in names), None)


def _from_hub(name: str) -> Path:
    """A model that was downloaded before is used as it is, with no request."""
    if not _HUB_NAME.fullmatch(name):
        raise BadSetting(f"EMBEDDING_MODEL: {shown(name)} is no folder, and no name such as Xenova/all-MiniLM-L6-v2.")
    with suppress(ValueError):
        known = huggingface_hub.try_to_load_from_cache(name, _TOKENIZER)
        if isinstance(known, str) and _weights_in(Path(known).parent):
            return Path(known).parent
    try:
        files = huggingface_hub.list_repo_files(name)
        if weights := _weights_among(files):
            # The tokenizer comes last, so that a download that was cut short is not taken for a whole one.
            wanted = [file for file in (_POOLING, _PROMPTS, f"{weights}_data", weights, _TOKENIZER) if file in files]
            *_, last = (huggingface_hub.hf_hub_download(name, file) for file in wanted)
            return Path(last).parent
    except Exception as error:  # huggingface_hub lets its HTTP client's exceptions through
        raise CrawlError(
            f"EMBEDDING_MODEL: {shown(name)} is no folder, and cannot be downloaded: {_cause(error)}."
        ) from None
    raise BadSetting(f"EMBEDDING_MODEL: {shown(name)} is not a model in the ONNX format: {_NEEDED}.")


def _cause(error: Exception) -> str:
    return printable(str(error).strip().partition("\n")[0][:200].rstrip(".")) or type(error).__name__
