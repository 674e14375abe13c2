"""The peer of `llama --random 1b`: the same model in plain PyTorch, replayed from CUDA graphs."""

import statistics
import time
from collections.abc import Callable

import torch
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu

LAYERS, HIDDEN, INTERMEDIATE, HEADS, KEY_HEADS, HEAD, VOCABULARY = 16, 2048, 8192, 32, 8, 64, 128256
PROMPT, MORE = 512, 127


def weights(*shape: int) -> torch.Tensor:
    return ((torch.rand(shape, device="cuda") * 2 - 1) * 0.03).bfloat16()


TABLE, NORM = weights(VOCABULARY, HIDDEN), weights(HIDDEN) + 1
MATRICES = [
    (
        weights((HEADS + 2 * KEY_HEADS) * HEAD, HIDDEN),
        weights(HIDDEN, HEADS * HEAD),
        weights(2 * INTERMEDIATE, HIDDEN),
        weights(HIDDEN, INTERMEDIATE),
    )
    for _ in range(LAYERS)
]
CACHES = [weights(2, 1, KEY_HEADS, PROMPT + MORE, HEAD) for _ in range(LAYERS)]
ANGLES = torch.outer(torch.arange(PROMPT + MORE), 5e5 ** (-torch.arange(0, HEAD, 2) / HEAD))
COS, SIN = (it.repeat(1, 2).cuda().bfloat16() for it in (ANGLES.cos(), ANGLES.sin()))


def next_token(tokens: torch.Tensor, start: int) -> torch.Tensor:
    state, end = TABLE[tokens], start + len(tokens)
    for (qkv, output, gate_up, down), cache in zip(MATRICES, CACHES, strict=True):
        heads = linear(rms_norm(state, [HIDDEN], NORM), qkv).view(1, len(tokens), -1, HEAD)
        turned, values = heads.transpose(1, 2).split([HEADS + KEY_HEADS, KEY_HEADS], 1)
        first, second = turned.chunk(2, -1)
        turned = turned * COS[start:end] + torch.cat([-second, first], -1) * SIN[start:end]
        queries, cache[0, :, :, start:end] = turned.split([HEADS, KEY_HEADS], 1)
        cache[1, :, :, start:end] = values
        keys, values = cache[:, :, :, :end]
        attended = scaled_dot_product_attention(
            queries, keys, values, is_causal=start == 0, enable_gqa=True
        )
        state = torch.addmm(state, attended.transpose(1, 2).reshape(len(tokens), -1), output.T)
        gate, up = linear(rms_norm(state, [HIDDEN], NORM), gate_up).chunk(2, -1)
        state = torch.addmm(state, silu(gate) * up, down.T)
    return linear(rms_norm(state[-1], [HIDDEN], NORM), TABLE).argmax()


def seconds(work: Callable[[], torch.Tensor]) -> float:
    """The median of 21 replays, each waited for."""
    work()
    graph, times = torch.cuda.CUDAGraph(), []
    with torch.cuda.graph(graph):
        work()
    for _ in range(21):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    prompt = torch.arange(PROMPT, device="cuda") * 7919 % VOCABULARY
    reading = seconds(lambda: next_token(prompt, 0))
    step = seconds(lambda: next_token(prompt[:1], PROMPT + MORE // 2))
    print(
        f"prefill of {PROMPT} tokens in {reading * 1e3:.2f} ms; decoding at {1 / step:.1f} tokens/s"
    )


main()
