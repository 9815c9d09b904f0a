"""Unmodified programs of others under `anygemm run`."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from launcher import require

NUMPY_PROGRAM = Path(__file__).with_name("numpy_program.py")


def wheels_python(launcher):
    return require(launcher.build / "numpy-wheel/bin/python", "NumPy's wheel, which scripts/test fetches,")


@pytest.mark.parametrize("origin", ["system", "wheel"])
def test_numpy(forced, origin):
    run = forced.under_run(wheels_python(forced) if origin == "wheel" else sys.executable, NUMPY_PROGRAM)
    where = {"gpus": int(forced.is_simulated)}
    assert (run.report["calls"], run.calls(routine="gemm", **where), run.calls(routine="syrk", **where)) == (16, 12, 4)
    assert ("numpy-wheel" in run.out) == (origin == "wheel")


def test_numpys_wheel_keeps_its_own_blas_for_small_calls(no_gpu):
    run = no_gpu.under_run(wheels_python(no_gpu), NUMPY_PROGRAM)
    assert (run.report["calls"], run.report["served_calls"]) == (16, 0)


def test_hpl(forced):
    hpcc = require(shutil.which("hpcc"), "hpcc")
    # hpcc reads the first word of each line. These are HPL's, for n = 200 in blocks of 32 on one process.
    values = "- - - 8  1 200  1 32  0 1 1 1  16.0  1 2  1 4  1 2  1 1  1 1  1 1  2 64 0 0 1 8  -  0 0 0 0"
    (forced.folder / "hpccinf.txt").write_text("\n".join(values.split()) + "\n")
    # Open MPI then needs no daemon and no network.
    alone = forced.with_variables(OMPI_MCA_ess_singleton_isolated=1, OMPI_MCA_pml="ob1", OMPI_MCA_btl="self")
    run = alone.under_run(hpcc)
    output = (forced.folder / "hpccoutf.txt").read_text()
    assert re.search(r"\|\|Ax-b\|\|_oo/.* PASSED", output)
    assert "Success=1" in output
    assert "FAILED" not in output
    assert min(run.calls(routine="gemm", k=32), run.calls(routine="trsm")) >= 200 // 32
    assert run.report["served_calls"] == run.report["calls"]
    assert (run.report["gpu_calls"] > 0) == forced.is_simulated
