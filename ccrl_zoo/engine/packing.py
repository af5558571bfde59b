"""Lays sequences out in one row with no padding. A prefix that neighbours share, such as a prompt, is there once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ccrl_zoo.engine.attention import PADDING, Rule, mix, visibility_bias

Ids = tuple[int, ...]
Indices = NDArray[np.int64]

ROW_BLOCK = 32
PIECE = 128
"""Queries that attend together. Shorter pieces skip more of the hidden upper triangle but gather more keys."""
TILE_PAIRS = 2**18
"""Query-key pairs in one product: few enough for the weights to stay in a CPU's cache."""
TILE_WASTE = 2**13
"""Padded pairs that cost less than starting another product."""
DEVICE_TILE_FACTOR = 64
"""A GPU's fused kernel holds no weights, and a launch costs it far more than padding does."""


@dataclass(frozen=True)
class Example:
    prompt: Ids
    answer: Ids

    @property
    def inputs(self) -> Ids:
        """The tokens that the model reads: nothing is predicted from the last."""
        return (self.prompt + self.answer)[:-1]


def rounded_up(entries: list[int]) -> list[int]:
    """Filled with zeros to a whole number of row blocks: oneDNN builds a matrix kernel for each shape."""
    return entries + [0] * (-len(entries) % ROW_BLOCK)


def shared_length(first: Ids, second: Ids) -> int:
    differences = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


