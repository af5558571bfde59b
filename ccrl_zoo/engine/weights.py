"""fp32 master weights and their Adam state. The model computes on a working copy in the hardware's precision."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributed.tensor import DTensor, distribute_tensor
from torch.optim.adam import adam

from ccrl_zoo.config import TrainConfig
from ccrl_zoo.engine.team import Team
from ccrl_zoo.errors import UserError

LOW_PRECISION_SUMS = 8
"""Micro-batches that add up in bf16 before their sum moves to fp32, which keeps the sum's rounding under 1%."""
CPU_CHUNK, DEVICE_CHUNK = 2**20, 2**26
"""Elements updated at a time, so that a step of few micro-batches never holds a whole fp32 gradient."""
ADAM: dict[str, Any] = {
    "beta1": 0.5,  # with the usual 0.9, a run of 50 steps overshoots and barely uses its last ten rollouts
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}


class Trained:
    """One trained tensor. What lasts is allocated here, once, so that it does not fragment the activations' memory."""

    def __init__(self, weight: nn.Parameter, dtype: torch.dtype) -> None:
        self.weight, self.master = weight, weight.detach()
        if dtype != weight.dtype:
            weight.data = self.master.to(dtype)
        weight.grad = self._gradient = torch.zeros_like(weight)
        self._sum: Tensor | None = None
        self.state = {"weight": self.master} | {key: torch.zeros_like(self.master) for key in ("exp_avg", "exp_avg_sq")}

    @property
    def gradient(self) -> Tensor:
        return self._gradient if self._sum is None else self._sum

    def widen(self) -> None:
        """Moves the gradient so far into an fp32 sum."""
        if self._gradient.dtype != torch.float32:
            self._sum = self._gradient.float() if self._sum is None else self._sum.add_(self._gradient)
            self._gradient.zero_()

    def clear_gradient(self) -> None:
        self._gradient.zero_()
        self._sum = None


class Weights:
    def __init__(self, model: nn.Module, heads: nn.Module, dtype: torch.dtype, config: TrainConfig, team: Team) -> None:
        """Takes the model's trainable fp32 weights as masters, and leaves it a copy of them in `dtype`."""
        self._config, self._team = config, team
        self._policy = {name: Trained(each, dtype) for name, each in model.named_parameters() if each.requires_grad}
        self._critics = {f"heads.{name}": Trained(each, torch.float32) for name, each in heads.named_parameters()}
        self._trained = self._policy | self._critics
        self._passes = self._updates = 0
        for module in model.modules():
            if isinstance(module, nn.Embedding) and module.weight.is_cpu and not config.fsdp:
                module.sparse = True  # a pass touches few rows, and only those are added to the dense gradient

    def backward(self, loss: Tensor) -> None:
        if self._passes and self._passes % LOW_PRECISION_SUMS == 0:
            self._widen()
        loss.backward()
        self._passes += 1

    def gradients(self) -> dict[str, Tensor]:
        """What the backward passes of all processes add up to. Call it once an update."""
        if self._passes > LOW_PRECISION_SUMS or self._team.size > 1:
            self._widen()
        self._passes = 0
        gradients = {name: each.gradient for name, each in self._trained.items()}
        self._team.sum_in_place(each for each in gradients.values() if not isinstance(each, DTensor))
        return gradients

    def update(self, step: int) -> float:
        """One optimiser step during training step `step`. Returns the gradient's norm."""
        config = self._config
        self.gradients()
        norm = self._norm()
        if not math.isfinite(norm):
            raise UserError(
                f"The gradient is not finite at step {step}, so no weight was changed.\n"
                "Check the algorithm's loss and the size of the rewards, or lower train.lr."
            )
        rate = config.lr * min(1.0, step / (config.warmup + 1)) * config.decay.share(step)
        scale = config.max_grad_norm / max(norm, config.max_grad_norm)
        _adam(self._policy.values(), rate, scale, self._updates)
        _adam(self._critics.values(), config.head_lr, scale, self._updates)
        for each in self._trained.values():
            each.clear_gradient()
        self._updates += 1
        return norm

    def policy_masters(self) -> dict[str, Tensor]:
        """Like `state_dict`, a call for every process, whose result only the main one may use."""
        return {name: self._whole(each.master) for name, each in self._policy.items()}

    def state_dict(self) -> dict[str, Tensor]:
        state = {f"{key}/{name}": value for name, each in self._trained.items() for key, value in each.state.items()}
        return {key: self._whole(value) for key, value in state.items()} | {"updates": torch.tensor(self._updates)}

    @torch.no_grad()
    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        self._updates = int(state["updates"])
        for name, each in self._trained.items():
            for key, value in each.state.items():
                stored = state[f"{key}/{name}"]
                if isinstance(value, DTensor):
                    stored = distribute_tensor(stored, value.device_mesh, value.placements, src_data_rank=None)
                value.copy_(stored)
            each.weight.copy_(each.master)

    def _norm(self) -> float:
        # A whole gradient is the same in every process, so the main one alone counts it
        counted = [each for each in self._trained.values() if self._team.is_main or isinstance(each.master, DTensor)]
        square = torch.zeros(1, device=self._team.device)
        for (parts,) in _chunks((each.gradient,) for each in counted):
            square += torch.stack(torch._foreach_norm(parts, dtype=torch.float32)).square().sum()
        self._team.sum_in_place([square])
        return math.sqrt(square)

    def _whole(self, tensor: Tensor) -> Tensor:
        if not isinstance(tensor, DTensor):
            return tensor
        whole = tensor.full_tensor()
        return whole.cpu() if self._team.is_main else torch.empty(0)

    def _widen(self) -> None:
        for each in self._policy.values():
            each.widen()


def _adam(trained: Iterable[Trained], rate: float, scale: float, earlier_updates: int) -> None:
    for working, gradients, masters, averages, squares in _chunks(
        (each.weight, each.gradient, *each.state.values()) for each in trained
    ):
        wide = [gradient.float() for gradient in gradients]
        torch._foreach_mul_(wide, scale)
        counts = list(masters[0].new_full((len(masters),), earlier_updates))
        adam(masters, wide, averages, squares, [], counts, fused=True, lr=rate, **ADAM)
        torch._foreach_copy_(working, masters)


def _chunks(rows: Iterable[tuple[Tensor, ...]]) -> Iterator[list[list[Tensor]]]:
    """Each row's tensors of one size, cut or gathered into chunks: a list of flat parts for each place in a row."""
    chunk: list[tuple[Tensor, ...]] = []
    held = 0
    for row in rows:
        size = CPU_CHUNK if row[0].is_cpu else DEVICE_CHUNK
        for parts in zip(*(_local(tensor.detach()).view(-1).split(size) for tensor in row), strict=True):
            chunk.append(parts)
            held += len(parts[0])
            if held >= size:
                yield list(map(list, zip(*chunk, strict=True)))
                chunk, held = [], 0
    if chunk:
        yield list(map(list, zip(*chunk, strict=True)))


def _local(tensor: Tensor) -> Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor
