"""The tuned path: packed rows, shared prompts, our own cache and sampler, and optionally compiled layers."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from transformers import PreTrainedModel

from ccrl_zoo.engine import layers
from ccrl_zoo.engine.compiling import compiled
from ccrl_zoo.engine.decoding import Decoder
from ccrl_zoo.engine.drawing import Completion, Request, Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.network import Network
from ccrl_zoo.engine.packing import Example, Pack, rounded_up
from ccrl_zoo.engine.paths import Reading
from ccrl_zoo.engine.prepacking import Prepacker
from ccrl_zoo.engine.projection import Projection
from ccrl_zoo.engine.replay import Replayer
from ccrl_zoo.engine.vocabulary import token_statistics


class TunedPath:
    packed = True

    def __init__(
        self,
        model: PreTrainedModel,
        *,
        compile_layers: bool = False,
        checkpointing: bool = False,
        centre_logits: bool = False,
        projection: Projection | None = None,
    ) -> None:
        self._network, self._compile_layers = partial(Network, model, centre_logits=centre_logits), compile_layers
        self._reader = self._network()
        self._projection, self._dtype = projection or Projection(), model.dtype
        self._prepacker = Prepacker(self._reader.body, model.device)
        self._replayer = Replayer(model.device)
        if compile_layers:
            layers.wrap_layers(self._reader, compiled)
        if checkpointing:
            layers.wrap_layers(self._reader, layers.checkpointed)

    def read(self, examples: Sequence[Example], temperature: float, entropy: bool) -> Reading:
        network = self._reader
        # In bf16 both kinds of product round alike, so equal weights still give a KL of 0
        if not torch.is_grad_enabled() and self._dtype == torch.bfloat16:
            self._prepacker.pack()
        else:
            self._prepacker.release()
        pack = Pack(examples, network.device)
        where = [path[len(example.prompt) - 1 :] for path, example in zip(pack.paths, examples, strict=True)]
        answers = [token for example in examples for token in example.answer]
        index, tokens = pack.tokens.new_tensor([rounded_up(np.concatenate(where).tolist()), rounded_up(answers)])
        hidden = network.hidden(pack.tokens, pack.positions, pack)[0].index_select(0, index)
        logits = self._projection(network.output, hidden)
        logp, entropies = token_statistics(logits, tokens, temperature, network.cap, entropy)
        return Reading(*(column[: len(answers)] for column in (tokens, hidden, logp, entropies)))

    def sample(
        self, requests: Sequence[Request], sampling: Sampling, heads: Heads, most_rows: int
    ) -> Iterator[tuple[int, Completion]]:
        stepper, prepacker = self._stepper
        prepacker.pack()
        try:
            yield from Decoder(self._prefiller, stepper, self._replayer, heads, sampling).run(requests, most_rows)
        finally:
            prepacker.release()

    def finish(self) -> None:
        self._prepacker.release()

    @cached_property
    def _prefiller(self) -> Network:
        return self._network()

    @cached_property
    def _stepper(self) -> tuple[Network, Prepacker]:
        network = self._network()
        prepacker = Prepacker(network, network.device, fuse=True)
        if self._compile_layers:
            layers.wrap_layers(network, partial(compiled, eager_rounding=False))
        layers.route_layouts(network)
        return network, prepacker
