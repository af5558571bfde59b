"""The plain path: the model's own forward pass and `generate`. It serves any causal language model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, PreTrainedModel

from ccrl_zoo.engine import layers
from ccrl_zoo.engine.drawing import Completion, Request, Sampling, draw
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.packing import Example
from ccrl_zoo.engine.paths import Reading
from ccrl_zoo.engine.vocabulary import token_statistics


class PlainPath:
    packed = False

    def __init__(self, model: PreTrainedModel, *, checkpointing: bool = False) -> None:
        self.model = model
        if checkpointing:
            layers.wrap_layers(self.model, layers.checkpointed)

    def read(self, examples: Sequence[Example], temperature: float, entropy: bool) -> Reading:
        device = self.model.device
        # Padding goes on the right, where no causal model can be affected by it
        inputs = pad_sequence([torch.tensor(example.inputs) for example in examples], True).to(device)
        columns = torch.arange(inputs.shape[1], device=device)
        real = columns < inputs.new_tensor([[len(example.inputs)] for example in examples])
        answers = real & (columns >= inputs.new_tensor([[len(example.prompt) - 1] for example in examples]))
        with self._last_hidden() as hidden:
            logits = self.model(input_ids=inputs, attention_mask=real.long(), use_cache=False).logits
        tokens = inputs.new_tensor([token for example in examples for token in example.answer])
        logp, entropies = token_statistics(logits[answers], tokens, temperature, None, entropy)
        return Reading(tokens, hidden[0][answers], logp, entropies)

    def sample(
        self, requests: Sequence[Request], sampling: Sampling, heads: Heads, most_rows: int
    ) -> Iterator[tuple[int, Completion]]:
        # Prompts of one length go together, as not every architecture ignores padding on the left
        order = sorted(range(len(requests)), key=lambda index: len(requests[index].prompt))
        for _, group in groupby(order, key=lambda index: len(requests[index].prompt)):
            same_length = list(group)
            for start in range(0, len(same_length), most_rows):
                batch = same_length[start : start + most_rows]
                yield from zip(batch, self._generate([requests[i] for i in batch], sampling, heads), strict=True)

    def finish(self) -> None:
        pass

    def _generate(self, requests: Sequence[Request], sampling: Sampling, heads: Heads) -> list[Completion]:
        prompts = torch.tensor([request.prompt for request in requests], device=self.model.device)
        uniforms = torch.stack([request.uniforms(sampling.max_new_tokens) for request in requests], 1)
        figures: list[Tensor] = []

        def choose(context: Tensor, logits: Tensor) -> Tensor:
            """Draws with our sampler, and leaves `generate` no other choice."""
            drawn, logp = draw(context, logits, uniforms[len(figures)].to(logits.device), sampling)
            figures.append(torch.stack([logp, *heads(hidden[0][:, -1], drawn)], 1))
            return torch.full_like(logits, -torch.inf).scatter_(1, drawn[:, None], 0.0)

        with self._last_hidden() as hidden, self._blank_generation_config():
            rows = cast(Any, self.model).generate(
                input_ids=prompts,
                attention_mask=torch.ones_like(prompts),
                do_sample=False,
                synced_gpus=False,
                max_new_tokens=sampling.max_new_tokens,
                eos_token_id=list(sampling.stop_ids) or None,
                pad_token_id=next(iter(sampling.stop_ids), 0),
                logits_processor=[choose],
            )
        pairs = zip(rows[:, prompts.shape[1] :].tolist(), torch.stack(figures, 1).cpu(), strict=True)
        return [Completion.trimmed(tokens, row_figures, sampling) for tokens, row_figures in pairs]

    @contextmanager
    def _blank_generation_config(self) -> Iterator[None]:
        """A checkpoint's top-k or penalties must not apply, but they are exported with it."""
        own, self.model.generation_config = self.model.generation_config, GenerationConfig()
        try:
            yield
        finally:
            self.model.generation_config = own

    @contextmanager
    def _last_hidden(self) -> Iterator[dict[int, Tensor]]:
        """The arguments of the output layer's latest call."""
        seen: dict[int, Tensor] = {}
        with self.model.get_output_embeddings().register_forward_pre_hook(lambda _, args: seen.update(enumerate(args))):
            yield seen
