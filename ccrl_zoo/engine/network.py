"""A transformers model, taken apart into its body and its output layer so that each runs only where it is needed."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ccrl_zoo.engine.attention import IMPLEMENTATION, Layout
from ccrl_zoo.engine.layers import twin
from ccrl_zoo.engine.vocabulary import softcapped


class CentredOutput(nn.Module):
    """Takes each row's offset off its logits before they are rounded, which changes no probability.

    GPT-2's lie near -100, where bf16 moves in steps of half a nat.
    """

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu:  # cuBLAS may round the product before it adds the offset
            return hidden.float() @ self.weight.float().T
        offsets = hidden.detach() @ self.weight.detach()[::64].mean(0)  # any figure near the mean will do
        return torch.addmm(-offsets[:, None], hidden, self.weight.T)


class Network(nn.Module):
    """Shares the model's weights, and leaves the model itself as it was."""

    def __init__(self, model: PreTrainedModel, *, centre_logits: bool = False) -> None:
        super().__init__()
        copy = twin(model)
        copy.set_attn_implementation(IMPLEMENTATION)
        if copy.config._attn_implementation != IMPLEMENTATION:
            raise NotImplementedError("it does not use transformers' attention interface")
        self.body, self.output = copy.base_model, copy.get_output_embeddings()
        self.cap: float | None = getattr(model.config.get_text_config(), "final_logit_softcapping", None)
        if centre_logits and self.cap is None and type(self.output) is nn.Linear and self.output.bias is None:
            self.output = CentredOutput(self.output.weight)
        self.device: torch.device = model.device

    def hidden(self, tokens: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        hidden: Tensor = self.body(input_ids=tokens, position_ids=positions, use_cache=False, layout=layout)[0]
        return hidden

    def logits(self, hidden: Tensor) -> Tensor:
        return softcapped(self.output(hidden), self.cap)