def micro_batches(examples: Sequence[Example], budget: int, *, packed: bool) -> Iterator[list[int]]:
    """Row numbers, in batches of at most `budget` tokens (or one row), with equal prompts side by side."""
    batch: list[int] = []
    tokens = 0
    for row in sorted(range(len(examples)), key=lambda row: examples[row].prompt):
        inputs = examples[row].inputs
        if packed:
            tokens += len(inputs) - (shared_length(inputs, examples[batch[-1]].inputs) if batch else 0)
        else:
            tokens = max(tokens // max(len(batch), 1), len(inputs)) * (len(batch) + 1)
        if batch and tokens > budget:
            yield batch
            batch, tokens = [], len(inputs)
        batch.append(row)
    if batch:
        yield batch


@dataclass(frozen=True)
class Piece:
    """The last `queries` tokens of a path through the row; they attend to that path."""

    path: Indices
    queries: int


@dataclass
class Tile:
    """Pieces of about one shape, padded into one batched product."""

    pieces: list[Piece] = field(default_factory=list)
    queries: int = 0
    keys: int = 0

    def takes(self, piece: Piece, factor: int) -> bool:
        count, area = len(self.pieces), max(self.queries, piece.queries) * max(self.keys, len(piece.path))
        waste = (count + 1) * area - count * self.queries * self.keys - piece.queries * len(piece.path)
        return (count + 1) * area <= TILE_PAIRS * factor and waste <= TILE_WASTE * factor

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self.queries, self.keys = max(self.queries, piece.queries), max(self.keys, len(piece.path))

    def indices(self) -> tuple[Indices, Indices]:
        """Where each piece's queries and keys are in the row, padded with -1."""
        # oneDNN builds a kernel for each shape, so shapes are rounded
        queries = np.full((len(self.pieces), -(-self.queries // 8) * 8), PADDING)
        keys = np.full((len(self.pieces), -(-self.keys // 16) * 16), PADDING)
        for row, piece in enumerate(self.pieces):
            queries[row, : piece.queries] = piece.path[-piece.queries :]
            keys[row, : len(piece.path)] = piece.path
        return queries, keys


class Pack:
    """A row of tokens and the attention layout that keeps its sequences apart."""

    def __init__(self, examples: Sequence[Example], device: torch.device) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        pieces: list[Piece] = []
        self.paths: list[Indices] = []
        """For each example, where its inputs are in the row."""
        previous: Ids = ()
        path = np.zeros(0, np.int64)
        for example in examples:
            inputs = example.inputs
            shared = shared_length(inputs, previous)
            path = np.concatenate([path[:shared], len(tokens) + np.arange(len(inputs) - shared)])
            tokens += inputs[shared:]
            positions += range(shared, len(inputs))
            pieces += _pieces(path, shared, len(example.prompt))
            self.paths.append(path)
            previous = inputs
        self._real = len(tokens)
        self.tokens = torch.tensor([rounded_up(tokens)], device=device)
        self.positions = torch.tensor([rounded_up(positions)], device=device)
        tiles = _tiles(pieces, 1 if device.type == "cpu" else DEVICE_TILE_FACTOR)
        self._tiles = [tuple(torch.from_numpy(side).to(device) for side in tile.indices()) for tile in tiles]
        self._biases: dict[tuple[int | None, int], list[Tensor]] = {}
        self._gathers: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    def for_layer(self, index: int) -> "Pack":
        return self

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def attend(self, query: Tensor, key: Tensor, value: Tensor, rule: Rule) -> Tensor:
        _, heads, tokens, _ = query.shape
        key_heads = key.shape[1]
        group = heads // key_heads
        to_queries, to_keys, to_row = self._gather(key_heads)
        queries = self._tiled(query, key_heads, to_queries, side=0)
        keys, values = (self._tiled(tensor, key_heads, to_keys, side=1) for tensor in (key, value))
        mixed = [
            mix(q.reshape(*q.shape[:2], -1, key.shape[-1]), k, v, bias, rule).reshape(-1, group * v.shape[-1])
            for q, k, v, bias in zip(queries, keys, values, self._bias(rule.window, group, query.dtype), strict=True)
        ]
        return torch.cat(mixed).index_select(0, to_row).view(1, tokens, heads, -1)

    def _tiled(self, tensor: Tensor, key_heads: int, gather: Tensor, side: int) -> list[Tensor]:
        """[1, heads, tokens, width] as one [pieces, key heads, length, group * width] tensor a tile."""
        rows = tensor.transpose(1, 2).reshape(tensor.shape[2] * key_heads, -1).index_select(0, gather)
        shapes = [tile[side].shape for tile in self._tiles]
        parts = rows.split([shape.numel() * key_heads for shape in shapes])
        return [part.view(shape[0], key_heads, shape[1], -1) for part, shape in zip(parts, shapes, strict=True)]

    def _gather(self, key_heads: int) -> tuple[Tensor, Tensor, Tensor]:
        """Indices over (token, key head) pairs: row to tiled queries, row to tiled keys, and tiled queries to row."""
        if key_heads not in self._gathers:
            head = torch.arange(key_heads, device=self.tokens.device)[:, None]
            queries, keys = (
                torch.cat([(indices[:, None] * key_heads + head).flatten() for indices in side])
                for side in zip(*self._tiles, strict=True)
            )
            to_row = queries.argsort()[-self._real * key_heads :]  # padding is negative, and sorts first
            to_row = functional.pad(to_row, (0, (self.tokens.numel() - self._real) * key_heads))
            self._gathers[key_heads] = queries.clamp(min=0), keys.clamp(min=0), to_row
        return self._gathers[key_heads]

    def _bias(self, window: int | None, group: int, dtype: torch.dtype) -> list[Tensor]:
        if (window, group) not in self._biases:
            position = torch.cat([self.positions[0], self.positions.new_tensor([PADDING])])
            # A padding query stands at position 0: with no key to see, a fused kernel's gradient is not finite
            self._biases[window, group] = [
                visibility_bias(
                    position[queries].clamp(min=0).repeat_interleave(group, 1)[:, None, :, None],
                    position[keys][:, None, None],
                    window,
                    dtype,
                )
                for queries, keys in self._tiles
            ]
        return self._biases[window, group]


def _pieces(path: Indices, start: int, prompt_length: int) -> Iterator[Piece]:
    for first, last in ((start, min(prompt_length, len(path))), (max(start, prompt_length), len(path))):
        for begin in range(first, last, PIECE):
            end = min(begin + PIECE, last)
            yield Piece(path[:end], end - begin)


def _tiles(pieces: Sequence[Piece], factor: int) -> list[Tile]:
    tiles: list[Tile] = []
    for piece in sorted(pieces, key=lambda piece: (len(piece.path), piece.queries), reverse=True):
        if not tiles or not tiles[-1].takes(piece, factor):
            tiles.append(Tile())
        tiles[-1].add(piece)
    return tiles
