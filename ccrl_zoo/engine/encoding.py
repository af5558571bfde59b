"""Prompts to token ids, and token ids to text. Training, evaluation and generation all come through here."""

from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from ccrl_zoo import pretrained
from ccrl_zoo.answers import Answer, Prompt
from ccrl_zoo.engine.drawing import Completion, entropy
from ccrl_zoo.engine.packing import Ids
from ccrl_zoo.errors import UserError


class Codec:
    """A model's config and tokenizer, which are enough to refuse a bad prompt before any weights load."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.config = pretrained.load(AutoConfig, name, "model.name")
        self.tokenizer = pretrained.load(AutoTokenizer, name, "model.name")
        bos = self.tokenizer.bos_token_id
        self._bos = (bos,) if bos is not None and self.tokenizer("a")["input_ids"][:1] == [bos] else ()

    def stop_ids(self, generation: GenerationConfig) -> tuple[int, ...]:
        """The only part of a checkpoint's generation config that is inherited."""
        ids: set[int] = set()
        for value in (generation.eos_token_id, self.tokenizer.eos_token_id):
            ids.update([value] if isinstance(value, int) else value or ())
        return tuple(sorted(ids))

    def encode(self, prompts: Sequence[Prompt], max_new_tokens: int) -> list[Ids]:
        rendered = [self._render(prompt) for prompt in prompts]
        rows = self.tokenizer(rendered, add_special_tokens=False, verbose=False)["input_ids"]
        encoded = [tuple(row) if tuple(row[:1]) == self._bos else (*self._bos, *row) for row in rows]
        window = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        for prompt, ids in zip(prompts, encoded, strict=True):
            if not ids:
                raise UserError(f"The prompt {_quote(prompt)} has no tokens for {self.name}.")
            if window and 0 < window < len(ids) + max_new_tokens:
                raise UserError(
                    f"The prompt {_quote(prompt)} has {len(ids):,} tokens. With rollout.max_new_tokens="
                    f"{max_new_tokens} that is beyond the {window:,} that {self.name} can read.\n"
                    "Shorten the prompt, or lower rollout.max_new_tokens."
                )
        return encoded

    def answer(self, prompt: Prompt, completion: Completion, max_new_tokens: int) -> Answer:
        tokens = completion.tokens[:-1] if completion.finished else completion.tokens
        text = self.tokenizer.decode(list(tokens), skip_special_tokens=True)
        room = 1 - len(completion.tokens) / max_new_tokens
        return Answer(prompt.text, text, prompt.concept, completion.finished, surprise=entropy([completion]), room=room)

    def _render(self, prompt: Prompt) -> Any:
        messages = prompt.messages or (("user", prompt.text),)
        if not self.tokenizer.chat_template:
            if len(messages) > 1:
                raise UserError(f"The prompt {_quote(prompt)} is a chat, but {self.name} has no chat template.")
            return prompt.text
        chat = [{"role": role, "content": content} for role, content in messages]
        try:
            # Reasoning models would spend a short answer's whole budget on thinking
            return self.tokenizer.apply_chat_template(
                chat, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise UserError(f"The chat template of {self.name} refuses the prompt {_quote(prompt)}: {error}") from error


def _quote(prompt: Prompt) -> str:
    return repr(prompt.text if len(prompt.text) <= 80 else prompt.text[:80] + "...")
