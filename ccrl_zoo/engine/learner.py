"""Puts together what training needs: the policy, its frozen reference and its master weights."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from transformers import PreTrainedModel

from ccrl_zoo import pretrained
from ccrl_zoo.batches import Needs
from ccrl_zoo.config import Config
from ccrl_zoo.engine import paths
from ccrl_zoo.engine.checkpoints import checksum, write_errors
from ccrl_zoo.engine.drawing import Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.layers import frozen_copy
from ccrl_zoo.engine.plan import Plan
from ccrl_zoo.engine.policy import Policy, load_model, path_maker
from ccrl_zoo.engine.team import Team
from ccrl_zoo.engine.weights import Weights
from ccrl_zoo.files import written_whole

if TYPE_CHECKING:
    from ccrl_zoo.engine.lora import Adapter

log = logging.getLogger(__name__)


class Learner:
    def __init__(self, config: Config, needs: Needs, plan: Plan, team: Team, compiled: bool) -> None:
        self._config, self._plan, self._team = config, plan, team
        self._adapter: Adapter | None = None
        frozen_base = config.model.lora.rank > 0 and not config.train.fsdp
        device = torch.device("cpu") if config.train.fsdp else team.device
        self._model = model = load_model(config.model.name, plan.dtype if frozen_base else torch.float32, device)
        # In bf16, so that a resumed run gets the same sum on any hardware
        self.start_checksum = checksum(weight.bfloat16() for weight in model.parameters())
        vocabulary, width = model.get_output_embeddings().weight.shape
        heads = Heads(width, vocabulary, value=needs.value_head, q=needs.q_head).to(team.device)
        policy, reference = self._sharded(heads) if config.train.fsdp else self._replicated(heads, compiled)
        stop_ids = plan.codec.stop_ids(model.generation_config)
        sampling = Sampling(config.rollout.max_new_tokens, config.rollout.temperature, stop_ids)
        self.policy = Policy(policy, heads, sampling, plan.budget)
        self.reference = Policy(reference, Heads(), sampling, plan.budget)

    def export(self, run_dir: Path, masters: Mapping[str, Tensor]) -> None:
        """Writes the fp32 weights to model/, for plain `from_pretrained`, and a LoRA run's adapter to adapter/."""
        with write_errors():
            if self._adapter:
                with written_whole(run_dir / "adapter") as folder:
                    model, state = self._adapter.merged(masters, folder), None
            else:
                model, kept = self._model, self._model.state_dict()
                state = {name: buffer for name, buffer in model.named_buffers() if name in kept} | dict(masters)
            with written_whole(run_dir / "model") as folder:
                pretrained.save(model, self._plan.codec.tokenizer, folder, state)

    def _replicated(self, heads: Heads, compiled: bool) -> tuple[paths.Path, paths.Path]:
        model, train = self._model, self._config.train
        make_path = path_maker(model, compile_layers=compiled, checkpointing=train.activation_checkpointing)
        self._add_adapter()
        self.weights = Weights(model, heads, self._plan.dtype, train, self._team)
        start = self._adapter.switched_off() if self._adapter else frozen_copy(model, self._plan.dtype)
        return make_path(model), make_path(start)

    def _sharded(self, heads: Heads) -> tuple[paths.Path, paths.Path]:
        from ccrl_zoo.engine.sharding import ShardedPath, shard

        log.info("Using the plain path, with weights sharded over %d processes.", self._team.size)
        model, train, team = self._model, self._config.train, self._team
        start: PreTrainedModel = frozen_copy(model, self._plan.dtype)
        self._add_adapter()
        for each in (model, start):
            shard(each, self._plan.dtype, team)
        self.weights = Weights(model, heads, torch.float32, train, team)  # FSDP makes the working copies
        return ShardedPath(model, team, checkpointing=train.activation_checkpointing), ShardedPath(start, team)

    def _add_adapter(self) -> None:
        if self._config.model.lora.rank:
            from ccrl_zoo.engine.lora import Adapter

            torch.manual_seed(self._config.seed)
            self._adapter = Adapter(self._model, self._config.model)
            self._model.eval()
