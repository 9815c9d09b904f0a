"""What the extension needs to know of each array library. None is imported before one of its arrays arrives."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

DLPACK_VERSION = (1, 0)
# For DLPack's CUDA, ROCm and managed devices, its name of the default stream, which a call that waits follows.
DEFAULT_STREAMS = {2: 1, 10: 0, 13: 1}


class Kind:
    """Any producer of DLPack. New arrays come from its namespace of the array API standard."""

    # Given a GPU's index, the stream that the library queues its work on.
    current_stream: Callable[[int], int] | None = None
    mark_written: Callable[[tuple[Any]], object] | None = None
    # Either replaces `capsule_of`, and saves a call of Python code: the capsule of DLPack's table of C functions, or
    # the name and value of the one keyword for `__dlpack__`.
    exchange: object = None
    keyword: tuple[str, object] | None = None
    is_torch = False

    def capsule_of(self, x: Any) -> object:
        stream = DEFAULT_STREAMS.get(x.__dlpack_device__()[0])
        try:
            return x.__dlpack__(stream=stream, max_version=DLPACK_VERSION)
        except TypeError:  # The standard's way to find a producer from before version 1.
            return x.__dlpack__(stream=stream)

    def wait(self, gpu: int) -> None:
        """Needed only where the export orders no streams."""

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        if not hasattr(like, "__array_namespace__"):
            raise TypeError(f"anygemm cannot make a new {type(like).__name__}: pass contiguous arrays, and out")
        namespace = like.__array_namespace__()
        return namespace.empty(shape, dtype=getattr(namespace, dtype), device=like.device)

    def assign(self, x: Any, values: Any) -> None:
        x[...] = values


class NumPy(Kind):
    keyword = ("max_version", DLPACK_VERSION)

    def __init__(self) -> None:
        self.numpy = import_module("numpy")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return self.numpy.empty(shape, dtype)


class CuPy(Kind):
    keyword = ("stream", -1)

    def __init__(self) -> None:
        self.cupy = import_module("cupy")
        stream_of = self.cupy.cuda.get_current_stream
        self.current_stream = lambda gpu: stream_of(gpu).ptr

    def wait(self, gpu: int) -> None:
        with self.cupy.cuda.Device(gpu):
            self.cupy.cuda.get_current_stream().synchronize()

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        # Entering and leaving a device takes several more calls of the runtime.
        if like.device.id == self.cupy.cuda.runtime.getDevice():
            return self.cupy.empty(shape, dtype)
        with like.device:
            return self.cupy.empty(shape, dtype)

    def assign(self, x: Any, values: Any) -> None:
        with x.device:
            x[...] = values


class Torch(Kind):
    is_torch = True

    def __init__(self) -> None:
        self.torch = import_module("torch")
        self.exchange = getattr(self.torch.Tensor, "__dlpack_c_exchange_api__", None)
        self.records_gradients = self.torch.is_grad_enabled
        # So that autograd notices if it had saved the old values.
        self.mark_written = self.torch._C._increment_version
        # The public forms of these two are several times slower. A build for the CPU has no streams.
        self.current_stream = getattr(self.torch._C, "_cuda_getCurrentRawStream", None)

    def capsule_of(self, x: Any) -> object:
        return self.torch.to_dlpack(x)

    def wait(self, gpu: int) -> None:
        self.torch.cuda.current_stream(gpu).synchronize()

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        # As a keyword, since PyTorch would first try the tuple as one integer.
        return like.new_empty(size=shape, dtype=getattr(self.torch, dtype))


# By the package and name of the arrays' class. A library's subclasses share one instance.
KINDS: dict[str, Callable[[], Kind]] = {
    "numpy.ndarray": cache(NumPy),
    "cupy.ndarray": cache(CuPy),
    "torch.Tensor": cache(Torch),
}


def kind_of(cls: type, argument: str) -> Kind:
    for base in cls.__mro__:
        name = f"{base.__module__.partition('.')[0]}.{base.__name__}"
        if base.__name__ == "MaskedArray":
            raise TypeError(f"{argument} is a masked array, whose mask would be ignored; pass {argument}.filled(0)")
        if name in KINDS:
            return KINDS[name]()
    if not hasattr(cls, "__dlpack__"):
        raise TypeError(f"{argument} is a {cls.__name__}, but must be an array of NumPy, CuPy, PyTorch or DLPack")
    return Kind()
