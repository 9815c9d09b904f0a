"""Netlib's testers, from Debian's scalapack-mpi-test. They exit with 0 whatever happens, so their output is read."""

import itertools
import random
import re
from pathlib import Path

import pytest
from launcher import require

GRIDS = [(2, 2), (1, 3), (2, 1)]
ALARMS = re.compile(r"SUSPECT|FAILED(?! +SKIPPED)|\*\*\* ERROR|\bNaN\b")
OTHER_ROUTINES = ["SYMM", "HEMM", "SYRK", "HERK", "SYR2K", "HER2K", "TRMM", "TRSM", "GEADD", "TRADD"]


def find_tester(name, mpi="openmpi"):
    return require(next(Path("/usr/lib").glob(f"*/scalapack/{mpi}-tests/{name}"), None), "scalapack-mpi-test")


def columns(rows):
    """The testers read a line for each parameter, with a value for each case."""
    return [" ".join(map(str, column)) for column in zip(*rows, strict=True)]


def make_problems():
    """Each pair of ops, with operands that are dealt out, and again with one that is replicated in one or both ways."""
    draw = random.Random(5).randint
    replicas = itertools.cycle(itertools.product(range(3), [(-1, 0), (0, -1), (-1, -1)]))
    problems = []
    for has_replica, (op_a, op_b) in itertools.product([False, True], itertools.product("NTC", repeat=2)):
        replica, its_sources = next(replicas) if has_replica else (None, None)
        problem = ["'N'", "'L'", f"'{op_a}'", f"'{op_b}'", "'U'", draw(1, 24), draw(1, 24), draw(1, 24)]
        for operand in range(3):
            sources = its_sources if operand == replica else (0, 0)
            problem += [33, 34, *(draw(1, 7) for _ in range(4)), *sources, draw(1, 9), draw(1, 9)]
        problems.append(problem)
    return problems


PROBLEMS = make_problems()


def run_pblas(job, letter, grids=GRIDS, mpi="openmpi", checks_errors=True):
    is_complex = letter in "CZ"
    scalars = ["(2.0, -4.0)", "(3.0, -2.0)"] if is_complex else [2.0, 3.0]
    others = [name for name in OTHER_ROUTINES if is_complex or not name.startswith("HE")]
    lines = ["'PBLAS'", "'anygemm'", "'unused'", 6, "F", "FT"[checks_errors], 0, 10, 16.0, 10]
    lines += [len(grids), *columns(grids), *scalars, len(PROBLEMS), *columns(PROBLEMS)]
    lines += [f"P{letter}GEMM  T", *(f"P{letter}{name:6}F" for name in others)]
    (job.launcher.folder / f"P{letter}BLAS3TST.dat").write_text("".join(f"{line}\n" for line in lines))
    program = find_tester(f"PBLAS/{letter.lower()}pb3tst", mpi)
    ranks = max(rows * cols for rows, cols in grids)
    run = job.run(ranks, program) if ranks > 1 else job.launcher.under_run(program)

    total = str(len(grids) * len(PROBLEMS))
    assert re.findall(rf"\| +P{letter}GEMM +(\d+) +(\d+) +(\d+) +(\d+)", run.out) == [(total, total, "0", "0")], run.out
    assert ALARMS.findall(run.out + run.err) == [], run.out + run.err
    assert ("Error-exit tests completed" in run.out) == checks_errors
    return run


@pytest.mark.parametrize("letter", "SDCZ")
def test_pblas(forced, letter):
    run = run_pblas(forced, letter)
    expected = len(PROBLEMS) * sum(rows * cols for rows, cols in GRIDS)
    assert run.calls(interface="scalapack") == run.report["served_calls"] == run.report["calls"] == expected
    assert (run.report["gpu_calls"] > 0) == forced.launcher.is_simulated


def test_lu(forced):
    lines = ["'LU'", "'anygemm'", "'unused'", 6, 2, "13 31", "13 31", 2, "3 8", 1, 3, 1, 2]
    # With refinement, Debian 12's tester hangs in some runs even without a drop-in.
    lines += [len(GRIDS), *columns(GRIDS), 1.0, "F"]
    (forced.launcher.folder / "LU.dat").write_text("".join(f"{line}\n" for line in lines))
    run = forced.run(4, find_tester("xdlu"))
    counts = re.findall(r"(\d+) tests (?:completed and passed|completed and failed|skipped)", run.out)
    assert counts == [str(2 * 2 * len(GRIDS)), "0", "0"], run.out
    assert ALARMS.findall(run.out) == []
    assert run.calls(interface="scalapack", where="application") == 0
    assert run.calls(interface="scalapack") > 100


def test_a_program_with_another_mpi_keeps_its_scalapack(forced_on_cpu):
    run = run_pblas(forced_on_cpu, "D", grids=[(1, 1)], mpi="mpich", checks_errors=False)
    reason = "its MPI is not the one that anygemm was built against"
    assert run.calls(interface="scalapack") == run.calls(reason=reason) == len(PROBLEMS)
    assert run.calls(interface="blas", where="cpu") > 0
