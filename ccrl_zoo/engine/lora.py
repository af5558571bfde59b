"""LoRA through peft. Imported only when a run asks for it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import peft
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.pytorch_utils import Conv1D

from ccrl_zoo import pretrained
from ccrl_zoo.config import LoraConfig, ModelConfig
from ccrl_zoo.engine.layers import twin
from ccrl_zoo.errors import unknown


def adapted(model: PreTrainedModel, lora: LoraConfig, task: str) -> Any:
    """peft's wrapper around `model`, which gets the adapters in place."""
    linears = {name: module for name, module in model.named_modules() if type(module) in (torch.nn.Linear, Conv1D)}
    for target in lora.targets:
        if not any(f".{name}".endswith(f".{target}") for name in linears):
            raise unknown("module in model.lora.targets", target, {name.rpartition(".")[2] for name in linears})
    settings = peft.LoraConfig(
        task_type=task,
        r=lora.rank,
        lora_alpha=lora.alpha,
        target_modules=list(lora.targets) or "all-linear",
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in linears.values()),
    )
    return peft.get_peft_model(model, settings)


class Adapter:
    """Adds fp32 adapters to `model`, in place, and freezes the rest of it."""

    def __init__(self, model: PreTrainedModel, config: ModelConfig) -> None:
        self._base_name = config.name
        self._wrapper: Any = adapted(model, config.lora, "CAUSAL_LM")

    def switched_off(self) -> PreTrainedModel:
        """The model without its adapters, on the same frozen weights: the reference, at no cost in memory."""
        base: PreTrainedModel = twin(self._wrapper).unload()
        return base

    def merged(self, masters: Mapping[str, Tensor], folder: Path) -> PreTrainedModel:
        """Saves the adapter in `folder`, and returns the fp32 base model with the adapter added into its weights."""
        state = {f"base_model.model.{name}": master for name, master in masters.items()}
        self._wrapper.save_pretrained(folder, state_dict=state, save_embedding_layers=False)
        base = pretrained.load_weights(AutoModelForCausalLM, self._base_name, "model.name", dtype=torch.float32)
        model: PreTrainedModel = peft.PeftModel.from_pretrained(base, folder, torch_device="cpu").merge_and_unload()
        return model
