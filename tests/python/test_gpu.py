"""The same module on an NVIDIA GPU. It needs PyTorch, CuPy and JAX, so CI does not run it."""

import os
import subprocess
import sys
import weakref

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import hello
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from test_module import PANIC

# A kernel of this many rounds is still running when the host has made several more calls.
SLOW = 3_000_000


def on_gpu(*values, dtype=torch.float32):
    return torch.tensor(values, dtype=dtype, device="cuda")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_gets_its_own_kind_of_tensor(device):
    given = torch.nn.Parameter(torch.arange(6.0, device=device).view(2, 3))
    result = hello.scaled(given, 2)
    assert type(result) is torch.Tensor and torch.equal(result, given * 2)
    assert hello.scaled(given[1:, 1:], 1).tolist() == [[4, 5]]
    assert hello.scaled(given[:0], 1).shape == (0, 3)
    assert hello.row_sums(given.int())[1] == 15


@pytest.mark.parametrize("stream", [torch.cuda.default_stream, torch.cuda.Stream])
def test_torch_is_in_order_on_its_current_stream(stream):
    with torch.cuda.stream(stream()):
        data = hello.scaled(on_gpu(1), 1)
        hello.slow_increment(data, 0)
        torch.cuda._sleep(200_000_000)
        data *= 10
        hello.slow_increment(data, SLOW)
        assert not torch.cuda.current_stream().query(), "the call has not waited"
        assert (data * 2).item() == 42


@pytest.mark.parametrize("kind", ["null", "ptds", "non_blocking"])
def test_cupy_is_in_order_on_its_current_stream(kind):
    with cupy.cuda.Stream(**{kind: True}):
        data = cupy.ones(1, cupy.float32)
        hello.slow_increment(data, SLOW)
        result = hello.scaled(data * 10, 2)
        assert type(result) is cupy.ndarray and result.tolist() == [40]
    hello.synchronize()


def test_a_buffer_that_is_kept_keeps_its_stream():
    def is_kept(call):
        with cupy.cuda.Stream() as stream:
            call()
        stream = weakref.ref(stream)
        return stream() is not None

    assert not is_kept(lambda: hello.scaled(cupy.ones(1, cupy.float32), 2))
    assert is_kept(lambda: hello.squares(cupy.array([1])))
    assert hello.squares(on_gpu(2, dtype=torch.int64)).item() == 4


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_jax_is_read_and_never_written(platform):
    with jax.default_device(jax.devices(platform)[0]):
        given = jnp.ones((2048, 2048))
        for _ in range(20):
            given = given @ given / 2048
        result = hello.scaled(given, 3)
        assert isinstance(result, jax.Array) and result.devices() == given.devices()
        assert bool((result == 3).all())
        with pytest.raises(ValueError, match="`output` is written, and so must not be read-only"):
            hello.scale_into(given, result, 1)


def test_a_result_lasts_while_jax_reads_it():
    @jax.jit
    def slowly(given, ones):
        for _ in range(50):
            ones = ones @ ones / 4096
        return given * ones

    ones = jnp.ones((4096, 4096))
    for _ in range(3):
        first = slowly(hello.scaled(ones, 2), ones)
        second = hello.scaled(ones, 3)
        assert bool((first == 2).all() & (second == 3).all())


def test_a_panic_on_another_queue_is_raised():
    with pytest.raises(hello.KernelPanic, match=PANIC):
        hello.hello(on_gpu(1), on_gpu(0, dtype=torch.int64))
        hello.synchronize()


def test_two_frameworks_on_two_streams_are_in_order():
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        first, second = on_gpu(1), cupy.zeros(1, cupy.float32)
        hello.slow_increment(second, SLOW)
        hello.scale_into(first, second, 5)
        hello.slow_increment(first, SLOW)
        hello.scale_into(second, first, 2)
        assert (first.item(), second.item()) == (10, 5)


def test_wrong_devices_and_strides_are_named():
    for output in [torch.zeros(1), np.zeros(1, np.float32)]:
        with pytest.raises(ValueError, match="`output` must be on cuda:0, as `input` is"):
            hello.scale_into(on_gpu(1), output, 1)
    with pytest.raises(ValueError, match="`output` must be on the CPU"):
        hello.scale_into(np.zeros(1, np.float32), on_gpu(1), 1)
    with pytest.raises(ValueError, match="`input` must be contiguous"):
        hello.scaled(on_gpu(1).expand(3), 1)
    with pytest.raises(ValueError, match="`input`"):
        hello.scaled(torch.zeros(1, device="meta"), 1)
    with pytest.raises(TypeError, match="`input` must have dtype float32, and has bfloat16"):
        hello.scaled(on_gpu(1).bfloat16(), 1)


def test_a_panic_is_raised_by_synchronize_or_by_a_later_call():
    table, wrong = on_gpu(1), on_gpu(1, dtype=torch.int64)
    with pytest.raises(hello.KernelPanic, match=PANIC):
        hello.gather(table, wrong)
        hello.synchronize()
    with pytest.raises(hello.KernelPanic, match=PANIC):
        hello.gather(table, wrong)
        for _ in range(3):
            torch.cuda._sleep(10_000_000)
            torch.cuda.synchronize()
            hello.scaled(table, 1)
    hello.synchronize()


@pytest.mark.parametrize("blocking", ["0", "1"])
def test_a_last_panic_is_not_lost(blocking):
    code = "import cupy, hello; hello.gather(cupy.zeros(1), cupy.ones(1, int)); print('after')"
    environment = os.environ | {"CUDA_LAUNCH_BLOCKING": blocking}
    run = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, check=False
    )
    assert PANIC.encode() in run.stderr
    assert (b"after" in run.stdout) == (blocking == "0")


def test_a_graph_captures_even_a_first_call():
    table, indices, graph = on_gpu(5, 6), on_gpu(0, dtype=torch.int64), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(priority=-1)):
        result = hello.scaled(hello.gather(table, indices), 2)
        hello.gather(table.byte(), indices * 0)
        with pytest.raises(ValueError, match="being captured"):
            hello.row_sums(indices.int().view(1, 1))
    for index in [0, 1]:
        indices.fill_(index)
        graph.replay()
        assert result.item() == 2 * table[index]
    indices.fill_(2)
    graph.replay()
    with pytest.raises(hello.KernelPanic, match=PANIC):
        hello.synchronize()
