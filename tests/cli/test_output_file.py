import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from program import MULTIPLY, Exit, whole_numbers

A = whole_numbers(40, 40)
B = whole_numbers(40, 40, seed=1)
OUTPUT = Path("c.npy")


@pytest.fixture(autouse=True)
def _inputs(anygemm):
    np.save("a.npy", A)
    np.save("b.npy", B)


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def has_unnamed_files():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except OSError:
        return False
    return True


def test_leaves_only_the_output_as_numpy_would_save_it(anygemm):
    np.save("expected.npy", A @ B)
    before = folder()
    anygemm.text(*MULTIPLY)
    assert folder() == before | {"c.npy": before["expected.npy"]}
    assert OUTPUT.stat().st_mode == Path("expected.npy").stat().st_mode


def test_output_is_also_every_input(anygemm):
    anygemm.text("multiply", "a.npy", "a.npy", "-o", "a.npy", "--beta", "1")
    assert_array_equal(np.load("a.npy"), A @ A + A)


def test_keeps_permissions(anygemm):
    OUTPUT.touch(0o600)
    anygemm.text(*MULTIPLY)
    assert OUTPUT.stat().st_mode & 0o777 == 0o600


def test_writes_through_a_link(anygemm):
    Path("scratch").mkdir()
    OUTPUT.symlink_to("scratch/result.npy")
    anygemm.text(*MULTIPLY)
    assert OUTPUT.is_symlink()
    assert_array_equal(np.load("scratch/result.npy"), A @ B)


def test_killed_while_computing(with_blas_fault):
    np.save(OUTPUT, B)
    before = folder()
    assert with_blas_fault("kill").run(*MULTIPLY, "--beta", "1").returncode == -signal.SIGKILL
    assert OUTPUT.read_bytes() == before["c.npy"]
    assert folder() == before or not has_unnamed_files()


def test_no_room(anygemm):
    OUTPUT.write_text("old")
    before = folder()
    message = anygemm.error(
        Exit.CANNOT_WRITE, *MULTIPLY, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert f"cannot write 'c.npy': reserving {128 + A.nbytes} bytes" in message
    assert folder() == before


def test_failed_product_leaves_nothing(simulated):
    before = folder()
    simulated.error(Exit.OUT_OF_MEMORY, *MULTIPLY, "--memory", "0", "--offload", "always")
    assert folder() == before


def test_more_entries_than_a_file_can_hold(anygemm):
    np.save("a.npy", np.zeros((2**40, 0)))
    np.save("b.npy", np.zeros((0, 2**40)))
    assert "too many for a file" in anygemm.error(Exit.CANNOT_WRITE, *MULTIPLY)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkdir, "it is a directory"),
        (os.mkfifo, "it is not a regular file"),
        (lambda name: Path(name).symlink_to("missing/c.npy"), "No such file"),
        (lambda name: Path(name).symlink_to(name), "Too many levels"),
    ],
)
def test_unwritable(anygemm, make, cause):
    make("c.npy")
    assert f"'c.npy': {cause}" in anygemm.error(Exit.CANNOT_WRITE, *MULTIPLY)


def test_name_that_is_not_utf8(anygemm):
    name = os.fsdecode(b"r\xe9sultat 1.npy")
    assert anygemm.json("multiply", "a.npy", "b.npy", "-o", name)["output"] == "r\ufffdsultat 1.npy"
    assert_array_equal(np.load(name), A @ B)
