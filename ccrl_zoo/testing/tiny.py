"""A random language model small enough to train in a test, with no download."""

from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from ccrl_zoo import pretrained

WORDS = tuple("<eos> <bos> <unk> good bad the cat dog runs sleeps a and red sun sea .".split())  # noqa: SIM905
PROMPTS = ("the cat", "a dog runs and the cat sleeps", "the red sun")
SHAPE = {
    "vocab_size": len(WORDS),
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.05,
    "eos_token_id": 0,
    "bos_token_id": 1,
    "pad_token_id": None,
}


def goodness(prompts: list[str], texts: list[str]) -> list[float]:
    """A toy reward: how often an answer says "good"."""
    return [float(text.split().count("good")) for text in texts]


def tiny_tokenizer(**options: Any) -> PreTrainedTokenizerFast:
    core = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.decoder = decoders.WordPiece(cleanup=False)
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<eos>", bos_token="<bos>", **options)


def tiny_model(architecture: str = "llama", **changes: Any) -> Any:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **SHAPE | changes)).eval()


def save_tiny_model(folder: Path | str) -> str:
    """Writes a two-layer Llama that knows the 16 `WORDS`, and returns the value for `model.name`."""
    pretrained.save(tiny_model(), tiny_tokenizer(), Path(folder))
    return str(folder)
