#!/usr/bin/env python3
"""Runs Netlib's BLAS, CBLAS and LAPACK testers with every call forced through the BLAS drop-in.

The testers exit with 0 whatever they find, so their output is judged, and compared with the drop-in's report.
ANYGEMM_DEVICES, ANYGEMM_ROUTE and the other settings come from the environment. Only the standard library is needed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

DEBIAN_FOLDER = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "")
LAPACK_PATH = re.compile(r"^([SDCZ][A-Z][A-Z0-9])\b.*\n", re.MULTILINE)
BAD_NEWS = re.compile(r"\*\*\*|fail|suspect|fatal|abandon|illegal|not recognized|anygemm", re.IGNORECASE)


@dataclass
class Scope:
    """What to change in the testers' own input. An empty field changes nothing."""

    blas_sizes: tuple = ()  # Up to 65.
    lapack_lists: dict = field(default_factory=dict)
    lapack_paths: tuple = ()  # Then without their drivers.


SCOPES = {
    # For a GPU, where each tiny call takes long. The paths are those rich in level-3 calls.
    "brief": Scope((0, 1, 7, 35), {"M": [0, 13], "N": [0, 13], "NRHS": [3], "NB": [4]}, ("GE", "PO", "TR")),
    "usual": Scope((), {"M": [0, 1, 3, 30], "N": [0, 1, 3, 30], "NRHS": [3], "NB": [4]}),
    "full": Scope(),
}


@dataclass
class Outcome:
    problems: list[str]
    routes: Counter = field(default_factory=Counter)  # Calls by "place route".
    seconds: float = 0


def set_values(text, name, values):
    """Replaces a list in a tester's input, and its length on the line before."""
    line = f"{len(values)}\n{' '.join(map(str, values))}"
    text, count = re.subn(rf"^.*number of values of {name}\b.*\n.*", line, text, flags=re.IGNORECASE | re.MULTILINE)
    if count != 1:
        raise ValueError(f"the tester's input has {count} lists of {name}")
    return text


@dataclass
class Blas:
    letter: str
    cblas: bool = False
    package: str = "blas"  # "blas64" has 64-bit integers under the plain names.

    def __str__(self):
        return f"{'c' * self.cblas}{self.package}-{self.letter}"

    def program(self, folder):
        return folder / self.package / (f"x{self.letter}cblat3" if self.cblas else f"xblat3{self.letter}")

    def routines(self):
        return ["gemm", "trsm", "syrk"] + ["herk"] * (self.letter in "cz")

    def input(self, folder, scope):
        text = (folder / self.package / f"{self.letter}{'in3' if self.cblas else 'blat3.in'}").read_text()
        text = re.sub(r"(?i)(symm|hemm|trmm|r2k)( +)T", r"\1\2F", text)  # The drop-in does not serve these.
        return set_values(text, "N", scope.blas_sizes) if scope.blas_sizes else text

    def judge(self, _input, output, calls):
        for routine in self.routines():
            passed = rf"(?i){self.letter}{routine} +PASSED THE"
            if not re.search(f"{passed} TESTS OF ERROR-EXITS", output):
                yield f"{routine} did not pass the tests of error exits"
            counts = re.findall(rf"{passed} [A-Z -]*COMPUTATIONAL TESTS \( *(\d+) CALLS", output)
            if len(counts) != (2 if self.cblas else 1):
                yield f"{routine} did not pass the computational tests"
            elif calls[routine] != (made := sum(map(int, counts))):
                yield f"the tester made {made} calls of {routine}, and the drop-in saw {calls[routine]}"


@dataclass
class Lapack:
    package = "lapack"
    letter: str

    def __str__(self):
        return f"lapack-{self.letter}"

    def program(self, folder):
        return folder / "lapack" / f"xlintst{self.letter}"

    def input(self, folder, scope):
        text = (folder / "lapack" / f"{self.letter}test.in").read_text()
        for name, values in scope.lapack_lists.items():
            text = set_values(text, name, values)
        if scope.lapack_paths:
            text = LAPACK_PATH.sub(lambda line: line[0] if line[1][1:] in scope.lapack_paths else "", text)
            text = re.sub(r"T(?= +Put T to test the driver)", "F", text)
        return text

    def judge(self, given, output, calls):
        paths = [path.replace("QP", "Q3") for path in LAPACK_PATH.findall(given)]  # As the output names them.
        passed = set(re.findall(r"All tests for (\w+) +(?:routines|drivers) +passed the threshold", output))
        yield from (f"{path} did not pass the threshold" for path in paths if path not in passed)
        for path in (self.letter.upper() + name for name in ("GE", "PO", "TR")):
            if not re.search(rf"{path} routines passed the tests of the error exits", output):
                yield f"{path} did not pass the tests of error exits"
        for routine in ("gemm", "trsm", "herk" if self.letter in "cz" else "syrk"):
            if calls[routine] == 0:
                yield f"the drop-in saw no call of {routine}"


