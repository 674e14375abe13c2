"""`swiglu(gate, up)`, a custom op of PyTorch whose two passes are khal kernels."""

from typing import Any

import torch
from torch import Tensor

from . import _kernels  # type: ignore[attr-defined]


@torch.library.custom_op("khal::swiglu", mutates_args=())
def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    return _kernels.forward(gate.detach().contiguous(), up.detach().contiguous())


@torch.library.custom_op("khal::swiglu_backward", mutates_args=())
def swiglu_backward(grad: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
    return _kernels.backward(*(it.detach().contiguous() for it in (grad, gate, up)))


# `torch.compile` traces with these, which give only the results' shapes.
swiglu.register_fake(lambda gate, up: gate.new_empty(gate.shape))
swiglu_backward.register_fake(
    lambda _, gate, up: (gate.new_empty(gate.shape), up.new_empty(up.shape))
)


def _save(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
    return swiglu_backward(grad, *ctx.saved_tensors)


swiglu.register_autograd(_backward, setup_context=_save)
