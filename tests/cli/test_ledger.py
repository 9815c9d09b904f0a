"""What the ledger counts and how it is reported, by a process itself and by `anygemm run`."""

import json
import resource
import signal
from pathlib import Path

import pytest
from program import calls_by_file, files_in, read_report


@pytest.fixture(params=["alone", "under run"])
def report_of(request, anygemm, ledger_user):
    def alone(*actions):
        ledger_user.text(*actions)
        return read_report()

    return alone if request.param == "alone" else lambda *actions: anygemm.observe(ledger_user.path, *actions)[1]


def test_calls_by_shape_and_place(report_of):
    report = report_of("pass:1000", "serve:3")
    assert [report[key] for key in ("calls", "served_calls", "gpu_calls", "bytes_moved")] == [1003, 3, 3, 3000]
    served, passed = report["shapes"]
    expected = {"interface": "blas", "routine": "gemm", "type": "float64", "m": 1024, "n": 256, "k": 512, "calls": 3}
    expected |= {"seconds": 0.75, "where": "gpu", "route": "residue", "moduli": 14, "reason": "it is faster"}
    assert served.items() >= expected.items()
    assert passed.items() >= {"where": "application", "route": None, "operations": 48_000, "exact": True}.items()


def test_manual_names_every_key(ledger_user):
    ledger_user.text("serve:2", "fail:x")
    report = read_report()
    keys = {*report, *(key for items in report.values() if isinstance(items, list) for item in items for key in item)}
    manual = (Path(__file__).parents[2] / "docs/run.md").read_text()
    assert [key for key in keys if f"`{key}`" not in manual] == []


def test_sampled_calls_stand_for_the_others(report_of):
    assert report_of("slow-short:508")["seconds"] >= 508 * 90e-6  # Each sleeps 100 us at least.


def test_threads_that_ended_or_still_run(report_of):
    assert report_of("thread:5", "thread:7", "staying-threads:4", "pass:1")["calls"] == 400_013


