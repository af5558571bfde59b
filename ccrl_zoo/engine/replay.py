"""CUDA graph replay, which launches a whole decoding step at once."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

Step = Callable[[], tuple[Tensor, Tensor]]


def repeated(step: Step, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Endless results of `step`, which must read its inputs from tensors that are only ever changed in place."""
    yield step()  # kernels and workspaces are set up on first use, which a graph cannot record
    if device.type == "cuda" and not _waits_for_host(step):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            outputs = step()
        while True:
            graph.replay()
            yield outputs
    while True:
        yield step()


def _waits_for_host(step: Step) -> bool:
    """A step that reads a value back, as a mixture of experts may, cannot be recorded."""
    previous = torch.cuda.get_sync_debug_mode()
    torch.cuda.set_sync_debug_mode("error")
    try:
        step()
    except RuntimeError:
        return True
    finally:
        torch.cuda.set_sync_debug_mode(previous)
    return False
