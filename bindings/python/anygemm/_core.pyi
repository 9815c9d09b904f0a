from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsComplex, TypeAlias, TypeVar, final, overload

class _Array(Protocol):
    def __dlpack_device__(self) -> Any: ...

_A = TypeVar("_A", bound=_Array)
_Arrays: TypeAlias = _Array | Sequence[_Array] | None
_Axes: TypeAlias = int | Sequence[int]
_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

__version__: str

class Error(RuntimeError): ...

@final
class Device:
    @property
    def backend(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def uuid(self) -> str: ...
    @property
    def pci(self) -> str: ...
    @property
    def memory_bytes(self) -> int: ...
    @property
    def architecture(self) -> int: ...
    @property
    def processors(self) -> int: ...

@final
class Report:
    @property
    def gpus(self) -> int: ...
    @property
    def route(self) -> Literal["vendor", "residue", "skinny"]: ...
    @property
    def moduli(self) -> int: ...
    @property
    def refused_entries(self) -> int: ...
    @property
    def workspace_bytes(self) -> int: ...
    @property
    def staged_bytes(self) -> int: ...
    @property
    def reason(self) -> str: ...

@final
class Context:
    def __init__(
        self,
        devices: str | None = None,
        *,
        memory: int | str | None = None,
        route: Literal["auto", "vendor", "residue", "skinny"] | None = None,
        int8: Literal["auto", "vendor", "strassen0", "strassen1", "strassen2"] | None = None,
        offload: Literal["auto", "always", "never"] | None = None,
        verify: bool | None = None,
    ) -> None: ...
    @property
    def devices(self) -> list[Device]: ...

@final
class region:
    def __init__(
        self,
        *,
        in_: _Arrays = None,
        out: _Arrays = None,
        inout: _Arrays = None,
        create: _Arrays = None,
        present: _Arrays = None,
        context: Context | None = None,
    ) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

def devices() -> list[Device]: ...
def bytes_moved() -> int: ...
def update_device(x: _Array) -> None: ...
def update_host(x: _Array) -> None: ...
@overload
def matmul(a: _A, b: _A, out: None = None, *, context: Context | None = None) -> _A: ...
@overload
def matmul(a: _Array, b: _Array, out: _A, *, context: Context | None = None) -> _A: ...
def gemm(
    alpha: complex | SupportsComplex,
    a: _Array,
    b: _Array,
    beta: complex | SupportsComplex,
    c: _Array,
    *,
    conj_a: bool = False,
    conj_b: bool = False,
    context: Context | None = None,
) -> Report: ...
def fft(
    x: _A, *, axes: _Axes = -1, norm: _Norm = None, out: _A | None = None, context: Context | None = None
) -> _A: ...
def ifft(
    x: _A, *, axes: _Axes = -1, norm: _Norm = None, out: _A | None = None, context: Context | None = None
) -> _A: ...
def rfft(
    x: _A, *, axes: _Axes = -1, norm: _Norm = None, out: _A | None = None, context: Context | None = None
) -> _A: ...
def irfft(
    x: _A,
    n: int | None = None,
    *,
    axes: _Axes = -1,
    norm: _Norm = None,
    out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
