"""Our entry in transformers' attention interface. The model computes queries, keys and values; a layout pairs them."""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

IMPLEMENTATION = "ccrl_zoo"
PADDING = -1
"""The position of a key that no query may see."""
HIDDEN = -1e9
MOST_EXPLICIT_KEYS = 2048
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which is built anew for each shape."""


@dataclass(frozen=True)
class Rule:
    """How one layer attends."""

    scale: float
    window: int | None
    softcap: float | None


class Layout(Protocol):
    def for_layer(self, index: int) -> "Layout":
        """The part of this layout that one decoder layer sees."""

    def attend(self, query: Tensor, key: Tensor, value: Tensor, rule: Rule) -> Tensor:
        """From [batch, heads, tokens, width] to [batch, tokens, heads, width]."""


def visibility_bias(queries: Tensor, keys: Tensor, window: int | None, dtype: torch.dtype) -> Tensor:
    """0 where a query may see a key and very negative elsewhere, from their broadcastable positions."""
    visible = (keys <= queries) & (keys != PADDING)
    if window is not None:
        visible &= keys > queries - window
    return torch.where(visible, 0.0, HIDDEN).to(dtype)


def mix(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, rule: Rule) -> Tensor:
    """softmax(QK' + bias) V. Heads that share a key are folded into the query axis, so keys are never repeated."""
    # On a CPU two bf16 products are 2-4 times as fast as the fused kernel, but they hold every weight in memory.
    explicit = query.is_cpu and query.dtype == torch.bfloat16 and key.shape[-2] <= MOST_EXPLICIT_KEYS
    if not explicit and rule.softcap is None:
        with sdpa_kernel(KERNELS):
            return functional.scaled_dot_product_attention(query, key, value, bias, scale=rule.scale)
    scores = query @ key.mT
    if rule.softcap is None:
        scores = bias.add(scores, alpha=rule.scale)
    else:
        scores = bias.add((scores * (rule.scale / rule.softcap)).tanh(), alpha=rule.softcap)
    return scores.softmax(-1) @ value


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    layout: Layout,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    if attention_mask is not None or others.get("s_aux") is not None:
        raise NotImplementedError("it has an attention mask or sinks of its own")
    rule = Rule(query.shape[-1] ** -0.5 if scaling is None else scaling, sliding_window, softcap)
    return layout.attend(query, key, value, rule), None


AttentionInterface.register(IMPLEMENTATION, _attention)
