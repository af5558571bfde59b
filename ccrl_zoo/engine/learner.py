"""Puts together what training needs: the policy, its frozen reference and its master weights."""

from pathlib import Path

import torch
from transformers import PreTrainedModel

from ccrl_zoo import pretrained
from ccrl_zoo.batches import Needs
from ccrl_zoo.config import Config
from ccrl_zoo.engine.checkpoints import checksum, write_errors
from ccrl_zoo.engine.drawing import Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.layers import frozen_copy
from ccrl_zoo.engine.plan import Plan
from ccrl_zoo.engine.policy import Policy, load_model, path_maker
from ccrl_zoo.engine.team import Team
from ccrl_zoo.engine.weights import Weights
from ccrl_zoo.run_folder import written_whole


class Learner:
    def __init__(self, config: Config, needs: Needs, plan: Plan, team: Team, compiled: bool) -> None:
        codec, dtype, budget = plan.codec, plan.dtype, plan.budget
        self._codec = codec
        uses_lora = config.model.lora.rank > 0
        self._model = model = load_model(config.model.name, dtype if uses_lora else torch.float32, team.device)
        # In bf16, so that a resumed run gets the same sum on any hardware
        self.start_checksum = checksum(weight.bfloat16() for weight in model.parameters())
        make_path = path_maker(model, compile_layers=compiled, checkpointing=config.train.activation_checkpointing)
        self._adapter = None
        if uses_lora:
            from ccrl_zoo.engine.lora import Adapter

            torch.manual_seed(config.seed)
            self._adapter = Adapter(model, config.model)
            model.eval()
        vocabulary, width = model.get_output_embeddings().weight.shape
        heads = Heads(width, vocabulary, value=needs.value_head, q=needs.q_head).to(team.device)
        self.weights = Weights(model, heads, dtype, config.train, team)
        rollout = config.rollout
        sampling = Sampling(rollout.max_new_tokens, rollout.temperature, codec.stop_ids(model.generation_config))
        self.policy = Policy(make_path(model), heads, sampling, budget)
        self.reference = Policy(make_path(self._frozen_start()), Heads(), sampling, budget)

    def export(self, run_dir: Path) -> None:
        """Writes the fp32 weights to model/, for plain `from_pretrained`, and a LoRA run's adapter to adapter/."""
        with self.weights.masters_in_model(), write_errors():
            model = self._model
            if self._adapter:
                with written_whole(run_dir / "adapter") as folder:
                    model = self._adapter.merged(folder)
            with written_whole(run_dir / "model") as folder:
                pretrained.save(model, self._codec.tokenizer, folder)

    def _frozen_start(self) -> PreTrainedModel:
        return self._adapter.switched_off() if self._adapter else frozen_copy(self._model)
