"""The output layer without fresh memory: on a CPU, faulting in new logits costs as much as computing them."""

from typing import Any, cast

import torch
from torch import Tensor, nn


class Projection:
    """Each call's logits take the place of the last call's; autograd refuses a backward pass that comes too late."""

    def __init__(self) -> None:
        self._room = torch.empty(0)

    def __call__(self, output: nn.Module, hidden: Tensor) -> Tensor:
        if type(output) is not nn.Linear or output.bias is not None or not hidden.is_cpu:
            return cast(Tensor, output(hidden))
        if len(self._room) < len(hidden):
            self._room = hidden.new_empty(len(hidden), output.out_features)
        return cast(Tensor, _InPlace.apply(hidden, output.weight, self._room.detach()[: len(hidden)]))


class _InPlace(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, room: Tensor) -> Tensor:
        ctx.save_for_backward(hidden, weight)
        return torch.mm(hidden, weight.T, out=room).detach()

    @staticmethod
    def backward(ctx: Any, d_logits: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight = ctx.saved_tensors
        if weight.grad is not None:
            weight.grad.addmm_(d_logits.T, hidden)
        elif weight.requires_grad:
            weight.grad = d_logits.T @ hidden
        return d_logits @ weight, None, None
