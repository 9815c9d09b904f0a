"""The drop-in in the small programs beside this file. They check their own results, and exit with 2 on a wrong one."""

import re

import pytest
from launcher import require
from netlib import DEBIAN_FOLDER

NAMES = 11 * 22  # Namings times routines.
GPU_LIBRARY = re.compile(r"/lib(?:cuda|cublas|nvidia|anygemm_cuda|anygemm_sim)\S*")
TOO_SMALL = "it is too small to gain from a GPU"


def counts(run):
    return tuple(run.report[key] for key in ("calls", "served_calls", "gpu_calls"))


def all_served(launcher, calls):
    return (calls, calls, calls if launcher.is_simulated else 0)


def with_flaw(launcher, flaw, *scenarios, program="legacy"):
    blas = launcher.build / "lib/libflawed_blas.so"
    return launcher.with_variables(BLAS_FLAW=flaw).preloaded(program, *scenarios, blas=blas)


@pytest.fixture(params=["preloaded", "linked_ahead", "without_blas"])
def attached(request):
    """Runs a program with the drop-in attached in each of the ways."""
    if request.param == "preloaded":
        return lambda launcher, *arguments: launcher.preloaded(*arguments)
    return lambda launcher, program, *scenarios: launcher.linked(f"{program}_{request.param}", *scenarios)


@pytest.fixture
def reference_blas(request):
    """OpenBLAS itself does not survive a fork or an exit during another thread's call, nor does ASan's allocator."""
    if request.config.getoption("--sanitizers"):
        pytest.skip("sanitized")
    return require(DEBIAN_FOLDER / "blas/libblas.so.3", "libblas-test")


def test_every_name_goes_through_the_engine(forced, attached):
    run = attached(forced, "names", "results")
    assert len(set(run.out.split())) == NAMES
    assert counts(run) == all_served(forced, NAMES)


def test_every_name_works_by_default_whether_the_blas_has_it_or_not(no_gpu, attached):
    run = attached(no_gpu, "names", "results")
    assert (run.report["calls"], run.err) == (NAMES, "")


def test_calls_that_are_not_counted_are_right_too(simulated):
    uncounted = simulated.with_variables(ANYGEMM_REPORT="")
    assert len(uncounted.preloaded("names", "results").out.split()) == NAMES
    assert uncounted.preloaded("resident", "small", "region", "device_pointers").err == ""


def test_names_with_64_take_long_integers(forced):
    run = forced.linked("names_without_blas", "long_leading_dimensions")
    assert counts(run) == all_served(forced, 6 * 22)


def test_bad_arguments_reach_the_programs_handler_even_without_a_blas(no_gpu):
    run = no_gpu.linked("names_without_blas", "rejections")
    assert (len(run.out.split()), run.err) == (2 * NAMES, "")


@pytest.mark.parametrize("route", ["vendor", "residue"])
def test_nan_and_infinity_reach_only_their_entries(forced, route):
    run = forced.with_variables(ANYGEMM_ROUTE=route).preloaded("legacy", "not_finite")
    assert counts(run) == all_served(forced, 2)
    tried_residues = run.calls(route="residue") + run.calls(reason="the certificate refused the input")
    assert tried_residues == (forced.is_simulated and route == "residue")


def test_a_call_that_the_engine_refuses_goes_to_the_programs_blas(forced):
    run = forced.preloaded("legacy", "aliased")
    assert (run.reasons(), run.err) == ({"the engine does not take these arguments"}, "")


def test_a_routines_address_and_a_namesake_work(no_gpu):
    run = no_gpu.preloaded("neighbours")
    assert (run.out, counts(run)) == ("15 2.75\n", (1, 0, 0))


def test_a_wrapper_ahead_of_the_drop_in_is_not_taken_for_the_blas(no_gpu):
    wrapped = no_gpu.with_variables(LD_PRELOAD=f"{no_gpu.build}/lib/libflawed_blas.so:{no_gpu.library}")
    assert counts(wrapped.linked("legacy", "small")) == (10, 0, 0)


