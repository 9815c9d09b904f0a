"""Netlib's testers, from Debian's packages."""

from dataclasses import replace

import netlib
import pytest
from launcher import require


def run(launcher, name, **options):
    tester = netlib.TESTERS[name]
    require(tester.program(netlib.DEBIAN_FOLDER), f"lib{tester.package}-test")
    return netlib.run(tester, launcher.library, launcher.environment, **options)


@pytest.mark.parametrize("name", netlib.TESTERS)
def test_passes(forced, name):
    outcome = run(forced, name)
    assert outcome.problems == []
    assert (outcome.routes["gpu vendor"] > 0) == forced.is_simulated


@pytest.mark.parametrize("name", ["blas-z", "cblas-d", "lapack-d"])
def test_passes_on_simulated_residues(simulated, name):
    scope = replace(netlib.SCOPES["brief"], blas_sizes=(1, 9))
    outcome = run(simulated.with_variables(ANYGEMM_ROUTE="residue"), name, scope=scope)
    assert outcome.problems == []
    assert outcome.routes["gpu residue"] > 0


@pytest.mark.parametrize("name", ["blas-z", "cblas-d", "cblas64-z"])
def test_calls_left_to_the_programs_cpu_blas_pass_and_count_once(no_gpu, name):
    outcome = run(no_gpu, name, offload="auto")
    assert (outcome.problems, list(outcome.routes)) == ([], ["application BLAS"])


def test_a_wrong_cpu_result_is_noticed(no_gpu):
    tester = netlib.TESTERS["blas-d"]
    require(tester.program(netlib.DEBIAN_FOLDER), "libblas-test")
    libraries = f"{no_gpu.library}:{no_gpu.build}/lib/libflawed_blas.so"
    flawed = no_gpu.with_variables(BLAS_FLAW="wrong at 49")
    outcome = netlib.run(tester, libraries, flawed.environment, scope=netlib.Scope(blas_sizes=(49,)))
    assert "gemm did not pass the computational tests" in outcome.problems
