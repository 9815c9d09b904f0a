"""What all commands share: help, settings, errors and the progress bar."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from program import MULTIPLY, Exit, whole_numbers


def test_version(anygemm):
    version = anygemm.json("--version")["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert anygemm.text("--version") == f"anygemm {version}\n"


@pytest.mark.parametrize("command", ["run", "multiply", "bench", "devices", "explain", "check", "check offload"])
def test_help_and_manual_cover_each_command(anygemm, command):
    *parents, name = command.split()
    assert f"\n  {name} " in anygemm.text(*parents, "--help")
    flags = re.findall(r"--[a-z0-9-]+", anygemm.text(*parents, name, "--help"))
    assert "--devices" in flags
    manual = "".join((Path(__file__).parents[2] / f"docs/{page}.md").read_text() for page in ("cli", "run", "check"))
    assert [flag for flag in flags if flag not in manual] == []


def test_flags_beat_the_environment_on_either_side_of_the_command(anygemm):
    program = anygemm.with_environment(ANYGEMM_ROUTE="vendor")
    explain = ("explain", "64", "--card", "H100")
    for arguments, route in [
        ((*explain, "--json"), "vendor"),
        (("--json", *explain), "vendor"),
        (("--route", "residue", *explain, "--json"), "residue"),
        ((*explain, "--route", "residue", "--json"), "residue"),
    ]:
        assert json.loads(program.text(*arguments))["shares"][0]["route"] == route


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("", "run, multiply, bench, check, devices or explain"),
        ("multipy", "multipy"),
        ("multiply a.npy b.npy", "--output is required"),
        ("bench --fast", "anygemm bench --help"),
        ("bench 0", "MxNxK"),
        ("bench 10x20", "MxNxK"),
        ("bench 10x-2x5", "MxNxK"),
        ("bench 99999999999999999999", "MxNxK"),
        ("bench 4000000000", "2^48"),
        ("bench --type int32", "bfloat16"),
        ("bench --trans NX", "N, T and C"),
        ("bench --rounds 0", "from 1 to"),
        ("bench --rounds 1.5", "whole number"),
        ("bench --seed 0x10", "whole number"),
        ("bench --seconds nan", "from 0 to"),
        ("explain 10000000 --batch 1000", "2^48"),
        ("explain 8 --card H9", "H200"),
        ("explain 8 --gpus 2", "--card"),
        ("explain 8 --card H100 --gpus 0", "from 1 to"),
        ("explain 8 --operands host", "device, pageable, pinned, managed"),
        ("explain 8 --operands pinned,device", "one each for A, B and C"),
        ("bench --operands managed", "device, pageable, pinned"),
        ("run", "-- PROGRAM"),
        ("run --card H100", "--dry-run"),
        ("devices --offload sometimes", "auto, always, never"),
        ("devices --route fast", "residue"),
        ("devices --int8 mine", "vendor"),
        ("devices --memory lots", "--memory"),
        ("devices --devices tpu", "cpu"),
    ],
)
def test_usage_errors_give_advice_as_text_and_json(anygemm, command, advice):
    result = anygemm.run(*command.split(), "--json")
    error = json.loads(result.stdout)["error"]
    assert result.returncode == error["exit_code"] == Exit.USAGE
    assert error["kind"] == "usage"
    assert advice in error["message"]
    assert anygemm.error(Exit.USAGE, *command.split()) == f"anygemm: {error['message']}\n"


@pytest.mark.parametrize(("typed", "batch"), [("010", 10), ("08", 8), (" +3\r", 3), ("1e3", 1000)])
def test_numbers_are_decimal(anygemm, typed, batch):
    assert anygemm.json("explain", "8", "--batch", typed)["size"]["batch"] == batch


def test_blanks_around_words_mean_nothing(anygemm):
    flags = ("--type", "d, Z", "--trans", "nn ,TN\r", "--operands", " pinned", "--seconds", "0")
    rows = anygemm.json("bench", "2", *flags)["results"]
    assert [row["type"] + row["trans"] for row in rows] == ["float64NN", "float64TN", "complex128NN", "complex128TN"]
    plan = anygemm.json("explain", "8", "--grid", "2x2", "--blocks", "block , cyclic", "--card", "h100 ")
    assert [layout["blocks"] for layout in plan["layouts"]] == ["block", "cyclic"]


def test_unmatched_selector_is_not_a_cpu_run(simulated):
    assert "Simulated Hopper" in simulated.error(Exit.NO_DEVICE, "bench", "8", "--devices", "gpu:name=nothing")


@pytest.mark.parametrize(("variables", "flags"), [({"ANYGEMM_VERIFY": "1"}, ()), ({}, ("--verify",))])
def test_verify_catches_a_planted_fault(anygemm, with_blas_fault, variables, flags):
    a, b = whole_numbers(20, 40), whole_numbers(40, 20)
    assert (anygemm.with_environment(**variables).multiply(a, b, *flags) == a @ b).all()
    Path("c.npy").unlink()
    faulty = with_blas_fault("zeros")
    for command in (MULTIPLY, ("bench", "20x20x40", "-td")):
        message = faulty.with_environment(**variables).error(Exit.WRONG_RESULT, *command, *flags)
        assert "20 x 20 x 40" in message
        assert "A pageable, B pageable, C pageable" in message
    assert not Path("c.npy").exists()
    assert not faulty.multiply_files().any()


def test_unwritable_standard_output(anygemm):
    with Path(__file__).open() as read_only:
        assert "standard output" in anygemm.error(Exit.CANNOT_WRITE, "--version", stdout=read_only)


@pytest.mark.parametrize(
    "arguments", [(*MULTIPLY, "--trans", "NT"), ("bench", "8", "-tz", "--seconds=0.3", "--rounds=2")]
)
def test_progress_bar_only_at_a_terminal(with_blas_fault, arguments):
    for name in ("a.npy", "b.npy"):  # Sparse files that make a long product, which the faulty BLAS skips.
        np.lib.format.open_memmap(name, "w+", float, (1024, 2**20))
    program = with_blas_fault("stall")
    assert re.fullmatch(r"(\r *\d+% \[#*\.*\] .* s left *)+\r +\r", program.terminal_stderr(*arguments))
    assert program.run(*arguments).stderr == ""
