"""What DLPack leaves to each framework: its current stream, and how to make one of its tensors."""

import sys
from typing import Any

Shape = list[int]


class Framework:
    """One whose streams khal does not know, so a call waits for its kernels."""

    is_immutable = False
    has_streams = False
    destroys_streams = False
    allocates = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.module: Any = sys.modules.get(name)

    def adopt(self, like: Any, exported: Any) -> Any:
        """A tensor of the same kind as `like`, on khal's memory."""
        has_namespace = hasattr(like, "__array_namespace__")
        module = like.__array_namespace__() if has_namespace else self.module
        return module.from_dlpack(exported) if hasattr(module, "from_dlpack") else exported


class Jax(Framework):
    is_immutable = True


class NumPy(Framework):
    allocates = True

    def allocate(self, like: Any, shape: Shape, dtype: str, is_zeroed: bool) -> Any:
        return (self.module.zeros if is_zeroed else self.module.empty)(shape, dtype)


class CuPy(Framework):
    has_streams = destroys_streams = allocates = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.kept_streams: dict[int, Any] = {}

    def keep_stream(self, gpu: int) -> None:
        stream = self.module.cuda.get_current_stream(gpu)
        self.kept_streams.setdefault(stream.ptr, stream)

    def current_stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)

    def allocate(self, like: Any, shape: Shape, dtype: str, is_zeroed: bool) -> Any:
        with like.device:
            return (self.module.zeros if is_zeroed else self.module.empty)(shape, dtype)


class Torch(Framework):
    has_streams = allocates = True

    def current_stream(self, gpu: int) -> int:
        return int(self.module.cuda.current_stream(gpu).cuda_stream)

    def allocate(self, like: Any, shape: Shape, dtype: str, is_zeroed: bool) -> Any:
        new = like.new_zeros if is_zeroed else like.new_empty
        return new(shape, dtype=getattr(self.module, dtype))


KNOWN = {"cupy": CuPy, "jax": Jax, "jaxlib": Jax, "numpy": NumPy, "torch": Torch}


def of(kind: type) -> Framework:
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    name = next((name for name in packages if name in KNOWN), packages[0])
    return KNOWN.get(name, Framework)(name)
