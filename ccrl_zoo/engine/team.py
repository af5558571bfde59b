"""The processes of one run. A single process is a team of one."""

import atexit
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from torch import Tensor, distributed

from ccrl_zoo.errors import UserError

T = TypeVar("T")


class Team:
    def __init__(self) -> None:
        # accelerate joins CPU processes only when told that they are on CPUs
        state = PartialState(cpu=True) if not torch.accelerator.is_available() else PartialState()
        self.rank: int = state.process_index
        self.size: int = state.num_processes
        self.neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        """Processes of this run on this machine."""
        self.device = torch.device("cpu") if state.device.type == "cpu" else state.device
        if self.size > 1:
            atexit.unregister(_leave)  # once, however many runs a process makes
            atexit.register(_leave)

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    @property
    def description(self) -> dict[str, Any]:
        """What, besides the settings, decides a run's rounding."""
        return {"device": self.device.type, "processes": self.size, "threads": torch.get_num_threads()}

    def share(self, items: Sequence[T], group: int = 1) -> Sequence[T]:
        """This process's run of `items`, in whole groups. Shares may be uneven or empty."""
        start, end = (len(items) // group * rank // self.size * group for rank in (self.rank, self.rank + 1))
        return items[start:end]

    def each(self, work: Callable[[], T]) -> list[T]:
        """Every process's result of `work`. A UserError in one is raised in all, so that none waits for ever."""
        if self.size == 1:
            return [work()]
        result: T | UserError
        try:
            result = work()
        except UserError as error:
            result = error
        results = gather_object([result])
        for item in results:
            if isinstance(item, UserError):
                raise item
        return list(results)

    def joined(self, work: Callable[[], Sequence[T]]) -> list[T]:
        return [item for part in self.each(work) for item in part]

    def from_main(self, work: Callable[[], T]) -> T:
        """Runs `work` on the main process alone, and gives its result to all."""
        return self.joined(lambda: [work()] if self.is_main else [])[0]

    def sum_in_place(self, tensors: Iterable[Tensor]) -> None:
        if self.size > 1:
            for pending in [distributed.all_reduce(tensor, async_op=True) for tensor in tensors]:
                pending.wait()


def _leave() -> None:
    # gloo's threads need the GIL to let go of the last tensors, and abort the process if Python is already closing
    time.sleep(0.5)
    if distributed.is_initialized():
        distributed.destroy_process_group()
