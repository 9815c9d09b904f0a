"""Holds bindings/fortran/abi.f90 against anygemm.h, and shows that planted drift is caught.

gfortran prints the module's types and interfaces as C; each becomes static assertions about the real header.
Usage: abi.py GFORTRAN CXX ROOT [FOLDER...], where the folders of mpi.h add mpi/abi.f90 and anygemm_mpi.h
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

PRELUDE = """
#include <cstddef>
#include <type_traits>

// What must agree between the two languages: Fortran has one type for all pointers.
template <class T> struct Plain { using type = std::conditional_t<std::is_pointer_v<T>, void*, T>; };
template <class T> using plain = typename Plain<T>::type;
template <class R, class... A> struct Plain<R(A...)> { using type = plain<R>(plain<A>...); };
#define SAME(a, b) static_assert(std::is_same_v<plain<decltype(a)>, plain<decltype(b)>>, #a);
"""

DRIFTS = [
    ("anygemm_left = 141", "anygemm_left = 142"),
    ("rows, cols, ld, row, col", "rows, cols, ld, col, row"),
    ("integer(c_int32_t) :: device\n", "real(c_float) :: device\n"),
    ("index, architecture, processors", "index, architecture"),  # The struct keeps its size.
    ("real(c_double), value :: alpha, beta", "real(c_double), intent(in) :: alpha, beta"),
]


def assertions(source, declarations):
    for name, value in re.findall(r"\b(anygemm_\w+) = (-?\d+)", source):
        yield f"static_assert({name.upper()} == {value});"

    structs = re.findall(r"typedef struct c_(\w+) \{(.*?)\}", declarations, re.DOTALL)
    assert len(structs) == source.count("type, bind(c)")
    for name, body in structs:
        fields = re.findall(r"(\w+)(?:\)\(\))?;", body)
        yield f"struct c_{name} {{{body.replace('c_axis', 'anygemm_axis')}}};"
        yield f"void has_no_other_field(anygemm_{name} x) {{ auto [{', '.join(fields)}] = x; }}"
        for field in fields:
            yield f"SAME(c_{name}::{field}, anygemm_{name}::{field})"
            yield f"static_assert(offsetof(c_{name}, {field}) == offsetof(anygemm_{name}, {field}));"

    functions = re.findall(r"^(.*)\banygemm_(\w+) \((.*)\);", declarations, re.MULTILINE)
    assert len(functions) == source.count(") bind(c)")
    for result, name, parameters in functions:
        yield f"{result} fortran_{name}({parameters.replace('c_scalar', 'anygemm_scalar')});"
        yield f"SAME(fortran_{name}, anygemm_{name})"


def complaints(source, header="anygemm.h"):
    gfortran, cxx, root, *folders = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "abi.f90").write_text(source)
        command = [gfortran, "-fsyntax-only", "-fc-prototypes", "abi.f90"]
        declarations = subprocess.check_output(command, cwd=folder, text=True)
    program = f"#include <anygemm/{header}>" + PRELUDE + "\n".join(assertions(source, declarations))
    command = [cxx, "-std=c++20", "-fsyntax-only", "-w", "-I", f"{root}/include", "-x", "c++", "-"]
    command += ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", *(f"-I{folder}" for folder in folders)]
    result = subprocess.run(command, input=program, text=True, capture_output=True)
    return result.stderr if result.returncode else None


def main():
    source = Path(sys.argv[3], "bindings/fortran/abi.f90").read_text()
    if found := complaints(source):
        sys.exit(found)
    if sys.argv[4:]:
        # As one module, since gfortran leaves fields out of the types that a module uses from another.
        distributed = Path(sys.argv[3], "bindings/fortran/mpi/abi.f90").read_text()
        both = source.removesuffix("end module\n") + distributed.partition("implicit none")[2]
        if found := complaints(both, "anygemm_mpi.h"):
            sys.exit(found)
        assert complaints(both.replace(":: type, op\n", ":: op, type\n"), "anygemm_mpi.h")
    for right, wrong in DRIFTS:
        assert right in source, right
        assert complaints(source.replace(right, wrong)), f"not caught: {wrong}"


main()
