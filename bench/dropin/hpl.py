#!/usr/bin/env python3
"""Times HPL on one process: plainly, under NVBLAS and under `anygemm run`. Each run must pass HPL's residual check.

Build HPL against a shared BLAS and without HPL_CALL_CBLAS, since NVBLAS takes only the Fortran names.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from contest import ContestError, MissingError, Way
from nvblas import nvblas_ways
from run import HERE, PLAIN, has_gpu, positive

# HPL reads the first word of each line: one size and one block on a 1 x 1 grid, right-looking, with no look-ahead.
INPUT = "- - - 6  1 {n}  1 {block}  0 1 1 1  16.0  1 2  1 4  1 2  1 2  1 1  1 0  2 64 0 0 1 8"
# Open MPI then needs no daemon and no network.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
ROW = "{:<30}{:>10}{:>10}{:>10}{:>10}"


def measure(way: Way, program: str, folder: Path) -> str:
    start = time.perf_counter()
    process = subprocess.run(
        [*way.launcher, program], cwd=folder, env=way.environment() | ALONE, capture_output=True, text=True
    )
    whole = time.perf_counter() - start
    solve = re.search(r"^W[RC]\S+(?: +\d+){4} +(\S+) +(\S+)", process.stdout, re.MULTILINE)
    residual = re.search(r"= *(\S+) \.+ PASSED", process.stdout)
    if process.returncode != 0 or not solve or not residual:
        raise ContestError(f"{way.name}: HPL did not pass\n{process.stdout[-1000:]}{process.stderr[-1000:]}")
    return ROW.format(way.name, f"{whole:.2f}", solve[1], f"{float(solve[2]):.1f}", f"{float(residual[1]):.4f}")


def compare(options: argparse.Namespace, folder: Path) -> None:
    program, report = str(options.program.resolve()), folder / "report.json"
    (folder / "HPL.dat").write_text("\n".join(INPUT.format_map(vars(options)).split()) + "\n")
    ours = Way("anygemm run", [str(options.build.resolve() / "bin/anygemm"), "run", "--report", str(report), "--"])
    rivals = list(nvblas_ways(program, options.nvblas, options.tiles, folder)) if has_gpu() else []

    print(ROW.format(f"n = {options.n}, block {options.block}", "whole, s", "solve, s", "GFLOP/s", "residual"))
    for way in (PLAIN, ours):
        print(measure(way, program, folder), flush=True)
    for way in rivals:
        try:
            print(measure(way, program, folder), flush=True)
        except ContestError as cause:  # NVBLAS with pinning can return wrong results.
            print(cause, flush=True)
    seen = json.loads(report.read_text())
    if seen["calls"] == 0:
        raise ContestError(f"anygemm saw no call: {' '.join(seen['notes'])}")
    on_gpus = sum(shape["operations"] for shape in seen["shapes"] if shape["where"] == "gpu")
    share = on_gpus / sum(shape["operations"] for shape in seen["shapes"])
    print(f"anygemm ran {seen['gpu_calls']} of {seen['calls']} calls on a GPU, with {share:.0%} of their operations")
    print(f"The calls took {seen['seconds']:.2f} s in all" + ("" if rivals else "; without a GPU, NVBLAS was left out"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("program", type=Path, help="HPL's xhpl")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the build tree")
    parser.add_argument("--n", type=positive, default=32768, help="the order of the system")
    parser.add_argument("--block", type=positive, default=2048, help="HPL's NB, the k of its products")
    parser.add_argument("--nvblas", type=Path, help="libnvblas.so, if it is not the CUDA toolkit's")
    parser.add_argument("--tiles", nargs="+", type=positive, default=[4096], help="NVBLAS's, to try")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder:
            compare(options, Path(folder))
    except (ContestError, MissingError, OSError, subprocess.CalledProcessError) as cause:
        print(f"FAILED: {cause}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
