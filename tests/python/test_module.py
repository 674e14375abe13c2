"""The project of `new --python` with checks.rs, on NumPy. `.ci/python` builds it, and runs this."""

import faulthandler
import gc
import inspect
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hello
import numpy as np
import pytest

LINES = (Path(__file__).parent / "checks.rs").read_text().splitlines()
PANIC = next(f"checks.rs:{at}:" for at, line in enumerate(LINES, 1) if "line of the panic" in line)


def floats(*shape):
    return np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)


class Foreign:
    """A tensor of a framework that khal does not know, from before DLPack 1."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.device


@pytest.mark.parametrize("shape", [(), (0,), (1000,), (3, 1, 5), (2, 0, 2)])
def test_a_result_has_the_inputs_shape(shape):
    result = hello.scaled(floats(*shape), 0.5)
    assert type(result) is np.ndarray and result.flags.writeable
    np.testing.assert_array_equal(result, floats(*shape) * np.float32(0.5), strict=True)


def test_an_output_is_written_in_place():
    both = floats(10)
    assert hello.scale_into(both[:4], output=both[4:8], factor=2) is None
    assert both.tolist() == [0, 1, 2, 3, 0, 2, 4, 6, 8, 9]


def test_the_stride_of_an_axis_of_one_does_not_matter():
    assert hello.scaled(floats(4, 3)[1::7], 1).tolist() == [[3, 4, 5]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_the_first_tensor_picks_the_instance(dtype):
    result = hello.gather(np.array([5, 6, 7], dtype), np.array([[2, 0]]))
    np.testing.assert_array_equal(result, np.array([[7, 5]], dtype), strict=True)


def test_a_tuple_is_returned():
    sums, total = hello.row_sums(np.array([[1, 2], [3, 4]], np.int32))
    assert (sums.tolist(), total) == ([3, 7], 10)


def test_inputs_can_be_read_only_and_can_overlap():
    indices = np.zeros(2, np.int64)
    indices.flags.writeable = False
    assert hello.gather(indices.view(np.float64), indices).tolist() == [0, 0]


READ_ONLY = np.frombuffer(bytes(16), np.float32)
MISALIGNED = np.frombuffer(bytearray(17), np.float32, offset=1)
SHARED = floats(6)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((np.zeros(4), floats(4)), TypeError, "`input` must have dtype float32, and has float64"),
        (
            (floats(4), np.zeros(4, bool)),
            TypeError,
            "`output` must have dtype float32, and has bool",
        ),
        ((floats(4), floats(2, 2)), ValueError, r"`output` must have shape \(4,\), and has shape"),
        ((floats(8)[::2], floats(4)), ValueError, r"`input` must be contiguous.*strides \(2,\)"),
        ((floats(2, 2), floats(2, 2).T), ValueError, "`output` must be contiguous"),
        ((floats(4)[::-1], floats(4)), ValueError, "`input` must be contiguous"),
        ((np.broadcast_to(floats(1), 4), floats(4)), ValueError, "`input` must be contiguous"),
        ((floats(4), READ_ONLY), ValueError, "`output` is written, and so must not be read-only"),
        ((SHARED, SHARED), ValueError, "`output` is written.*share memory with argument `input`"),
        ((SHARED[2:], SHARED[:4]), ValueError, "`output` is written.*share memory"),
        (([1.0], floats(1)), TypeError, "`input` must be a tensor with DLPack.*list"),
        ((floats(1), None), TypeError, "`output` must be a tensor"),
        ((floats(4).astype(">f4"), floats(4)), ValueError, "`input` cannot be exported"),
        ((MISALIGNED, floats(4)), ValueError, "`input`.*alignment"),
        (
            (floats(4), Foreign(floats(4), (2, 1))),
            ValueError,
            "`output` must be on the CPU.*cuda:1",
        ),
        ((Foreign(floats(4), (10, 0)), floats(4)), ValueError, "`input` must be on the CPU or"),
    ],
)
def test_a_wrong_argument_is_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        hello.scale_into(*arguments, 2.0)


def test_a_wrong_rank_or_dtype_says_what_is_right():
    with pytest.raises(ValueError, match=r"`table` must have 1 dimension, and has shape \(2, 2\)"):
        hello.gather(floats(2, 2), np.array([0]))
    with pytest.raises(TypeError, match="`table` must have dtype float32 or float64 or uint8"):
        hello.gather(np.array([0]), np.array([0]))


def test_a_panic_has_its_line_and_is_raised_once():
    with pytest.raises(hello.KernelPanic, match=PANIC) as caught:
        hello.gather(floats(3), np.array([0, 3]))
    assert "the len is 3 but the index is 3" in str(caught.value)
    hello.synchronize()
    assert hello.gather(floats(3), np.array([2])).tolist() == [2]


def test_a_panic_on_another_queue_is_raised():
    with pytest.raises(hello.KernelPanic, match=PANIC):
        hello.hello(floats(1), np.array([0]))


def test_each_thread_gets_only_its_own_panics():
    def panics(index):
        try:
            hello.gather(floats(3), np.full(5000, index))
        except hello.KernelPanic:
            return True
        return False

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(panics, [0, 3] * 100)) == [False, True] * 100


def test_a_buffer_that_is_kept_serves_every_thread():
    def squares(index):
        try:
            return hello.squares(np.full(5000, index))[-1]
        except hello.KernelPanic:
            return None

    assert squares(1) == 1
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(squares, [2, 3] * 100)) == [4, None] * 100


def test_a_panic_can_be_sent_to_another_process():
    with pytest.raises(hello.KernelPanic) as caught:
        hello.gather(floats(3), np.array([3]))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is hello.KernelPanic and PANIC in str(copy)


def test_the_gil_is_released():
    faulthandler.dump_traceback_later(60, exit=True, file=sys.__stderr__)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(hello.meet, [floats(1)] * 2)) == [None, None]
    faulthandler.cancel_dump_traceback_later()


def test_a_call_keeps_no_tensor_alive():
    given = floats(4)
    result = hello.scaled(given, 2)
    with pytest.raises(ValueError):
        hello.scale_into(given, given, 2)
    references = [weakref.ref(given), weakref.ref(result)]
    del given, result
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_an_unknown_framework_gets_a_tensor_with_dlpack():
    result = np.from_dlpack(hello.scaled(Foreign(floats(2, 2)), 3))
    gc.collect()
    assert result.tolist() == [[0, 3], [6, 9]]


def test_a_function_has_its_signature_and_docs():
    assert list(inspect.signature(hello.scale_into).parameters) == ["input", "output", "factor"]
    assert hello.gather.__doc__ == "`table[indices]`"