TESTERS = {
    str(tester): tester
    for tester in (
        *(kind for letter in "zdcs" for kind in (Blas(letter, cblas=True), Lapack(letter), Blas(letter))),
        Blas("d", package="blas64"),
        Blas("z", cblas=True, package="blas64"),
    )
}


def run(tester, library, environment, folder=DEBIAN_FOLDER, scope=SCOPES["usual"], patience=300, offload="always"):
    # The testers need the reference libraries: OpenBLAS's LAPACK does not call the exported names.
    search = [str(folder / name) for name in ("blas", "blas64", "lapack")] + [environment.get("LD_LIBRARY_PATH")]
    given = tester.input(folder, scope)
    with tempfile.TemporaryDirectory() as scratch:
        report_file = Path(scratch, "report.json")
        settings = {
            "LD_PRELOAD": str(library),
            "LD_LIBRARY_PATH": ":".join(filter(None, search)),
            "ANYGEMM_OFFLOAD": offload,
            "ANYGEMM_REPORT": str(report_file),
        }
        start = time.monotonic()
        try:
            process = subprocess.run(
                tester.program(folder),
                input=given,
                env=environment | settings,
                cwd=scratch,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=patience,
            )
        except subprocess.TimeoutExpired:
            return Outcome(["it did not end in time"], seconds=patience)
        output = process.stdout + "".join(file.read_text() for file in Path(scratch).glob("*.out"))
        if process.returncode != 0 or not report_file.exists():
            return Outcome([f"it ended with status {process.returncode}, or without a report", output[-2000:]])
        report = json.loads(report_file.read_text())

    outcome = Outcome([line for line in output.splitlines() if BAD_NEWS.search(line)], seconds=time.monotonic() - start)
    calls = Counter()
    for shape in report["shapes"]:
        calls[shape["routine"]] += shape["calls"]
        outcome.routes[f"{shape['where']} {shape['route'] or 'BLAS'}"] += shape["calls"]
    outcome.problems += tester.judge(given, output, calls)
    if offload == "always":
        outcome.problems += {f"passed on: {shape['reason']}" for shape in report["shapes"] if shape["route"] is None}
    if "end of tests" not in output.lower():
        outcome.problems.append("it stopped early")
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("testers", nargs="*", default=list(TESTERS), help=f"of {', '.join(TESTERS)}; by default all")
    parser.add_argument("--library", type=Path, default=Path(__file__).parents[2] / "build/lib/libanygemm_blas.so")
    parser.add_argument("--folder", type=Path, default=DEBIAN_FOLDER, help="holds Debian's blas/, blas64/ and lapack/")
    parser.add_argument("--scope", choices=SCOPES, default="usual", help="full is the testers' own input")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--patience", type=float, default=300, help="seconds after which a tester is ended")
    options = parser.parse_args()
    if unknown := set(options.testers) - set(TESTERS):
        parser.error(f"no such tester: {', '.join(unknown)}")

    def run_named(name):
        library, folder = options.library.resolve(), options.folder.resolve()
        return run(TESTERS[name], library, dict(os.environ), folder, SCOPES[options.scope], options.patience)

    def listed(routes):
        return ", ".join(f"{route}: {calls}" for route, calls in sorted(routes.items()))

    total, failures = Counter(), 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for name, outcome in zip(options.testers, pool.map(run_named, options.testers), strict=True):
            verdict = "FAIL" if outcome.problems else "pass"
            line = f"{verdict} {name:<10}{outcome.seconds:5.1f} s  {listed(outcome.routes)}"
            print(line, *outcome.problems[:8], sep="\n     ", flush=True)
            total += outcome.routes
            failures += bool(outcome.problems)
    print(f"{failures} of {len(options.testers)} failed; {listed(total)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
