"""Linear layers whose weights stand in the order that oneDNN reads them, which saves a fifth of a product's time."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

SIBLINGS = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
"""Layers that transformers' models call in this order, on one input. The probe would catch a model that does not."""


def _product(inputs: Tensor, packed: Tensor, bias: Tensor | None) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, packed, bias, "none", [], "")
    return outputs


# The compiler takes oneDNN's own operator only with constant weights, so it is given an opaque one
torch.library.define("ccrl_zoo::packed_linear", "(Tensor inputs, Tensor packed, Tensor? bias) -> Tensor")
torch.library.impl("ccrl_zoo::packed_linear", "default", _product)
torch.library.register_fake(
    "ccrl_zoo::packed_linear", lambda inputs, packed, bias: inputs.new_empty(*inputs.shape[:-1], packed.shape[0])
)


class PrepackedLinear(nn.Module):
    """Packed, it has no gradient, and also computes the outputs of its `followers`, in the same product."""

    packed: Tensor | None = None
    packed_bias: Tensor | None = None
    ready: Tensor | None = None

    def __init__(self, source: nn.Linear | Conv1D) -> None:
        super().__init__()
        self.weight, self.bias, self.transposed = source.weight, source.bias, isinstance(source, Conv1D)
        self.followers: tuple[PrepackedLinear, ...] = ()

    @property
    def matrix(self) -> Tensor:
        return self.weight.T if self.transposed else self.weight

    @torch.no_grad()
    def pack(self) -> None:
        members = (self, *self.followers)
        matrix = torch.cat([each.matrix for each in members]) if self.followers else self.matrix.contiguous()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(matrix, 32)
        self.packed_bias = None if self.bias is None else torch.cat([each.bias for each in members])
        torch._dynamo.mark_static(self.packed)  # or the kernels around it are compiled for any width, and are slow

    def forward(self, inputs: Tensor) -> Tensor:
        if self.ready is not None:
            ready, self.ready = self.ready, None
            return ready
        if self.packed is None:
            return functional.linear(inputs, self.matrix, self.bias)
        product = torch.ops.ccrl_zoo.packed_linear.default if torch.compiler.is_compiling() else _product
        outputs = product(inputs, self.packed, self.packed_bias)
        if self.followers:
            outputs, *others = outputs.split([len(each.matrix) for each in (self, *self.followers)], -1)
            for follower, other in zip(self.followers, others, strict=True):
                follower.ready = other
        return outputs


class Prepacker:
    """Swaps a CPU model's linear layers for ones that are prepacked between `pack` and `release`."""

    def __init__(self, model: nn.Module, device: torch.device, *, fuse: bool = False) -> None:
        self._linears: list[PrepackedLinear] = []
        for parent in list(model.modules()) if device.type == "cpu" and torch.backends.mkldnn.is_available() else ():
            linears = {
                name: PrepackedLinear(child)
                for name, child in parent.named_children()
                if type(child) is nn.Linear or type(child) is Conv1D  # a subclass may compute something else
            }
            for name, linear in linears.items():
                setattr(parent, name, linear)
            for first, *others in SIBLINGS if fuse else ():
                family = [linears[name] for name in (first, *others) if name in linears]
                if len(family) > len(others) and len({each.bias is None for each in family}) == 1:
                    linears[first].followers = tuple(linears.pop(name) for name in others)
            self._linears += linears.values()

    def pack(self) -> None:
        """Takes the weights as they are now, unless they are packed already."""
        for linear in self._linears:
            if linear.packed is None:
                linear.pack()

    def release(self) -> None:
        for linear in self._linears:
            linear.packed = None
