"""Changes how a transformers model's layers run, never what they compute."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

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
