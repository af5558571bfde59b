"""Keys and values for decoding. Between two calls of `rearrange`, every shape is fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ccrl_zoo.engine.attention import PADDING, Layout, Rule, mix, visibility_bias
from ccrl_zoo.engine.packing import Pack


class Prefill:
    """A pack of prompts that keeps what each layer's attention was given."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.keys: list[Tensor] = []
        self.values: list[Tensor] = []
        self.windows: list[int | None] = []

    def for_layer(self, index: int) -> Layout:
        return self

    def attend(self, query: Tensor, key: Tensor, value: Tensor, rule: Rule) -> Tensor:
        self.keys.append(key[0])
        self.values.append(value[0])
        self.windows.append(rule.window)
        mixed: Tensor = self.pack.attend(query, key, value, rule)
        return mixed


@dataclass
class LayerCache:
    keys: Tensor
    """[rows, key heads, slots, width]"""
    values: Tensor
    bias: Tensor
    """[rows, 1, 1, slots]"""
    slot: Tensor
    """[1] Where the newest token goes."""

    def for_layer(self, index: int) -> Layout:
        return self

    def attend(self, query: Tensor, key: Tensor, value: Tensor, rule: Rule) -> Tensor:
        rows, heads, _, width = query.shape
        self.keys.index_copy_(2, self.slot, key)
        self.values.index_copy_(2, self.slot, value)
        folded = query.reshape(rows, key.shape[1], -1, width)
        return mix(folded, self.keys, self.values, self.bias, rule).reshape(rows, 1, heads, -1)


@dataclass(frozen=True)
class _Source:
    """Rows on their way into the cache."""

    positions: Tensor
    layers: Iterator[tuple[Tensor, Tensor]]


class Cache:
    """Rows end at one slot, so a step writes one column; shorter rows are padded on the left."""

    def __init__(self, device: torch.device) -> None:
        self._layers: list[LayerCache] = []
        self._windows: Sequence[int | None] = ()
        self._biases: dict[int | None, Tensor] = {}
        self._positions = torch.zeros(0, 0, dtype=torch.long, device=device)
        self._slot = torch.zeros(1, dtype=torch.long, device=device)

    def for_layer(self, index: int) -> Layout:
        return self._layers[index]

    def attend(self, query: Tensor, key: Tensor, value: Tensor, rule: Rule) -> Tensor:
        raise NotImplementedError("it attends outside its decoder layers")

    def advance(self, positions: Tensor) -> None:
        """Opens the next slot, for tokens at these [rows, 1] positions."""
        self._slot += 1
        self._positions.index_copy_(1, self._slot, positions)
        for window, bias in self._biases.items():
            bias[:, 0, 0] = visibility_bias(positions, self._positions, window, bias.dtype)

    def rearrange(self, kept: Sequence[int], prefill: Prefill | None, joining: Sequence[int], room: int) -> None:
        """Keeps the rows `kept`, adds one for each of the prefill's prompts in `joining`, and frees `room` slots."""
        sources: list[_Source] = []
        if kept:
            sources.append(self._kept(kept))
        if prefill:
            sources.append(_joining(prefill, joining))
            self._windows = prefill.windows
        longest = max(source.positions.shape[1] for source in sources)
        end = -(-(longest + room) // 16) * 16 - room  # oneDNN builds a kernel for each shape
        self._positions = _aligned([source.positions for source in sources], 1, end, room, PADDING)
        self._slot.fill_(end - 1)
        self._layers, self._biases = [], {}
        for window, *parts in zip(self._windows, *(source.layers for source in sources), strict=True):
            keys, values = (_aligned(tensors, 2, end, room, 0) for tensors in zip(*parts, strict=True))
            bias = self._biases.setdefault(window, keys.new_zeros(len(keys), 1, 1, end + room))
            self._layers.append(LayerCache(keys, values, bias, self._slot))

    def _kept(self, kept: Sequence[int]) -> _Source:
        rows = slice(None) if len(kept) == len(self._positions) else self._slot.new_tensor(kept)
        end = int(self._slot) + 1
        used = slice(end - 1 - int(self._positions[rows].max()), end)
        # Popped one by one, so that the cache is never held twice
        layers = map(self._layers.pop, [0] * len(self._layers))
        tensors = ((layer.keys[rows, :, used], layer.values[rows, :, used]) for layer in layers)
        return _Source(self._positions[rows, used], tensors)


def _joining(prefill: Prefill, prompts: Sequence[int]) -> _Source:
    # The last token of a prompt is left out: the first decoding step reads it.
    paths = [torch.from_numpy(prefill.pack.paths[prompt][:-1]) for prompt in prompts]
    index = pad_sequence(paths, True, PADDING, "left").to(prefill.pack.tokens.device)
    tensors = (
        (keys[:, index].transpose(0, 1), values[:, index].transpose(0, 1))
        for keys, values in zip(prefill.keys, prefill.values, strict=True)
    )
    return _Source(prefill.pack.positions[0, index].masked_fill(index == PADDING, PADDING), tensors)


def _aligned(parts: Sequence[Tensor], axis: int, end: int, room: int, fill: int) -> Tensor:
    """The rows of `parts` in one tensor; each ends at `end` along `axis`, and `room` free slots follow."""
    counts = [len(part) for part in parts]
    whole = parts[0].new_full((sum(counts), *parts[0].shape[1:axis], end + room, *parts[0].shape[axis + 1 :]), fill)
    for rows, part in zip(whole.split(counts), parts, strict=True):
        rows.narrow(axis, end - part.shape[axis], part.shape[axis]).copy_(part)
    return whole
