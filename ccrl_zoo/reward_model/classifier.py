"""A transformers sequence classifier as a function of prompts and texts. Import this late: it loads torch."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from jinja2 import TemplateError
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging as transformers_logging

from ccrl_zoo import pretrained
from ccrl_zoo.errors import UserError
from ccrl_zoo.run_folder import require_format

FORMAT = 1
CONFIG_KEY = "ccrl_zoo_reward"
"""Our entry in config.json: the format, and what to add to the output of a head that has no bias."""
MOST_TOKENS = 8192
"""Read of any one text, whatever the model could take."""


@dataclass(frozen=True)
class Encoded:
    inputs: dict[str, list[int]]
    truncated: bool


class Classifier:
    def __init__(self, model: Any, tokenizer: Any, dtype: torch.dtype) -> None:
        self.model, self.tokenizer, self._dtype = model, tokenizer, dtype
        self.window = _window(model, tokenizer)
        stamp = getattr(model.config, CONFIG_KEY, {"format": FORMAT, "offset": 0.0})
        require_format(stamp["format"], FORMAT, Path(model.name_or_path))
        self._offset: float = stamp["offset"]

    @classmethod
    def trained(cls, name: str, device: torch.device, dtype: torch.dtype) -> Self:
        with torch.random.fork_rng(devices=[]), _without_load_report():
            model, report = _load(name, "reward.name", dtype=dtype, output_loading_info=True)
        if report["missing_keys"]:
            raise UserError(
                f"reward.name={name} is not a trained sequence classifier: it has no weights for "
                f"{min(report['missing_keys'])}.\nGive the output of task=train_reward, or another classifier."
            )
        return cls(model.to(device).eval(), pretrained.load(AutoTokenizer, name, "reward.name"), dtype)

    @classmethod
    def untrained(cls, name: str, device: torch.device, dtype: torch.dtype) -> Self:
        """An encoder or a decoder with one output. Its weights are fp32, and `dtype` is what it computes in."""
        with _without_load_report():
            model = _load(name, "model.name", dtype=torch.float32, num_labels=1, ignore_mismatched_sizes=True)
        model.config.problem_type = "regression"
        tokenizer = pretrained.load(AutoTokenizer, name, "model.name")
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
        # A decoder reads its score off the last token that is not padding
        model.config.get_text_config().update({"pad_token_id": tokenizer.pad_token_id, "use_cache": False})
        return cls(model.to(device).eval(), tokenizer, dtype)

    def encode(self, prompt: str, text: str) -> Encoded:
        """A chat where the tokenizer has a template, else a pair of texts. An empty prompt is left out."""
        prompt, text = (part.encode(errors="replace").decode() for part in (prompt, text))
        is_chat = bool(self.tokenizer.chat_template)
        parts = [self._chat(prompt, text)] if is_chat else [prompt, text] if prompt else [text]
        inputs = self._tokens(parts, add_special_tokens=not is_chat)
        truncated = len(inputs["input_ids"]) > self.window
        if truncated and is_chat:  # The score is read at the chat's end, so that must stay.
            inputs = {name: ids[-self.window :] for name, ids in inputs.items()}
        elif truncated:
            inputs = self._tokens(parts, truncation=True, max_length=self.window)
        return Encoded({name: ids or [0] for name, ids in inputs.items()}, truncated)

    def logits(self, batch: Sequence[Encoded]) -> Tensor:
        """[texts, labels]. Padding goes on the right, where it moves no position."""
        inputs = {
            name: _padded([each.inputs[name] for each in batch], self._padding if name == "input_ids" else 0)
            for name in batch[0].inputs
        }
        inputs["attention_mask"] = _padded([[1] * len(each.inputs["input_ids"]) for each in batch], 0)
        with self._computing():
            logits: Tensor = self.model(**{name: ids.to(self.model.device) for name, ids in inputs.items()}).logits
        return logits.float() + self._offset

    @torch.no_grad()
    def predict(self, texts: Sequence[Encoded]) -> Tensor:
        """[texts, labels]. Each goes alone, so that no padding is computed and no neighbour changes the rounding."""
        with self._computing():  # Weights are then cast once for all the texts.
            return torch.cat([self.logits([text]) for text in texts]).cpu()

    @torch.no_grad()
    def standardise(self, mean: float, deviation: float) -> None:
        """Makes the head give (score - mean) / deviation."""
        head = [module for module in self.model.modules() if isinstance(module, torch.nn.Linear)][-1]
        head.weight /= deviation
        self._offset = (self._offset - mean) / deviation
        if head.bias is not None:
            head.bias.copy_(head.bias / deviation + self._offset)
            self._offset = 0.0

    def save(self, folder: Path) -> None:
        setattr(self.model.config, CONFIG_KEY, {"format": FORMAT, "offset": self._offset})
        try:
            pretrained.save(self.model, self.tokenizer, folder)
        except (OSError, SafetensorError) as error:
            raise UserError(f"Cannot write the reward model to {folder.parent}: {error}") from error

    @property
    def _padding(self) -> int:
        return self.tokenizer.pad_token_id or 0

    def _computing(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=self._dtype is torch.bfloat16)

    def _tokens(self, parts: Sequence[str], **options: Any) -> dict[str, list[int]]:
        # As a batch of one: a lone pair loses an empty answer, and the prompt would be scored in its place
        batch = self.tokenizer(*([part] for part in parts), return_attention_mask=False, verbose=False, **options)
        return {name: rows[0] for name, rows in batch.items()}

    def _chat(self, prompt: str, text: str) -> Any:
        chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": text}]
        try:
            return self.tokenizer.apply_chat_template(chat, tokenize=False)
        except TemplateError as error:
            raise UserError(f"The chat template of {self.model.name_or_path} refuses an answer: {error}") from error


def _load(name: str, key: str, **options: Any) -> Any:
    return pretrained.load_weights(AutoModelForSequenceClassification, name, key, **options)


def _padded(rows: Sequence[list[int]], padding: int) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=padding)


def _window(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", 0)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (reserved := getattr(table, "padding_idx", None)) is not None:  # RoBERTa counts positions from there
        positions -= reserved + 1
    return min(limit for limit in (positions, int(tokenizer.model_max_length), MOST_TOKENS) if limit > 0)


@contextmanager
def _without_load_report() -> Iterator[None]:
    """transformers prints a table of the head's missing weights, which we either expect or refuse."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
