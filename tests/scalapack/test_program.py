"""Who runs the calls of program.c, which checks their results itself."""

import pytest
from launcher import require

TOO_SMALL = "it is too small to gain"


@pytest.fixture
def program(no_gpu):
    return require(no_gpu.launcher.build / "bin/scalapack_program", "libscalapack-openmpi-dev")


def test_grid_orders_empty_ranks_and_nan(forced, program):
    run = forced.run(7, program, "orders", "empty_ranks", "after_nan")
    assert run.report["calls"] == run.report["served_calls"] == run.calls(interface="scalapack") == 3 * 6 + 4 + 2 * 4
    assert (run.report["gpu_calls"] > 0) == forced.launcher.is_simulated


def test_grids_leak_no_communicator(forced_on_cpu, program):
    assert forced_on_cpu.run(2, program, "many_grids").calls(where="cpu") == 2 * 5000


def test_bad_arguments_reach_the_handler_on_every_rank(forced_on_cpu, program):
    run = forced_on_cpu.run(3, program, "bad_everywhere", "bad_on_one_rank", "outside_the_grid")
    assert run.report["calls"] == run.calls(where="cpu") == 2 * 2


def test_by_default_only_large_calls_are_taken_and_start_no_gpu(simulated, program):
    run = simulated.run(2, program, "small", "thin", "short_blocks", "large", "bad_everywhere", "bad_on_one_rank")
    assert run.calls(m=20, reason=TOO_SMALL) == 2
    assert run.calls(k=48, reason="it is too thin to gain") == 2
    assert run.calls(k=40, where="cpu") == 2
    assert run.calls(m=512, where="cpu") == 2 * 2
    assert run.calls(interface="blas") == 0
    assert sum(shape["operations"] for shape in run.report["shapes"] if shape["m"] == 20) == 2 * 20**3
    assert "pgemm" in run.err


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("ANYGEMM_OFFLOAD=never", "ANYGEMM_OFFLOAD is never"),
        ("ANYGEMM_DRY_RUN=1", "this is a dry run"),
        ("ANYGEMM_MEMORY=plenty", "a setting is invalid"),
        ("ANYGEMM_DEVICES=gpu", "the engine did not start on another rank"),
        ("ANYGEMM_TRANSPORT=pigeon", "the distributed engine did not start"),
    ],
)
def test_one_ranks_setting_makes_all_pass_on(forced_on_cpu, program, setting, reason):
    command = (program, "small", "large")
    run = forced_on_cpu.run(1, *command, ":", "-n", "1", "env", setting, *command)
    assert run.report["calls"] == run.calls(where="application") == 2 * 2
    assert reason in run.reasons()


def test_a_large_call_notices_a_region_on_one_rank_even_in_a_dry_run(simulated, program):
    run = simulated.with_variables(ANYGEMM_DRY_RUN=1).run(2, program, "large_region")
    assert run.report["served_calls"] == 2


def test_a_small_call_in_a_region_needs_the_offload_forced(simulated, forced_on_sim, program):
    assert forced_on_sim.run(2, program, "small_region").report["served_calls"] == 2
    assert "needs ANYGEMM_OFFLOAD=always" in simulated.run(2, program, "small_region", status=1).err


def test_other_programs_load_neither_mpi_nor_the_engine(no_gpu):
    maps = no_gpu.launcher.under_run("cat", "/proc/self/maps").out
    assert "libanygemm_scalapack.so" in maps
    assert [name for name in ("libmpi", "libanygemm.so", "libanygemm_mpi", "libstdc++") if name in maps] == []
