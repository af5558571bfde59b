"""Keys and values for decoding. Between two calls of `rearrange`, every shape is fixed."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ccrl_zoo.engine.attention import PADDING, Layout, Rule, mix, visibility_bias
from ccrl_zoo.engine.packing import Pack

SLOT_BLOCK = 16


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

    def __init__(self, device: torch.device, most_slots: int) -> None:
        """`most_slots` bounds rows times slots. Memory of that size is passed on from layer to layer and leg to leg,
        since tensors of ever-changing sizes would fragment the heap."""
        self._most_slots = most_slots
        self._held: deque[Tensor] = deque()
        self._spare: dict[int, list[Tensor]] = defaultdict(list)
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
        end = -(-(longest + room) // SLOT_BLOCK) * SLOT_BLOCK - room  # oneDNN builds a kernel for each shape
        rows = sum(len(source.positions) for source in sources)
        self._positions = self._slot.new_empty(rows, end + room)
        _align([source.positions for source in sources], self._positions, 1, end, PADDING)
        self._slot.fill_(end - 1)
        self._layers, self._biases = [], {}
        for window, *parts in zip(self._windows, *(source.layers for source in sources), strict=True):
            keys, values = (self._moved(tensors, rows, end, room) for tensors in zip(*parts, strict=True))
            bias = self._biases.setdefault(window, keys.new_zeros(rows, 1, 1, end + room))
            self._layers.append(LayerCache(keys, values, bias, self._slot))

    def _moved(self, parts: Sequence[Tensor], rows: int, end: int, room: int) -> Tensor:
        """`parts` in spare memory. The memory that this layer had before becomes spare."""
        _, heads, _, width = parts[0].shape
        size = self._most_slots * heads * width
        memory = self._spare[size].pop() if self._spare[size] else parts[0].new_empty(size)
        whole = memory[: rows * heads * (end + room) * width].view(rows, heads, end + room, width).detach()
        _align(parts, whole, 2, end, 0)
        if len(self._held) == 2 * len(self._windows):
            self._spare[size].append(self._held.popleft())
        self._held.append(memory)
        return whole

    def _kept(self, kept: Sequence[int]) -> _Source:
        rows = slice(None) if len(kept) == len(self._positions) else self._slot.new_tensor(kept)
        end = int(self._slot) + 1
        used = slice(end - 1 - int(self._positions[rows].max()), end)
        tensors = ((layer.keys[rows, :, used], layer.values[rows, :, used]) for layer in self._layers)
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


def _align(parts: Sequence[Tensor], whole: Tensor, axis: int, end: int, fill: int) -> None:
    """Copies the rows of `parts` into `whole`, so that each ends at `end` along `axis`."""
    for rows, part in zip(whole.split([len(part) for part in parts]), parts, strict=True):
        before, used, after = rows.tensor_split([end - part.shape[axis], end], axis)
        before.fill_(fill)
        used.copy_(part)
        after.fill_(fill)
