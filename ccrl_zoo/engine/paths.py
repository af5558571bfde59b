"""What the engine asks of a way to run a model. `tuned` and `plain` are the two ways."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from ccrl_zoo.engine.drawing import Completion, Request, Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.packing import Example


@dataclass(frozen=True)
class Reading:
    """A forward pass over the answer tokens of some examples, end to end."""

    tokens: Tensor
    hidden: Tensor
    logp: Tensor
    entropy: Tensor


class Path(Protocol):
    packed: bool
    """Whether shared prefixes are computed once and padding not at all."""

    def read(self, examples: Sequence[Example], temperature: float, entropy: bool) -> Reading: ...

    def sample(
        self, requests: Sequence[Request], sampling: Sampling, heads: Heads, most_rows: int
    ) -> Iterator[tuple[int, Completion]]:
        """Each request's number and completion, in any order."""

    def finish(self) -> None:
        """Called by every process when it has no more to read or sample, even if it had nothing.

        The weights may change only after this call.
        """
