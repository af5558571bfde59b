"""Changes how a transformers model's layers run, never what they compute."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.pytorch_utils import Conv1D

ModuleT = TypeVar("ModuleT", bound=nn.Module)
Forward = Callable[..., Any]


def decoder_layers(model: nn.Module) -> list[nn.Module]:
    return [module for module in model.modules() if isinstance(module, GradientCheckpointingLayer)]


def wrap_layers(model: nn.Module, wrap: Callable[[Forward], Forward]) -> None:
    for layer in decoder_layers(model):
        layer.forward = wrap(layer.forward)


def route_layouts(model: nn.Module) -> None:
    """Gives each layer its own part of the `layout` argument. All layers then look alike, and compile once."""

    def routed(index: int, forward: Forward, *args: Any, layout: Any, **kwargs: Any) -> Any:
        return forward(*args, layout=layout.for_layer(index), **kwargs)

    for index, layer in enumerate(decoder_layers(model)):
        layer.forward = partial(routed, index, layer.forward)


def checkpointed(forward: Forward) -> Forward:
    """Recomputes a layer in the backward pass. transformers' own switch needs training mode, and so dropout."""
    return partial(checkpoint, forward, use_reentrant=False)


def frozen_copy(model: ModuleT, dtype: torch.dtype) -> ModuleT:
    """Buffers, such as rotary frequencies, keep their precision."""
    weights = {id(each): nn.Parameter(each.detach().to(dtype, copy=True), False) for each in model.parameters()}
    return copy.deepcopy(model, weights)


def twin(model: ModuleT) -> ModuleT:
    """Separate modules and config on the same weights."""
    return copy.deepcopy(model, {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())})


def _packed_linear(inputs: Tensor, packed: Tensor | None, bias: Tensor | None) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, packed, bias, "none", [], "")
    return outputs


# The compiler takes oneDNN's own operator only with constant weights, so it is given an opaque one
torch.library.define("ccrl_zoo::packed_linear", "(Tensor inputs, Tensor packed, Tensor? bias) -> Tensor")
torch.library.impl("ccrl_zoo::packed_linear", "default", _packed_linear)
torch.library.register_fake(
    "ccrl_zoo::packed_linear", lambda inputs, packed, bias: inputs.new_empty(*inputs.shape[:-1], packed.shape[0])
)


class PrepackedLinear(nn.Module):
    """A linear layer for inference, with its weights in the order that oneDNN reads them."""

    packed: Tensor | None = None

    def __init__(self, source: nn.Linear | Conv1D) -> None:
        super().__init__()
        self.weight, self.bias, self.transposed = source.weight, source.bias, isinstance(source, Conv1D)

    def pack(self) -> None:
        weight = self.weight.detach()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.T.contiguous() if self.transposed else weight, 32)

    def forward(self, inputs: Tensor) -> Tensor:
        linear = torch.ops.ccrl_zoo.packed_linear.default if torch.compiler.is_compiling() else _packed_linear
        return linear(inputs, self.packed, self.bias)


def prepack_linears(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear or type(child) is Conv1D:  # a subclass may compute something else
                setattr(parent, name, PrepackedLinear(child))


@contextmanager
def packed_weights(model: nn.Module) -> Iterator[None]:
    """Packs the current weights, and gives their memory back afterwards."""
    linears = [module for module in model.modules() if isinstance(module, PrepackedLinear)]
    for linear in linears:
        linear.pack()
    try:
        yield
    finally:
        for linear in linears:
            linear.packed = None
