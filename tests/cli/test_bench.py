import itertools
import json

import pytest
from program import Exit

BENCH = ("bench", "--seconds", "0", "--rounds", "1")
TYPES = ["float32", "float64", "complex64", "complex128", "float16", "bfloat16", "int8"]


@pytest.mark.parametrize("machine", ["anygemm", "simulated"])
def test_every_type_and_transposition(request, machine):
    pairs = ["".join(pair) for pair in itertools.product("NTC", repeat=2)]
    program = request.getfixturevalue(machine)
    rows = program.json(*BENCH, "--type", ",".join(TYPES), "--trans", ",".join(pairs), "13x11x70")["results"]
    assert [(row["type"], row["trans"]) for row in rows] == list(itertools.product(TYPES, pairs))
    for row, side in itertools.product(rows, ["anygemm", "vendor"]):
        assert row["samples"] == 13 * 11
        error = row[side]["rms_error"]
        assert error == 0 if row["type"] == "int8" else 0.01 < error < 2


def test_the_vendor_gets_int8_with_none_one_or_both_operands_repacked(simulated):
    rows = simulated.json(*BENCH, "13x11x64", "--type", "i8", "--trans", "TN,NN,TT,NT")["results"]
    assert [row["vendor"]["rms_error"] for row in rows] == [0] * 4


@pytest.mark.parametrize("memory", ["pageable", "pinned"])
def test_host_operands(simulated, memory):
    flags = ("--operands", memory, "--offload", "always", "--type", "z,i8", "--trans", "NN,CT")
    result = simulated.json(*BENCH, "13x11x70", *flags)
    assert result["operands"] == memory
    for row in result["results"]:
        assert row["report"]["gpus"] == 1
        assert row["report"]["staged_bytes"] >= (13 + 11) * 70
        assert all(row[side]["rms_error"] < 2 and row[side]["first_seconds"] > 0 for side in ("anygemm", "vendor"))


@pytest.mark.parametrize(
    ("flags", "place"),
    [("", "the CPU"), ("--offload always", "1 GPU"), ("--offload always --devices gpu:1,2", "2 GPUs")],
)
def test_table_shows_first_calls_and_where_the_product_ran(simulated, flags, place):
    table = simulated.text(*BENCH, "16", "-t", "d", "--operands", "pageable", *flags.split())
    assert "first call" in table
    assert place in table.splitlines()[-1]


@pytest.mark.parametrize(("machine", "seconds"), [("anygemm", 0.4), ("simulated", 1)])
def test_default_turn(request, machine, seconds):
    assert request.getfixturevalue(machine).json("bench", "8", "-t", "d", "--rounds", "1")["seconds"] == seconds


def test_rates_count_eight_operations_for_complex(anygemm):
    real, complex_ = anygemm.json(*BENCH, "10x20x30")["results"]
    for row, operations in [(real, 2 * 6000), (complex_, 8 * 6000)]:
        assert row["anygemm"]["tflops"] * 1e12 * row["anygemm"]["seconds"] == pytest.approx(operations)
        assert row["speedup"] == pytest.approx(row["anygemm"]["tflops"] / row["vendor"]["tflops"])


def test_operands_longer_than_the_pool(anygemm):
    rows = anygemm.json(*BENCH, "-t", "d", "--trans", "NT", "3x2x1500000", "2500000x2x1", "--samples", "100")["results"]
    assert [(row["samples"], row["passed"]) for row in rows] == [(6, True), (100, True)]


def test_seed_and_phi_decide_the_data(anygemm):
    def error(*flags):
        return anygemm.json(*BENCH, "-t", "d", "20", *flags)["results"][0]["anygemm"]["rms_error"]

    assert error("--seed", "7") == error("--seed", "7")
    assert len({error(), error("--seed", "7"), error("--phi", "2")}) == 3


def test_table_shows_the_route(simulated):
    real, complex_ = simulated.text(*BENCH, "40x30x300", "--route", "residue").splitlines()[-2:]
    assert real.split()[:3] == ["float64", "40x30x300", "NN"]
    assert complex_.split()[:3] == ["complex128", "40x30x300", "NN"]
    assert all("residue, 1" in row and "moduli" in row and "refused" in row for row in (real, complex_))


@pytest.mark.parametrize("machine", ["anygemm", "simulated"])
def test_default_shape(request, machine):
    result = request.getfixturevalue(machine).json(*BENCH, "--samples", "16")
    assert [row["type"] for row in result["results"]] == ["float64", "complex128"]
    assert result["passed"]


@pytest.mark.parametrize("fault", ["zeros", "nothing"])
def test_wrong_and_unwritten_results_fail(with_blas_fault, fault):
    result = with_blas_fault(fault).run(*BENCH, "20", "--json")
    assert result.returncode == Exit.WRONG_RESULT
    assert "float64 20x20x20 NN" in result.stderr
    document = json.loads(result.stdout)
    assert not document["passed"]
    assert [row["passed"] for row in document["results"]] == [False, True]


def test_operands_beyond_the_card(simulated):
    assert "gpu:1" in simulated.error(Exit.OUT_OF_MEMORY, *BENCH, "200000", "-t", "d")
