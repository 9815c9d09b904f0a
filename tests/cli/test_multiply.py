import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from program import MULTIPLY, Exit, whole_numbers

APPLY = {"N": lambda x: x, "T": lambda x: x.T, "C": lambda x: x.conj().T}


@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize(("op_a", "op_b"), itertools.product("NTC", repeat=2))
def test_transpositions_in_both_orders(anygemm, op_a, op_b, orders):
    a, b = whole_numbers(7, 9, complex), whole_numbers(9, 5, complex)
    stored_a, stored_b = np.array(APPLY[op_a](a), order=orders[0]), np.array(APPLY[op_b](b), order=orders[1])
    assert_array_equal(anygemm.multiply(stored_a, stored_b, "--trans", op_a + op_b, "--alpha=2-4i"), (2 - 4j) * a @ b)


@pytest.mark.parametrize(
    ("type_a", "type_b", "result"),
    [
        ("f4", "f4", "f4"),
        ("f4", "f8", "f8"),
        ("f2", "f2", "f4"),
        ("f2", "i1", "f4"),
        ("f2", "f8", "f8"),
        ("f4", "u2", "f4"),
        ("f4", "i4", "f8"),
        ("f4", "c8", "c8"),
        ("f8", "c8", "c16"),
        ("c8", "i2", "c8"),
        ("c8", "u4", "c16"),
        ("i1", "i1", "f8"),
        ("?", "?", "f8"),
        ("?", "f4", "f4"),
        ("u1", "i8", "f8"),
        ("u8", "c16", "c16"),
    ],
)
@pytest.mark.parametrize("order", "<>")
def test_promotion(anygemm, type_a, type_b, result, order):
    a, b = whole_numbers(3, 4, order + type_a), whole_numbers(4, 2, order + type_b)
    c = anygemm.multiply(a, b)
    assert c.dtype == result
    assert_array_equal(c, a.astype(result) @ b.astype(result))


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_extreme_integers(anygemm, dtype):
    a = np.array([[np.iinfo(dtype).min], [np.iinfo(dtype).max]], dtype)
    assert_array_equal(anygemm.multiply(a, [[1]]), a.astype(float))


def test_every_float16(anygemm):
    a = np.arange(2**16, dtype="u2").view("f2")[:, None]
    with np.errstate(invalid="ignore"):
        assert_array_equal(anygemm.multiply(a, [[1.0]]), a.astype(float))


@pytest.mark.parametrize(("m", "n", "k"), [(0, 3, 2), (3, 0, 2), (3, 2, 0), (0, 0, 0), (0, 0, 2**40)])
@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_empty_matrices(anygemm, m, n, k, dtype):
    c = anygemm.multiply(np.zeros((m, k), dtype), np.zeros((k, n), dtype))
    assert c.shape == (m, n)
    assert not c.any()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, -1.5) for text in ["-1.5", "-15e-1", "-1.5D0", " -1.5 ", "(-1.5)", "-1.5+0j"]],
        *[(text, 2 - 4j) for text in ["2-4i", "2-4j", "(2-4j)", "2 - 4I", "+2-4*i", "2.0 - 4.0im", "(2, -4)"]],
        *[("i", 1j), ("-j", -1j), (".5j", 0.5j), ("1e+1+1e+1i", 10 + 10j), ("-1+i", -1 + 1j), ("0", 0)],
    ],
)
def test_spellings_of_scalars(anygemm, text, value):
    c = anygemm.multiply([[1.0]], [[1.0]], "--alpha", text)
    assert c == value
    assert np.iscomplexobj(c) == isinstance(value, complex)


@pytest.mark.parametrize("text", ["1,5", "two", "2+3", "2i+3i", "(2", "2*", "--2", "2 4i", "1e999", "(1,2i)", " "])
def test_bad_scalars(anygemm, text):
    assert f"--alpha: '{text}' is not a number" in anygemm.error(Exit.USAGE, *MULTIPLY, f"--alpha={text}")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2", "c8"])
def test_beta_scales_the_output(anygemm, order, dtype):
    a, b, c = whole_numbers(3, 4, "f4"), whole_numbers(4, 2, "f4"), whole_numbers(3, 2, dtype)
    np.save("c.npy", np.array(c, order=order))
    result = anygemm.multiply(a, b, "--beta", "-2")
    assert result.dtype == np.result_type(a, c)
    assert_array_equal(result, a @ b - 2 * c)


def test_beta_scales_a_named_file_and_leaves_it(anygemm):
    a, b, c = whole_numbers(3, 0), whole_numbers(0, 2), whole_numbers(3, 2)
    np.save("old.npy", c)
    assert_array_equal(anygemm.multiply(a, b, "--beta", "3i", "-c", "old.npy"), 3j * c)
    assert_array_equal(np.load("old.npy"), c)


def test_zero_beta_ignores_the_old_output(anygemm):
    np.save("c.npy", np.full((9, 9), np.nan))
    assert anygemm.multiply([[2.0]], [[3.0]], "--beta", "0") == 6


def test_mismatches_name_the_files_and_shapes(anygemm):
    np.save("a.npy", np.ones((3, 4)))
    np.save("b.npy", np.ones((4, 5)))
    message = anygemm.error(Exit.BAD_INPUT, *MULTIPLY, "--trans", "tn")
    assert "'a.npy' transposed is 4 x 3, and 'b.npy' is 4 x 5" in message
    assert "-c names another file" in anygemm.error(Exit.BAD_INPUT, *MULTIPLY, "--beta", "1")
    message = anygemm.error(Exit.BAD_INPUT, *MULTIPLY, "--beta", "1", "-c", "b.npy")
    assert "'b.npy' is 4 x 5, but the product is 3 x 5" in message
    assert "--beta" in anygemm.error(Exit.USAGE, *MULTIPLY, "-c", "b.npy")


@pytest.mark.parametrize(
    ("flags", "gpus", "place"),
    [("", 0, "the CPU"), ("--offload always", 1, "1 GPU"), ("--offload always --devices all", 3, "3 GPUs")],
)
def test_says_where_the_product_ran(simulated, flags, gpus, place):
    a, b = whole_numbers(9, 7), whole_numbers(7, 8)
    assert_array_equal(simulated.multiply(a, b, *flags.split()), a @ b)
    assert simulated.json(*MULTIPLY, *flags.split())["report"]["gpus"] == gpus
    assert f" on {place};" in simulated.text(*MULTIPLY, *flags.split())


def test_residue_route_from_mapped_files(simulated):
    a, b = whole_numbers(40, 300) + 9, whole_numbers(300, 30) + 9
    assert_array_equal(simulated.multiply(a, b, "--route", "residue"), a @ b)
    result = simulated.json(*MULTIPLY, "--route", "residue")
    assert result["size"] == {"m": 40, "n": 30, "k": 300, "batch": 1}
    assert result["report"]["route"] == "residue"
    assert result["report"]["staged_bytes"] == a.nbytes + b.nbytes + (a @ b).nbytes
