"""Times the Python package beside the same calls from C++, taking turns on the same memory."""

import argparse
import ctypes
import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

anygemm, np = import_module("anygemm"), import_module("numpy")
SMALL = 8
LEAST_TURNS = 4
# Makes the given number of calls.
Loop = Callable[[int], object]


@dataclass
class Library:
    upload: Callable[[Any], Any]
    address: Callable[[Any], int]
    wait: Callable[[], None] = lambda: None
    on_gpu: bool = False


def load(name: str) -> Library:
    module = import_module(name.partition(":")[0])
    if name == "numpy":
        return Library(np.array, lambda x: x.ctypes.data)
    if name == "cupy":
        return Library(module.array, lambda x: x.data.ptr, module.cuda.runtime.deviceSynchronize, on_gpu=True)
    if name == "torch:cpu":
        return Library(module.tensor, module.Tensor.data_ptr)
    return Library(lambda x: module.from_numpy(x).cuda(), module.Tensor.data_ptr, module.cuda.synchronize, on_gpu=True)


def in_python(call: str, **arrays: Any) -> Loop:
    return timeit.Timer(f"anygemm.{call}", globals={"anygemm": anygemm, **arrays}).timeit


def in_cpp(function: Any, library: Library, n: int, *arrays: Any) -> Loop:
    pointers = [ctypes.c_void_p(library.address(x)) for x in arrays]
    return lambda calls: function(ctypes.c_int64(calls), ctypes.c_bool(library.on_gpu), ctypes.c_int64(n), *pointers)


def race(loops: list[Loop], calls: int, library: Library, seconds: float) -> list[float]:
    """The median seconds a call of each, after a first turn that warms up. The order reverses each turn."""
    times: list[list[float]] = [[] for _ in loops]
    order = list(zip(loops, times, strict=True))
    while len(times[0]) <= LEAST_TURNS or sum(sum(each[1:]) for each in times) * calls < seconds:
        order.reverse()
        for loop, own in order:
            start = time.perf_counter()
            loop(calls)
            library.wait()
            own.append((time.perf_counter() - start) / calls)
    return [statistics.median(each[1:]) for each in times]


def small_calls(name: str, library: Library, cpp: ctypes.CDLL, seconds: float) -> None:
    a, b, c = (library.upload(np.ones((SMALL, SMALL))) for _ in range(3))
    x, y = (library.upload(np.ones(SMALL, complex)) for _ in range(2))
    multiply, transform = in_cpp(cpp.multiply, library, SMALL, a, b, c), in_cpp(cpp.transform, library, SMALL, x, y)
    peers = dict.fromkeys(["matmul(a, b, c)", "gemm(1.0, a, b, 0.0, c)", "matmul(a, b)"], multiply)
    peers["fft(x, out=y)"] = transform
    # In one race, so that a spell of load on the host falls on all calls alike.
    loops = [loop for call, peer in peers.items() for loop in (peer, in_python(call, a=a, b=b, c=c, x=x, y=y))]
    times = [1e6 * each for each in race(loops, 200, library, seconds)]
    for call, theirs, ours in zip(peers, times[::2], times[1::2], strict=True):
        print(f"{name:11}{call:25}n = {SMALL:<6} C++ {theirs:6.2f} us, Python {ours:6.2f} us: {ours - theirs:+.2f} us")


def large_call(name: str, library: Library, cpp: ctypes.CDLL, seconds: float, values: Any) -> None:
    n = len(values)
    a, b, c = (library.upload(values) for _ in range(3))
    call = "matmul(a, b, c)"
    loops = [in_cpp(cpp.multiply, library, n, a, b, c), in_python(call, a=a, b=b, c=c)]
    theirs, ours = (2e-9 * n**3 / each for each in race(loops, 1, library, seconds))
    print(f"{name:11}{call:25}n = {n:<6} C++ {theirs:.0f} GFLOP/s, Python {ours:.0f} GFLOP/s: {ours / theirs:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", choices=["numpy", "cupy", "torch:cpu", "torch:cuda"])
    parser.add_argument("--loop", type=Path, default=Path(__file__).parents[2] / "build/lib/libbench_python_loop.so")
    parser.add_argument("--n", type=int, default=4096, help="the size of the large product")
    parser.add_argument("--seconds", type=float, default=1, help="for each race")
    arguments = parser.parse_args()

    cpp = ctypes.CDLL(str(arguments.loop.resolve()))
    values = np.random.default_rng(1).random((arguments.n, arguments.n)) - 0.5
    print(anygemm.Context().devices[0].name)
    for name in arguments.libraries:
        library = load(name)
        small_calls(name, library, cpp, arguments.seconds)
        large_call(name, library, cpp, arguments.seconds, values)


if __name__ == "__main__":
    main()
