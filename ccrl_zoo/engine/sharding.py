"""FSDP: each process holds a slice of every weight, and a layer is gathered only while it runs."""

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from transformers import PreTrainedModel

from ccrl_zoo.engine.layers import decoder_layers
from ccrl_zoo.engine.packing import Example
from ccrl_zoo.engine.plain import PlainPath
from ccrl_zoo.engine.team import Team

IDLE = [Example((0,), (0,))]


def shard(model: PreTrainedModel, dtype: torch.dtype, team: Team) -> None:
    """Moves this process's slice of a model from the CPU to its device. Gradients are summed in fp32."""
    mesh = init_device_mesh(team.device.type, (team.size,))
    precision = MixedPrecisionPolicy(param_dtype=dtype, reduce_dtype=torch.float32, cast_forward_inputs=False)
    for module in (*decoder_layers(model), model):
        sharded = fully_shard(module, mesh=mesh, mp_policy=precision, reshard_after_forward=True)
        sharded.set_gradient_divide_factor(1.0)
        sharded.set_force_sum_reduction_for_comms(True)


class ShardedPath(PlainPath):
    """Every pass needs every process, so one that runs out of work makes idle passes until all have."""

    def __init__(self, model: PreTrainedModel, team: Team, *, checkpointing: bool = False) -> None:
        super().__init__(model, checkpointing=checkpointing)
        self._team, self._idling = team, False
        model.register_forward_pre_hook(self._announce, prepend=True)

    def finish(self) -> None:
        self._idling = True
        while self._anyone(working=False):
            logp = self.read(IDLE, 1.0, entropy=False).logp
            if torch.is_grad_enabled():
                (0 * logp.sum()).backward()
        self._idling = False

    def _announce(self, *_: object) -> None:
        if not self._idling:
            self._anyone(working=True)

    def _anyone(self, *, working: bool) -> bool:
        count = torch.tensor([int(working)], device=self._team.device)
        self._team.sum_in_place([count])
        return bool(count)
