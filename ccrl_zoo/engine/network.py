"""A transformers model, taken apart into its body and its output layer so that each runs only where it is needed."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ccrl_zoo.engine.attention import IMPLEMENTATION, Layout
from ccrl_zoo.engine.layers import twin
from ccrl_zoo.engine.vocabulary import softcapped


class Network(nn.Module):
    """Shares the model's weights, and leaves the model itself as it was."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        copy = twin(model)
        copy.set_attn_implementation(IMPLEMENTATION)
        if copy.config._attn_implementation != IMPLEMENTATION:
            raise NotImplementedError("it does not use transformers' attention interface")
        self.body, self.output = copy.base_model, copy.get_output_embeddings()
        self.cap: float | None = getattr(model.config.get_text_config(), "final_logit_softcapping", None)
        self.device: torch.device = model.device

    def hidden(self, tokens: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        hidden: Tensor = self.body(input_ids=tokens, position_ids=positions, use_cache=False, layout=layout)[0]
        return hidden

    def logits(self, hidden: Tensor) -> Tensor:
        return softcapped(self.output(hidden), self.cap)
