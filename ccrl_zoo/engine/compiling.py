"""Compiles one decoder layer for all of them, where a compiler is at hand and the run is long enough to repay it."""

import logging

import torch

from ccrl_zoo.config import Switch
from ccrl_zoo.engine.layers import Forward

log = logging.getLogger(__name__)

BREAK_EVEN_WORK = 1.8e13
"""Parameters times tokens from which compiling with an empty cache pays on a CPU. See docs/performance.md."""


def decide(choice: Switch, device: torch.device, parameters: int, tokens: int) -> bool:
    """Whether to compile a run that may sample `tokens` tokens. `auto` compiles only on a CPU, where it soon pays."""
    if choice is Switch.never or (
        choice is Switch.auto and (device.type != "cpu" or parameters * tokens < BREAK_EVEN_WORK)
    ):
        return False
    try:
        torch.compile(_double)(torch.ones(2, device=device))
    except RuntimeError as error:
        log.warning("Layers run uncompiled, as torch.compile does not work here: %s", str(error).splitlines()[0])
        return False
    return True


def compiled(forward: Forward, *, eager_rounding: bool = True) -> Forward:
    """With `eager_rounding`, passes with and without gradients round alike, so equal weights give a KL of 0."""
    # The size checks cannot read oneDNN's packed weights
    fast = torch.compile(
        forward, dynamic=True, options={"size_asserts": False, "emulate_precision_casts": eager_rounding}
    )
    # transformers' decorators are one code object to the compiler, whichever layer and mode they wrap
    wrapped: Forward = torch._dynamo.config.patch(recompile_limit=64)(fast)
    return wrapped


def _double(tensor: torch.Tensor) -> torch.Tensor:
    return tensor * 2
