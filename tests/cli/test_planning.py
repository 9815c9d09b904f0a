"""The commands that compute nothing: devices and explain."""

import json

import pytest
from program import Exit


def selected(listing):
    return [device["label"].split()[0] for device in listing["devices"] if device["selected"]]


@pytest.mark.parametrize(("selector", "label"), [("auto", "gpu:1"), ("gpu:name=display", "gpu:0"), ("cpu", "cpu")])
def test_devices_marks_the_choice(simulated, selector, label):
    assert selected(simulated.json("devices", "--devices", selector)) == [label]
    assert f"* {label} " in simulated.text("devices", "--devices", selector)


def test_devices_lists_all_when_none_matches(simulated):
    result = simulated.run("devices", "--devices", "gpu:name=nothing", "--json")
    listing = json.loads(result.stdout)
    assert result.returncode == Exit.NO_DEVICE
    assert len(listing["devices"]) == 4
    assert selected(listing) == []
    assert listing["selection_error"] in result.stderr


@pytest.mark.parametrize(
    ("flags", "route"),
    [
        (["8192"], "residue"),
        (["8192", "-t", "z"], "residue"),
        (["8192", "-t", "s"], "vendor"),
        (["8192", "--route", "vendor"], "vendor"),
        (["64"], "vendor"),
        (["64", "--route", "residue"], "residue"),
    ],
)
def test_explain_gives_route_and_reason(anygemm, flags, route):
    plan = anygemm.json("explain", "--card", "h200", *flags)
    assert plan["route"] == route
    assert f"{route}: {plan['reason']}" in anygemm.text("explain", "--card", "h200", *flags)


def test_explain_takes_the_whole_problem(simulated):
    plan = simulated.json("explain", "300 x 200 x 100", "--batch", "7", "--host", "A,C", "--beta=1", "--memory=1MiB")
    assert plan["device"]["name"] == "Simulated Hopper"
    assert plan["size"] == {"m": 300, "n": 200, "k": 100, "batch": 7}
    assert [plan["operands"][name]["staged"] for name in "abc"] == [True, False, True]
    assert plan["reads_c"]
    assert 0 < plan["workspace_bytes"] <= plan["budget_bytes"] == 2**20


def test_a_card_has_a_quarter_of_its_memory(anygemm):
    plan = anygemm.json("explain", "4096", "--card", "H100")
    assert plan["budget_bytes"] == plan["device"]["memory_bytes"] // 4


def test_the_cpu_stages_nothing(anygemm):
    plan = anygemm.json("explain", "4096", "--host", "abc")
    assert (plan["route"], plan["workspace_bytes"], plan["estimated_seconds"]["residue"]) == ("vendor", 0, None)