def test_a_driver_that_holds_no_operand_does_not_bring_in_cublas(no_gpu):
    driver = no_gpu.build / "tests/cublas/libcuda.so"
    if not driver.exists():
        pytest.skip("built without CUDA")
    run = no_gpu.preloaded("legacy", "small", "large", "print_mappings", blas=driver)
    assert "libanygemm.so" in run.out
    assert (set(GPU_LIBRARY.findall(run.out)), run.err) == ({"/libcuda.so"}, "")


def test_small_calls_load_nothing(simulated):
    run = simulated.preloaded("legacy", "small", "print_mappings")
    assert (counts(run), run.reasons()) == ((10, 0, 0), {TOO_SMALL})
    assert "libanygemm_blas.so" in run.out
    assert "libanygemm.so" not in run.out
    assert GPU_LIBRARY.findall(run.out) == []


def test_calls_that_look_alike_are_told_apart(no_gpu):
    run = no_gpu.preloaded("legacy", "look_alikes")
    assert (run.calls(), run.calls(reads_c=False), run.calls(k=3)) == (1200, 300, 300)
    assert all(shape["seconds"] > 0 for shape in run.report["shapes"])


def test_calls_that_repeat_are_still_sampled_for_their_time(no_gpu):
    run = with_flaw(no_gpu.with_variables(ANYGEMM_OFFLOAD="never"), "slow", "often")
    assert run.calls() == 508
    assert run.report["seconds"] >= 508 * 100e-6  # Each sleeps 110 us at least.


def test_a_sampled_call_that_is_held_up_counts_once(no_gpu):
    run = with_flaw(no_gpu.with_variables(ANYGEMM_OFFLOAD="never"), "stalls at 254", "often")
    assert 0.05 <= run.report["seconds"] < 0.05 * 127 / 2


def test_operations_add_up_over_hundreds_of_shapes(no_gpu):
    run = no_gpu.preloaded("legacy", "many_shapes")
    assert run.calls() == 10 * 9**3
    assert run.calls(exact=False) > 0
    assert sum(shape["operations"] for shape in run.report["shapes"]) == 10 * 2 * sum(range(10)) ** 3


@pytest.mark.parametrize("offload", ["", "always"])
def test_without_a_gpu_it_is_silent_and_writes_nothing(no_gpu, attached, offload):
    run = attached(no_gpu.with_variables(ANYGEMM_OFFLOAD=offload, ANYGEMM_REPORT=""), "legacy", "small", "large")
    assert (run.out, run.err, list(no_gpu.folder.iterdir())) == ("", "", [])


def test_a_gpu_is_started_once_it_would_have_paid(simulated):
    run = with_flaw(simulated, "slow", *["large"] * 12, "small")
    assert run.calls(reason=TOO_SMALL, m=8) == 10
    assert run.calls(m=400, route=None) >= 6
    assert run.report["gpu_calls"] >= 2


@pytest.mark.parametrize(("before", "is_offloaded"), [("small", False), ("device_pointers", True)])
def test_a_gpu_that_runs_already_need_not_be_paid_for(simulated, before, is_offloaded):
    run = with_flaw(simulated, "slow", before, *["large"] * 4, program="resident")
    assert (run.calls(m=400, where="gpu") > 0) == is_offloaded


@pytest.mark.parametrize(
    ("flaw", "scenario", "gpu_calls"),
    [("waits for pages", "managed", 56), ("waits twice at 20", "managed", 32), ("waits for pages", "look_alikes", 0)],
)
def test_small_calls_leave_the_cpu_while_it_is_slow_on_managed_memory(simulated, request, flaw, scenario, gpu_calls):
    if request.config.getoption("--sanitizers"):
        pytest.skip("sanitized")
    run = with_flaw(simulated, flaw, "device_pointers", scenario, program="resident")
    assert run.report["gpu_calls"] == 7 + gpu_calls


def test_looking_for_a_gpu_in_vain_is_silent(no_gpu):
    run = with_flaw(no_gpu, "slow", *["large"] * 12)
    assert (counts(run), run.err) == ((12, 0, 0), "")
    assert "there is no GPU to use" in run.reasons()


