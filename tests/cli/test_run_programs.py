"""Unmodified programs under `anygemm run`: scripts, MPI jobs, a faulty BLAS, and those that show no call."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import calls_by_file, files_in, read_report


def numpy(code):
    return sys.executable, "-c", f"import numpy as np; a, b = np.ones((300, 500)), np.ones((500, 400))\n{code}"


def compiled(source, *flags):
    subprocess.run([os.environ.get("CC", "cc"), "-xc", "-", "-o", "app", *flags], input=source, text=True, check=True)
    return "./app"


@pytest.fixture(params=["mock", "Open MPI"])
def mpirun(request):
    """Starts two ranks of the command that follows."""
    if request.param == "mock":
        return "sh", "-c", 'for rank in 0 1; do OMPI_COMM_WORLD_RANK=$rank "$@" & done; wait', "sh"
    if shutil.which("mpirun.openmpi") is None:
        pytest.skip("no Open MPI")
    flags = "-n 2 --oversubscribe --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo"
    return "mpirun.openmpi", *flags.split()


@pytest.fixture
def by_rank(ledger_user):
    """A command that makes one call more than its rank."""
    return "sh", "-c", 'exec "$0" pass:$((OMPI_COMM_WORLD_RANK + 1))', ledger_user.path


def test_a_script_and_its_children_count_together(anygemm):
    command = ("sh", "-c", '"$@" & mkdir in && cd in && "$@"; wait; ls', "sh", *numpy("a @ b"))
    result = anygemm.with_environment(ANYGEMM_REPORT="r.json").run("run", "--", *command)
    assert "2 calls from 2 processes" in result.stderr
    (line,) = read_report()["shapes"]
    assert (line["calls"], line["k"], line["where"]) == (2, 500, "application")
    assert files_in("in") == []


def test_workers_of_a_pool_are_counted(anygemm):
    code = "import multiprocessing as mp\ndef f(_): a @ b\nwith mp.get_context('fork').Pool(2) as p: p.map(f, range(7))"
    assert anygemm.observe(*numpy(code))[1]["calls"] == 7


def test_arrays_copied_again_and_again(simulated):
    code = "c = np.empty((300, 400)); print(hex(a.ctypes.data), file=open('a', 'w'))\nfor _ in 'xyz': np.dot(a, b, c)"
    text, report = simulated.observe(*numpy(code), flags=("--offload", "always", "--route", "vendor"))
    assert report["gpu_calls"] == 3
    assert report["bytes_moved"] == sum(array["bytes"] for array in report["repeated_copies"]) == 3 * 8 * 470_000
    assert Path("a").read_text().strip() in text


def test_a_dry_run_moves_nothing(simulated):
    code = "assert (a @ b == 500).all() and 'libanygemm_sim' not in open('/proc/self/maps').read(); a @ a.T"
    _, report = simulated.observe(*numpy(code), flags=("--dry-run", "--offload", "always"))
    assert (report["calls"], report["served_calls"], report["estimate"]["card"]) == (2, 0, "H100")
    assert {line["routine"] for line in report["shapes"] if line["estimated_seconds"] > 0} == {"gemm", "syrk"}


def test_verify_catches_a_planted_fault(anygemm, with_blas_fault):
    source = """void dgemm_(void*, ...); double a[20 * 40], c[20 * 20], one = 1; int n = 20, k = 40;
        int main() { a[0] = 1; dgemm_("N", "T", &n, &n, &k, &one, a, &n, a, &n, &one, c, &n); }"""
    app = compiled(source, "-lopenblas")
    assert anygemm.observe(app, flags=("--verify",))[1]["served_calls"] == 1
    faulty = with_blas_fault("zeros")
    result = faulty.run("run", "--verify", "--report", "r.json", "--", app)
    heading, message = result.stderr.splitlines()[-2:]
    assert "WRONG RESULT" in heading
    assert "20 x 20 x 40" in message
    assert "A pageable, B pageable, C pageable" in message
    assert read_report()["failed_checks"] == 1


def test_run_under_mpirun(anygemm, mpirun, by_rank):
    command = [*mpirun, anygemm.path, "run", "--report", "r.json", "--", *by_rank]
    result = subprocess.run(command, env=anygemm.environment, capture_output=True, text=True, check=True)
    labels = [line.partition(":")[0] for line in result.stderr.splitlines() if line.startswith("anygemm")]
    assert sorted([labels[:3], labels[3:]]) == [["anygemm[rank 0]"] * 3, ["anygemm[rank 1]"] * 3]
    assert calls_by_file() == {"r.rank0.json": 1, "r.rank1.json": 2}


def test_mpirun_under_run(anygemm, mpirun, by_rank):
    anygemm.observe(*mpirun, *by_rank)
    assert calls_by_file() == {"r.json": 3, "r.rank0.json": 1, "r.rank1.json": 2}


@pytest.mark.parametrize(
    ("source", "flags", "mode", "cause"),
    [
        ("int main() {}", ["-static"], 0o755, "statically linked"),
        ("void dgemm_() {} int main() { dgemm_(); }", [], 0o755, "its own dgemm_"),
        ("int main() {}", [], 0o4755, "setuid"),
        ("void _exit(int); int main() { _exit(0); }", [], 0o755, "_exit"),
        (
            'void dpotrf_(void*, ...); double a = 4; int n = 1, e; int main() { dpotrf_("L", &n, &a, &n, &e); }',
            ["-lopenblas"],
            0o755,
            "OpenBLAS's own LAPACK",
        ),
    ],
)
def test_why_no_call_was_seen(anygemm, source, flags, mode, cause):
    Path(compiled(source, *flags)).chmod(mode)
    text, report = anygemm.with_environment(PATH=str(Path.cwd())).observe("app")
    assert report["calls"] == 0
    assert cause in text
    assert cause in report["notes"][0]


def test_a_program_that_calls_anygemm_itself(anygemm):
    text, _ = anygemm.observe(anygemm.path, "bench", "8", "--seconds", "0")
    assert "uses anygemm's own interface" in text


def test_threads_in_turn_share_one_file(anygemm, ledger_user):
    command = ("sh", "-c", '"$@" && ls "$ANYGEMM_RUN_FOLDER"', "sh", ledger_user.path, *["thread:1"] * 20)
    assert len(anygemm.run("run", "--", *command).stdout.split()) == 1