def test_a_million_shapes_fold_into_classes(report_of):
    report = report_of("shapes:1000000")
    shapes = report["shapes"]
    assert report["calls"] == sum(line["calls"] for line in shapes) == 1_000_000
    assert len(shapes) <= 1536
    assert {(line["exact"], line["m"] is None) for line in shapes} == {(True, False), (False, False), (False, True)}
    volume = sum((1 + i % 1000) * (1 + i // 1000) << (i % 37) for i in range(1_000_000))
    assert sum(line["operations"] for line in shapes) == pytest.approx(2 * volume)


def test_repeated_copies_stand_out_among_temporaries(report_of):
    array = {"address": "0xa000", "type": "float64", "rows": 1024, "cols": 512, "times": 500, "bytes": 500 * 2**22}
    assert report_of("serve:500")["repeated_copies"] == [array]


def test_any_bytes_in_a_message(report_of):
    message = 'a "b" \\ \n\t\x01 é € 😀'.encode() + b" \xff \xc0\x80 \xed\xa0\x80 \xe2\x82"
    (failure,) = report_of(b"fail:" + message)["failures"]
    assert failure["message"].replace("\ufffd", "") == message.decode(errors="ignore")


def test_a_relative_path_survives_chdir(report_of):
    Path("elsewhere").mkdir()
    assert report_of("chdir:elsewhere", "pass:2")["calls"] == 2


def test_a_forked_child_has_a_file_of_its_own(ledger_user):
    ledger_user.text("pass:5", "child:3", "child:0", "pass:1")
    files = calls_by_file()
    assert files.pop("r.json") == 6
    ((name, calls),) = files.items()
    assert (name.startswith("r.pid"), calls) == (True, 3)


def test_an_idle_process_hides_nothing(ledger_user):
    ledger_user.text()
    assert calls_by_file() == {"r.json": 0}
    ledger_user.text("pass:2")
    ledger_user.text()
    assert calls_by_file() == {"r.json": 2}


@pytest.mark.parametrize(
    ("variables", "given", "name"),
    [
        ({"OMPI_COMM_WORLD_RANK": "3", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}, "r.json", "r.rank3.json"),
        ({"PMI_RANK": "0"}, "./report", "report.rank0"),
        ({"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}, "r.json", "r.rank1.json"),
        ({"SLURM_PROCID": "0"}, "r.json", "r.json"),
        ({"PMI_RANK": "../x"}, "r.json", "r.json"),
    ],
)
def test_one_file_a_rank(ledger_user, variables, given, name):
    ledger_user.with_environment(ANYGEMM_REPORT=given, **variables).text("pass:2")
    assert calls_by_file() == {name: 2}


def test_a_report_that_cannot_be_written_leaves_the_old_one(ledger_user):
    ledger_user.text("pass:2")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    assert "r.json" in ledger_user.error(0, "pass:9", preexec_fn=limit)
    assert calls_by_file() == {"r.json": 2}
    assert "No such file" in ledger_user.with_environment(ANYGEMM_REPORT="no/r.json").error(0, "pass:1")


def test_a_stream_is_written_to(ledger_user):
    assert json.loads(ledger_user.with_environment(ANYGEMM_REPORT="/dev/stdout").text("pass:2"))["calls"] == 2


def test_no_report_unless_asked(ledger_user):
    ledger_user.with_environment(ANYGEMM_REPORT="").text("pass:2", "serve:2", "wrong:x")
    assert files_in() == []


def test_a_failure_is_written_at_once(ledger_user):
    ledger_user.run(*["fail:no room"] * 9, "wrong:off by one", "kill")
    report = read_report()
    assert (report["failed_calls"], report["failed_checks"]) == (10, 1)
    assert report["failures"][-1] == {"status": 8, "message": "off by one"}


@pytest.mark.parametrize(("end", "status"), [("kill", -signal.SIGKILL), ("_exit:3", 3)])
def test_run_merges_processes_however_they_end(anygemm, ledger_user, end, status):
    text, report = anygemm.observe(ledger_user.path, "pass:5", "child:3", "child:0", "pass:1", end, status=status)
    assert sorted(process["calls"] for process in report["processes"]) == [3, 6]
    assert "9 calls from 2 processes" in text
    assert files_in() == ["r.json"]


def test_the_summary_is_short_and_has_the_essentials(anygemm, ledger_user):
    text, _ = anygemm.observe(ledger_user.path, "serve:4", *(f"queue:{n}" for n in range(1, 99)), "wrong:{off} %n")
    lines = [" ".join(line.split()[1:]) for line in text.splitlines()]
    assert len(lines) < 20
    assert lines[2] == "gemm float64 1024x256x512 4 1 s 3.9 KiB 1 GPU, residue route: it is faster"
    assert "0xa000, float64 1024x512: 4 times, 16 MiB" in lines
    assert "WRONG RESULT" in lines[-2]
    assert lines[-1] == "{off} %n"


def test_every_line_has_the_ranks_label(anygemm, ledger_user):
    result = anygemm.with_environment(PMI_RANK="5").run("run", ledger_user.path, "pass:1", "fail:first\nsecond")
    assert result.stderr.splitlines()[-2:] == ["anygemm[rank 5]:   first", "anygemm[rank 5]:   second"]


def test_queued_calls_have_no_run_time(anygemm, ledger_user):
    text, report = anygemm.observe(ledger_user.path, "queue:8192")
    assert "not run time" in text
    assert (report["seconds"], report["shapes"][0]["asynchronous"]) == (0, True)


def test_a_dry_run_estimates_as_explain_does(anygemm, ledger_user):
    flags = ("--dry-run", "--card", "h200")
    text, report = anygemm.observe(ledger_user.path, "slow-long:4096", "queue:8192", "pass:9", flags=flags)
    assert "estimate for one H200, not a measurement" in text
    lines = {line["m"]: line for line in report["shapes"]}
    for size, calls, operands in [(4096, 2, "pageable"), (8192, 1, "device")]:
        share = anygemm.json("explain", str(size), "--card", "H200", "--operands", operands)["shares"][0]
        assert lines[size]["estimated_seconds"] == pytest.approx(calls * share["estimated_seconds"][share["route"]])
    assert lines[2]["estimated_seconds"] is None
    assert report["estimate"]["seconds_after"] < 0.2 < report["estimate"]["seconds_before"]
    assert [array["times"] for array in report["repeated_copies"]] == [2, 2, 2]


def test_a_dry_run_promises_no_gain_for_calls_that_had_to_run_on_a_gpu(anygemm, ledger_user):
    text, report = anygemm.observe(ledger_user.path, "serve:2", flags=("--dry-run", "--offload", "always"))
    assert "anygemm ran 2 on GPUs" in text
    assert "1 GPU, residue route" in text
    assert report["estimate"]["seconds_after"] == report["estimate"]["seconds_before"] == 0.5


def test_a_dry_run_copes_with_any_shape_and_budget(anygemm, ledger_user):
    _, report = anygemm.observe(ledger_user.path, "shapes:40", "queue:0", flags=("--dry-run", "--memory", "1K"))
    assert (report["calls"], report["dry_run"]) == (41, True)
