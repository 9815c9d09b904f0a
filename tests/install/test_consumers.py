"""Builds the manual's first programs against the package, by the manual's recipes."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OUTPUTS = {"app_cpp": "8 10", "app_c": "-2 -2", "app_fortran": "12.0"}


def recipe(language, containing=""):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)


@pytest.fixture
def shell(work, run):
    shutil.copy(ROOT / "examples/quick_start.cpp", "app.cpp")
    shutil.copy(ROOT / "examples/quick_start.c", "app.c")
    shutil.copy(ROOT / "examples/fortran/quick_start.f90", "app.f90")
    return lambda script: run("bash", "-euc", script, PREFIX=work / "package")


def configure(shell, languages, lines):
    Path("CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 4.4)\nproject(app {languages})\n{lines}")
    return shell(recipe("sh", "CMAKE_PREFIX_PATH"))


def test_cmake(shell):
    Path("CMakeLists.txt").write_text(recipe("cmake"))
    shell(recipe("sh", "CMAKE_PREFIX_PATH"))
    for program, output in OUTPUTS.items():
        assert output in shell(f"build/{program}")


def test_pkg_config(shell):
    shell(recipe("sh", "PKG_CONFIG_PATH"))
    for program, output in OUTPUTS.items():
        assert output in shell(f"./{program}")


def test_mpi_from_a_project_without_cpp(work, shell):
    if not (work / "package/lib/libanygemm_mpi.so").exists():
        pytest.skip("built without MPI")
    shutil.copy(ROOT / "tests/mpi/c_program.c", "ranks.c")
    lines = """find_package(anygemm REQUIRED COMPONENTS mpi)
        add_executable(ranks ranks.c)
        target_link_libraries(ranks anygemm::mpi m)"""
    configure(shell, "C", lines)
    shell('mpicc ranks.c -lm $(PKG_CONFIG_PATH="$PREFIX/lib/pkgconfig" pkg-config --cflags --libs anygemm-mpi)')
    assert f"{work}/package/lib/libanygemm_mpi.so" in shell("ldd build/ranks")


def test_a_missing_component_or_version_is_refused(shell):
    lines = 'find_package(anygemm 0.0)\nmessage("old: ${anygemm_FOUND}")\nfind_package(anygemm COMPONENTS abacus)'
    output = configure(shell, "NONE", lines)
    assert "old: 0" in output
    assert "without the component 'abacus'" in output
