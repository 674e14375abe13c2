"""Times PyTorch's causal attention, for each line `backend batch heads tokens head lead_in`.

It answers with a line of milliseconds. The inputs are uniform from -1 to 1, as khal's are.
"""

import functools
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

BACKENDS = {"flash": SDPBackend.FLASH_ATTENTION, "cudnn": SDPBackend.CUDNN_ATTENTION}


@functools.cache
def inputs(shape: tuple[int, ...]) -> list[torch.Tensor]:
    return [(torch.rand(shape, device="cuda") * 2 - 1).bfloat16() for _ in range(3)]


def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return scaled_dot_product_attention(q, k, v, is_causal=True)


@functools.cache
def check(backend: str, shape: tuple[int, ...]) -> None:
    """Compares the first head with plain arithmetic in `float32`."""
    with sdpa_kernel(SDPBackend.MATH):
        expected = attend(*(it[:1, :1].float() for it in inputs(shape)))
    with sdpa_kernel(BACKENDS[backend]):
        found = attend(*inputs(shape))[:1, :1].float()
    torch.testing.assert_close(found, expected, atol=0.01, rtol=0)


def milliseconds(backend: str, shape: tuple[int, ...], lead_in: bool) -> float:
    check(backend, shape)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with sdpa_kernel(BACKENDS[backend]):
        if lead_in:
            attend(*inputs(shape))
        start.record()
        attend(*inputs(shape))
        end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def main() -> None:
    for line in sys.stdin:
        backend, *shape, lead_in = line.split()
        print(milliseconds(backend, tuple(map(int, shape)), lead_in == "true"), flush=True)


main()
