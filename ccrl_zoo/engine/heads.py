"""Value and Q heads on the policy's last hidden state."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Heads(nn.Module):
    """The critics that an algorithm asked for. They start at zero and stay in fp32."""

    def __init__(self, width: int = 0, vocabulary: int = 0, *, value: bool = False, q: bool = False) -> None:
        super().__init__()
        self.value = nn.Parameter(torch.zeros(width + 1)) if value else None
        self.q = nn.Parameter(torch.zeros(vocabulary, width + 1)) if q else None

    def forward(self, hidden: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """V and Q for [rows, width] hidden states and the tokens chosen in them."""
        zeros = torch.zeros(len(tokens), device=tokens.device)
        if self.value is None and self.q is None:
            return zeros, zeros
        # Scaled so that an Adam step moves a prediction by about train.head_lr, whatever the model's width
        width = hidden.shape[-1]
        features = functional.pad(functional.rms_norm(hidden.float(), (width,)) / width, (0, 1), value=0.25)
        values = zeros if self.value is None else features @ self.value
        q_values = zeros if self.q is None else torch.linalg.vecdot(features, functional.embedding(tokens, self.q))
        return values, q_values
