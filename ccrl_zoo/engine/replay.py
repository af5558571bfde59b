"""CUDA graph replay, which launches a whole decoding step at once."""

import warnings
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

Step = Callable[[], tuple[Tensor, Tensor]]


class Replayer:
    """Records one model's decoding step anew for each leg. A graph takes over the memory of the one before."""

    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._graph: torch.cuda.CUDAGraph | None = None

    def repeated(self, step: Step) -> Iterator[tuple[Tensor, Tensor]]:
        """Endless results of `step`, which must read its inputs from tensors that are only ever changed in place."""
        yield step()  # kernels and workspaces are set up on first use, which a graph cannot record
        if self._stream and not self._graph and _waits_for_host(step):
            self._stream = None
        while not self._stream:
            yield step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):  # torch.cuda.graph would empty the allocator's cache each time
            graph.capture_begin(self._graph.pool() if self._graph else None, capture_error_mode="thread_local")
            try:
                outputs = step()
            finally:
                graph.capture_end()
        self._graph = graph
        while True:
            graph.replay()
            yield outputs


def _waits_for_host(step: Step) -> bool:
    """A step that reads a value back, as a mixture of experts may, cannot be recorded."""
    previous = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        step()
    except RuntimeError:
        return True
    finally:
        torch.cuda.set_sync_debug_mode(previous)
    return False