@pytest.mark.parametrize(("offload", "served"), [("auto", 0), ("never", 0), ("always", 10), (" Always ", 10)])
def test_offload(simulated, offload, served):
    run = simulated.with_variables(ANYGEMM_OFFLOAD=offload).preloaded("legacy", "small", "print_mappings")
    assert counts(run) == (10, served, served)
    assert bool(GPU_LIBRARY.search(run.out)) == (served > 0)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"ANYGEMM_OFFLOAD": "sometimes"}, ["ANYGEMM_OFFLOAD", "sometimes", "auto", "always", "never"]),
        ({"ANYGEMM_OFFLOAD": "always", "ANYGEMM_DEVICES": "name=A100"}, ["A100", "Simulated Hopper"]),
    ],
)
def test_a_bad_setting_is_told_once_and_the_program_goes_on(simulated, variables, words):
    run = simulated.with_variables(**variables).preloaded("legacy", "small")
    assert counts(run) == (10, 0, 0)
    assert run.err.count("anygemm: ") == 1
    assert [word for word in words if word not in run.err] == []


def test_a_budget_too_small_for_anything_leaves_the_call_to_the_programs_blas(simulated):
    run = simulated.with_variables(ANYGEMM_OFFLOAD="always", ANYGEMM_MEMORY=0).preloaded("legacy", "small")
    assert (counts(run), run.reasons()) == ((10, 0, 0), {"there is too little memory for the workspace"})


def test_openmp_threads_share_one_result(forced):
    assert counts(forced.preloaded("legacy", "openmp")) == all_served(forced, 40)


def test_openmp_threads_are_all_counted_when_passed_on(no_gpu):
    assert counts(no_gpu.preloaded("legacy", "openmp")) == (40, 0, 0)


@pytest.mark.parametrize("before", [[], ["small"]])
def test_parent_and_child_of_a_fork_are_both_right(forced, before):
    run = forced.preloaded("legacy", *before, "fork")
    assert (counts(run), run.err) == (all_served(forced, 1 + 10 * len(before)), "")


@pytest.mark.parametrize("wait", [[], ["await_busy_thread"]])
def test_fork_and_exit_during_another_threads_call(forced, reference_blas, wait):
    run = forced.preloaded("legacy", "start_busy_thread", *wait, *["fork"] * 20, blas=reference_blas)
    assert run.err == ""
    assert run.report["served_calls"] >= 20


def test_a_call_from_an_exit_handler_stays_off_the_gpu(forced):
    run = forced.preloaded("legacy", "multiply_at_exit", "small")
    assert (run.out, run.err) == ("right at exit\n", "")
    assert run.calls(reason="the process is exiting") == 1


def test_calls_inside_a_region_move_nothing(simulated):
    run = simulated.preloaded("resident", "small", "region", "level3_in_region", "small")
    assert (counts(run), run.report["bytes_moved"]) == ((7, 5, 5), 0)


def test_device_pointers_mix_with_host_ones(simulated):
    assert counts(simulated.preloaded("resident", "device_pointers")) == (7, 7, 7)


@pytest.mark.parametrize(("scenario", "calls"), [("region", 3), ("device_pointers", 7)])
def test_a_call_on_the_gpu_is_not_taken_for_earlier_ones_on_the_host(simulated, scenario, calls):
    run = simulated.preloaded("resident", *["look_alikes", scenario] * 2)
    assert counts(run) == (2 * (300 + calls), 2 * calls, 2 * calls)


def test_an_operand_that_a_region_holds_only_in_part_ends_the_program(simulated):
    run = simulated.preloaded("resident", "partly_held", status=1)
    assert (run.out, run.report["failed_calls"]) == ("", 1)
    assert "region" in run.err


@pytest.mark.parametrize("offload", ["auto", "never", "always"])
def test_verify_finds_a_planted_fault(simulated, offload):
    verifying = simulated.with_variables(ANYGEMM_VERIFY=1, ANYGEMM_OFFLOAD=offload)
    run = with_flaw(verifying, "wrong at 49", "count_wrong_results")
    assert (run.out, run.report["calls"], run.report["failed_checks"]) == ("1 wrong\n", 3, 1)
    (message,) = run.err.splitlines()
    assert "49 x 49 x 49" in message
    assert "A pageable, B pageable, C pageable" in message


def test_verify_raises_no_false_alarm(forced):
    run = forced.with_variables(ANYGEMM_VERIFY=1).preloaded("names", "results")
    assert (run.report["calls"], run.report["failed_checks"], run.err) == (NAMES, 0, "")
