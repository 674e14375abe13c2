"""Checks the custom op on an NVIDIA GPU, and times it beside eager PyTorch and Triton."""

import statistics
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl
from swiglu import _kernels, swiglu  # type: ignore[attr-defined]
from torch import Tensor

Operation = Callable[[Tensor, Tensor], Tensor]


def eager(gate: Tensor, up: Tensor) -> Tensor:
    return torch.nn.functional.silu(gate) * up


@triton.jit
def triton_kernel(
    gate: tl.tensor, up: tl.tensor, out: tl.tensor, count: tl.int32, BLOCK: tl.constexpr
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(gate + at, mask=at < count)
    tl.store(out + at, x * tl.sigmoid(x) * tl.load(up + at, mask=at < count), mask=at < count)


def with_triton(gate: Tensor, up: Tensor) -> Tensor:
    out = torch.empty_like(gate)
    triton_kernel[(triton.cdiv(gate.numel(), 1024),)](gate, up, out, gate.numel(), BLOCK=1024)
    return out


def inputs(*shape: int, dtype: torch.dtype = torch.float32) -> list[Tensor]:
    return [torch.randn(shape, dtype=dtype, device="cuda", requires_grad=True) for _ in range(2)]


def both_passes(operation: Operation, gate: Tensor, up: Tensor) -> list[Tensor]:
    result = operation(gate, up)
    return [result.detach(), *torch.autograd.grad(result.square().sum(), (gate, up))]


def check() -> None:
    torch.autograd.gradcheck(swiglu, inputs(5, 7, dtype=torch.float64))
    torch.library.opcheck(swiglu, tuple(inputs(5, 7)))
    given = inputs(300, 77)
    for mode in ["default", "reduce-overhead"]:
        compiled = torch.compile(lambda gate, up: swiglu(gate.T, up.T).T, fullgraph=True, mode=mode)
        for _ in range(4):
            torch.testing.assert_close(both_passes(compiled, *given), both_passes(eager, *given))

    given, graph = inputs(300, 77), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = both_passes(swiglu, *given)
    for _ in range(2):
        given[0].detach().normal_()
        graph.replay()
        torch.testing.assert_close(results, both_passes(eager, *given))
    _kernels.synchronize()
    print("gradcheck, opcheck, torch.compile and graph capture pass")


def microseconds(operation: Operation, gate: Tensor, up: Tensor, calls: int) -> float:
    """The time of one of many calls in a row, with the wait for the last."""
    times = []
    for _ in range(21):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            operation(gate, up)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(times)


def compare(count: int, calls: int) -> None:
    gate, up = (it.detach() for it in inputs(count))
    out = torch.empty_like(gate)
    operations: dict[str, Operation] = {
        "khal, into a tensor": lambda gate, up: _kernels.forward_into(gate, up, out) or out,
        "khal": _kernels.forward,
        "khal, as a custom op": swiglu,
        "eager PyTorch": eager,
        "Triton": with_triton,
    }
    for name, operation in operations.items():
        torch.testing.assert_close(operation(gate, up), eager(gate, up))
        print(f"{count:>10} floats, {name}: {microseconds(operation, gate, up, calls):.1f} µs")


if __name__ == "__main__":
    torch.manual_seed(1)
    compare(1024, 2000)
    compare(1 << 26, 20)
    check()
