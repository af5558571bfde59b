"""fp32 master weights and their optimiser. The model computes on a working copy in the hardware's precision."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from ccrl_zoo.config import TrainConfig
from ccrl_zoo.engine.team import Team
from ccrl_zoo.errors import UserError


class Weights:
    def __init__(self, model: nn.Module, heads: nn.Module, dtype: torch.dtype, config: TrainConfig, team: Team) -> None:
        """Takes the model's trainable fp32 weights as masters, and leaves it a copy of them in `dtype`."""
        self._config, self._team = config, team
        self._copies: list[tuple[Tensor, Tensor]] = []
        policy = {
            name: self._master(weight, dtype) for name, weight in model.named_parameters() if weight.requires_grad
        }
        critics = {f"heads.{name}": weight for name, weight in heads.named_parameters()}
        self.masters: dict[str, Tensor] = policy | critics
        groups = [{"params": list(policy.values())}, {"params": list(critics.values())}]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=0.0, fused=True)

    def _master(self, weight: nn.Parameter, dtype: torch.dtype) -> Tensor:
        if dtype == torch.float32:
            return weight
        master = weight.detach()
        weight.data = master.to(dtype)
        weight.register_post_accumulate_grad_hook(partial(_move_gradient, master))
        self._copies.append((weight, master))
        return master

    def gradients(self) -> dict[str, Tensor]:
        """What the backward passes of all processes add up to. Call it once an update."""
        for master in self.masters.values():
            if master.grad is None:
                master.grad = torch.zeros_like(master)
        gradients = {name: master.grad for name, master in self.masters.items() if master.grad is not None}
        self._team.sum_in_place(gradients.values())
        return gradients

    def update(self, step: int) -> float:
        """One optimiser step during training step `step`. Returns the gradient's norm."""
        config = self._config
        norm = torch.nn.utils.get_total_norm(self.gradients().values())
        if not norm.isfinite():
            raise UserError(
                f"The gradient is not finite at step {step}, so no weight was changed.\n"
                "Check the algorithm's loss and the size of the rewards, or lower train.lr."
            )
        ramp = min(1.0, step / (config.warmup + 1))
        for group, rate in zip(self._optimizer.param_groups, (config.lr * ramp, config.head_lr), strict=True):
            group["lr"] = rate
        if norm > config.max_grad_norm:
            torch._foreach_mul_([master.grad for master in self.masters.values()], config.max_grad_norm / float(norm))
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._refresh()
        return float(norm)

    def state_dict(self) -> dict[str, Tensor]:
        state = {f"weight/{name}": master.detach() for name, master in self.masters.items()}
        for name, master in self.masters.items():
            state |= {f"{key}/{name}": value for key, value in self._optimizer.state.get(master, {}).items()}
        return state

    @torch.no_grad()
    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        for key in state:
            kind, name = key.split("/", 1)
            master = self.masters[name]
            if kind == "weight":
                master.copy_(state[key])
            else:
                self._optimizer.state[master][kind] = state[key].to(master.device, copy=True)
        self._refresh()

    @contextmanager
    def masters_in_model(self) -> Iterator[None]:
        """Lends the model its fp32 weights, for saving."""
        working = [weight.data for weight, _ in self._copies]
        for weight, master in self._copies:
            weight.data = master
        try:
            yield
        finally:
            for (weight, _), data in zip(self._copies, working, strict=True):
                weight.data = data

    @torch.no_grad()
    def _refresh(self) -> None:
        for weight, master in self._copies:
            weight.copy_(master)


def _move_gradient(master: Tensor, weight: Tensor) -> None:
    """Micro-batches add up in fp32, and no low-precision gradient outlives its layer's backward pass."""
    assert weight.grad is not None
    master.grad = weight.grad.float() if master.grad is None else master.grad.add_(weight.grad)
    weight.grad = None
