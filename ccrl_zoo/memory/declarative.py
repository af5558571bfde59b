"""A small ACT-R declarative memory: chunks of slots, exact cues and noisy retrieval."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np

from ccrl_zoo.config import require_between
from ccrl_zoo.errors import UserError
from ccrl_zoo.memory.activation import BaseLevel, Floats, Integers

Slots = Mapping[str, Hashable]
_PAPER = BaseLevel()


class DeclarativeMemory:
    """A cue matches the chunks that have all of its slots and values. No cue matches every chunk.

    `noise` is the scale s of the logistic noise on each activation. Below `threshold`, retrieval fails.
    """

    def __init__(
        self,
        base_level: BaseLevel = _PAPER,
        *,
        noise: float = 0.25,
        threshold: float = -math.inf,
        seed: int | None = None,
    ) -> None:
        require_between("noise", noise, 0)
        if math.isnan(threshold):
            raise UserError("threshold must be a number, not nan.")
        self.base_level, self.noise, self.threshold = base_level, noise, threshold
        self._time = 0.0
        self._random = np.random.default_rng(seed)
        self._chunks: list[Slots] = []
        self._numbers: dict[frozenset[tuple[str, Hashable]], int] = {}
        self._having: defaultdict[tuple[str, Hashable], set[int]] = defaultdict(set)
        self._latest = array("d")
        # All chunks' references in two flat arrays, so that one pass of numpy serves histories of any lengths
        self._owners, self._times = array("q"), array("d")

    def __len__(self) -> int:
        return len(self._chunks)

    @property
    def time(self) -> float:
        return self._time

    def advance(self, duration: float = 1.0) -> None:
        require_between("The time to advance by", duration, 0)
        self._time += duration

    def learn(self, slots: Slots) -> None:
        """Gives the chunk with exactly these slots a reference, now. A new chunk is made if there is none."""
        content = _content(slots)
        number = self._numbers.setdefault(content, len(self._chunks))
        if number == len(self._chunks):
            self._chunks.append(dict(slots))
            self._latest.append(self._time)
            for slot in content:
                self._having[slot].add(number)
        self._latest[number] = self._time
        self._owners.append(number)
        self._times.append(self._time)

    def chunks(self, cue: Slots | None = None) -> list[dict[str, Hashable]]:
        """The matching chunks, in the order in which they were first learnt."""
        return [dict(self._chunks[number]) for number in self._matching(cue)]

    def activations(self, cue: Slots | None = None) -> Floats:
        """B of each of `chunks(cue)`, without noise."""
        return self._activations(self._matching(cue))

    def retrieve(self, cue: Slots | None = None, *, rehearse: bool = True) -> dict[str, Hashable] | None:
        """The matching chunk that is most active with noise, or None. With `rehearse`, it gains a reference."""
        numbers = self._matching(cue)
        noisy = self._activations(numbers) + self._random.logistic(scale=self.noise, size=len(numbers))
        if not len(numbers) or noisy.max() < self.threshold:
            return None
        winner = self._chunks[numbers[noisy.argmax()]]
        if rehearse:
            self.learn(winner)
        return dict(winner)

    def _matching(self, cue: Slots | None) -> Integers:
        if not cue:
            return np.arange(len(self))
        holders = sorted((self._having.get(slot, set()) for slot in _content(cue)), key=len)
        return np.array(sorted(set.intersection(*holders)), dtype=np.int64)

    def _activations(self, numbers: Integers) -> Floats:
        traces = self.base_level.trace(self._time - np.asarray(self._times))
        strengths = np.bincount(self._owners, traces, len(self)).astype(np.float64)
        return self.base_level.combined(strengths[numbers], self._time - np.asarray(self._latest)[numbers])


def _content(slots: Slots) -> frozenset[tuple[str, Hashable]]:
    try:
        return frozenset(slots.items())
    except (AttributeError, TypeError) as error:
        raise UserError(
            f"A chunk or cue is a dict with hashable values, such as {{'name': 'Ohio'}}, not {str(slots)[:80]}."
        ) from error
