"""The tuned sampling loop. It runs in legs of fixed shape; between legs, finished rows give way to waiting ones."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ccrl_zoo.engine.attention import PADDING
from ccrl_zoo.engine.cache import SLOT_BLOCK, Cache, Prefill
from ccrl_zoo.engine.drawing import Completion, Request, Sampling, draw
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.network import Network
from ccrl_zoo.engine.packing import Example, Pack
from ccrl_zoo.engine.replay import Replayer

CPU_LEG, CROWDED_DEVICE_LEG, DEVICE_LEG = 16, 64, 256
"""Tokens between rearrangements. On CUDA each leg records a graph, and ended rows matter only if others wait."""
DEVICE_LOOK = 16
"""Tokens between looks at whether every row has stopped, as a look makes a GPU wait."""


@dataclass
class _Row:
    index: int
    request: Request
    uniforms: Tensor
    tokens: list[int] = field(default_factory=list)
    figures: list[Tensor] = field(default_factory=list)

    @property
    def context(self) -> list[int]:
        return [*self.request.prompt, *self.tokens]


@dataclass(frozen=True)
class Decoder:
    prefiller: Network
    stepper: Network
    replayer: Replayer
    heads: Heads
    sampling: Sampling

    def run(self, requests: Sequence[Request], most_rows: int) -> Iterator[tuple[int, Completion]]:
        """Each request's number and completion, in the order that they end."""
        limit, device = self.sampling.max_new_tokens, self.stepper.device
        waiting = deque(sorted(enumerate(requests), key=lambda item: (len(item[1].prompt), item[1].prompt)))
        longest = max((len(request.prompt) for request in requests), default=0) + limit + SLOT_BLOCK
        cache = Cache(device, min(most_rows, len(requests)) * longest)
        rows: list[_Row] = []
        kept: list[int] = []
        while kept or waiting:
            joining = [waiting.popleft() for _ in range(min(len(waiting), most_rows - len(kept)))]
            rows = [rows[row] for row in kept]
            rows += [_Row(index, request, request.uniforms(limit)) for index, request in joining]
            leg = CPU_LEG if device.type == "cpu" else CROWDED_DEVICE_LEG if waiting else DEVICE_LEG
            steps = min(leg, limit - max(len(row.tokens) for row in rows))
            self._rearrange(cache, kept, [request for _, request in joining], steps)
            self._leg(cache, rows, steps)
            kept = []
            for number, row in enumerate(rows):
                if len(row.tokens) < limit and not any(stop in row.tokens[-steps:] for stop in self.sampling.stop_ids):
                    kept.append(number)
                else:
                    yield row.index, Completion.trimmed(row.tokens, torch.cat(row.figures), self.sampling)

    def _rearrange(self, cache: Cache, kept: Sequence[int], joining: Sequence[Request], room: int) -> None:
        prefill = None
        prompts = {prompt: number for number, prompt in enumerate(dict.fromkeys(request.prompt for request in joining))}
        if prompts:
            prefill = Prefill(Pack([Example(prompt, (0,)) for prompt in prompts], self.stepper.device))
            self.prefiller.hidden(prefill.pack.tokens, prefill.pack.positions, prefill)
        cache.rearrange(kept, prefill, [prompts[request.prompt] for request in joining], room)

    def _leg(self, cache: Cache, rows: Sequence[_Row], steps: int) -> None:
        device = self.stepper.device
        contexts = [torch.tensor(row.context) for row in rows]
        context = pad_sequence(contexts, True, PADDING, "left").to(device)
        tokens = context[:, -1:].clone()
        positions = torch.tensor([[len(row) - 1] for row in contexts], device=device)
        uniforms = torch.stack([row.uniforms[len(row.tokens) :][:steps] for row in rows], 1).to(device)
        stop_ids = torch.tensor(self.sampling.stop_ids, dtype=torch.long, device=device)
        stopped = torch.zeros(len(rows), dtype=torch.bool, device=device)
        figures = []
        passes = self.replayer.repeated(partial(self._forward, tokens, positions, cache))
        for step_uniforms in uniforms:
            cache.advance(positions)
            hidden, logits = next(passes)
            drawn, logp = draw(context, logits, step_uniforms, self.sampling)
            figures.append(torch.stack([logp, *self.heads(hidden, drawn)], 1))
            tokens.copy_(drawn[:, None])
            positions += 1
            context = torch.cat([context, tokens], 1)
            stopped |= (drawn[:, None] == stop_ids).any(1)
            if (stopped.is_cpu or len(figures) % DEVICE_LOOK == 0) and stopped.all():
                break
        new_tokens, new_figures = context[:, -len(figures) :].tolist(), torch.stack(figures, 1).cpu()
        for row, row_tokens, row_figures in zip(rows, new_tokens, new_figures, strict=True):
            row.tokens += row_tokens
            row.figures.append(row_figures)

    def _forward(self, tokens: Tensor, positions: Tensor, cache: Cache) -> tuple[Tensor, Tensor]:
        hidden = self.stepper.hidden(tokens, positions, cache)[:, 0]
        return hidden, self.stepper.logits(hidden)
