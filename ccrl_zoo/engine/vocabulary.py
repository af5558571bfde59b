"""From hidden states to the log-probabilities of given tokens, without ever holding fp32 logits for all of them."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

CPU_BLOCK = 2**19
"""Logits normalised at a time on a CPU: few enough to stay in its cache."""
DEVICE_BLOCK = 2**26


def softcapped(logits: Tensor, cap: float | None) -> Tensor:
    return logits if cap is None else (logits.float() / cap).tanh() * cap


def token_statistics(
    logits: Tensor, tokens: Tensor, temperature: float, cap: float | None, entropy: bool
) -> tuple[Tensor, Tensor]:
    """Each token's log-probability, and each row's entropy (zeros unless asked for). Overwrites [rows, V] `logits`."""
    return _Statistics.apply(logits, tokens, temperature, cap, entropy)  # type: ignore[no-any-return, no-untyped-call]


def _blocks(logits: Tensor) -> list[slice]:
    rows = max(1, (CPU_BLOCK if logits.is_cpu else DEVICE_BLOCK) // logits.shape[1])
    return [slice(start, start + rows) for start in range(0, len(logits), rows)]


def _scaled(logits: Tensor, temperature: float, cap: float | None) -> Tensor:
    scaled = softcapped(logits, cap).float()
    return scaled if temperature == 1 else scaled / temperature


class _Statistics(torch.autograd.Function):
    """Keeps only the logits, and turns them into their own gradient in place."""

    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, tokens: Tensor, temperature: float, cap: float | None, entropy: bool
    ) -> tuple[Tensor, Tensor]:
        logp, entropies = (torch.zeros(len(tokens), device=tokens.device) for _ in range(2))
        for block in _blocks(logits):
            log_all = _scaled(logits[block], temperature, cap).log_softmax(-1)
            logp[block] = log_all.gather(1, tokens[block, None])[:, 0]
            if entropy:
                entropies[block] = -torch.linalg.vecdot(log_all.exp(), log_all)
        ctx.save_for_backward(logits, tokens, entropies)
        ctx.options = temperature, cap, entropy
        return logp, entropies

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_logp: Tensor, d_entropy: Tensor) -> tuple[Tensor | None, ...]:
        logits, tokens, entropies = ctx.saved_tensors
        temperature, cap, entropy = ctx.options
        d_logp, d_entropy = d_logp[:, None] / temperature, d_entropy[:, None] / temperature
        for block in _blocks(logits):
            scaled = _scaled(logits[block], temperature, cap)
            weights = -d_logp[block]
            if entropy:
                weights = weights - d_entropy[block] * (scaled.log_softmax(-1) + entropies[block, None])
            gradient = scaled.softmax(-1).mul_(weights).scatter_add_(1, tokens[block, None], d_logp[block])
            if cap is not None:
                gradient *= 1 - (scaled * (temperature / cap)).square()
            logits[block] = gradient
        return logits, None, None, None, None
