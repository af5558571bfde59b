"""Sentence embeddings from a plain transformers encoder. Import this late: it loads torch."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from ccrl_zoo.config import Precision
from ccrl_zoo.engine.hardware import compute_dtype
from ccrl_zoo.pretrained import load, load_weights

MAX_TOKENS = 256  # What sentence encoders are trained on.


class Embedder:
    """Mean-pooled token vectors, as in sentence-transformers. It runs on the CPU, in bf16 where that is native."""

    def __init__(self, name: str, key: str) -> None:
        dtype = compute_dtype(Precision.auto, torch.device("cpu"))
        with torch.random.fork_rng(devices=[]):  # Loading in mid-run must not move the run's random state.
            self._model = load_weights(AutoModel, name, key, dtype=dtype).eval()
        self._tokenizer = load(AutoTokenizer, name, key)
        self._max_tokens = min(MAX_TOKENS, getattr(self._model.config, "max_position_embeddings", MAX_TOKENS))

    def embed(self, texts: Sequence[str]) -> Tensor:
        """[texts, width] unit vectors of each text's first MAX_TOKENS tokens."""
        return torch.stack([self._embed_one(text) for text in texts])

    @torch.inference_mode()
    def _embed_one(self, text: str) -> Tensor:
        # Alone, so that no padding is computed and no neighbour changes the rounding.
        ids = self._tokenizer(text, truncation=True, max_length=self._max_tokens, return_tensors="pt")["input_ids"]
        hidden = self._model(input_ids=ids).last_hidden_state[0]
        return torch.nn.functional.normalize(hidden.float().mean(0), dim=0)


@cache
def load_embedder(name: str, key: str) -> Embedder:
    """One embedder for each name and process. `key` is the setting that holds the name, for error messages."""
    return Embedder(name, key)
