"""Whole runs on models of real machines, against their planted truth and Linux's own states.

A varied dozen here; `make test-machines` takes every dump.
"""

import os
from functools import cache

import pytest

from idlebench.dumps.machine import read_dumps
from support import linux, machines
from support.answers import advice
from support.model import NO_TABLE, dumps_of, log_of
from support.paths import real_machines
from support.runs import parse

DOZEN = ("amd-athlon-64-x2-manchester", "amd-fx-zambezi-8c", "amd-zen1-4c", "intel-alder-lake-8p8e",
         "intel-atom-silvermont-2c", "intel-pentium-iii-katmai-2s", "intel-core-2-conroe",
         "intel-core-i5-750", "intel-lunar-lake", "intel-skylake-4c", "intel-xeon-e5345-2s",
         "intel-xeon-gallatin-f25-2s-ht")
MADE_UP = [pytest.param(getattr(machines, name), id=name)
           for name in ("AMD_FX", "CORE_2", "DESKTOP")]
ALL = real_machines("cpuid")
KNOWN = [each for each in ALL if each.id in DOZEN]
CHOSEN = MADE_UP + (ALL if os.environ.get("IDLEBENCH_EVERY_MACHINE") else KNOWN or ALL[:len(DOZEN)])
BUDGETS_NS = [round(1000 * 1.6 ** step) for step in range(-2, 17)]

pytestmark = pytest.mark.parametrize("machine", CHOSEN, scope="module")


@cache
def run(machine, options):
    if isinstance(machine, machines.Machine):
        return parse(log_of(dumps_of(machine), options, table=linux.TABLE))
    msr = machine / "msr.txt"
    dumps, _ = read_dumps(str(machine / "cpuid.txt"), None, str(msr) if msr.exists() else None)
    return parse(log_of(dumps, options, table=linux.TABLE if linux.TABLE.exists() else NO_TABLE))


def default(machine):
    return run(machine, "")


def deep(machine):
    if default(machine).notes("apic"):
        pytest.skip("its firmware has switched the APIC off, so nothing can be timed")
    return run(machine, "run=wake,sibling,depth")


def test_a_default_run_ends_well_within_five_minutes(machine):
    log = default(machine)
    assert log.one("plan")["expected_s"] <= 300 and log.one("end")["elapsed_s"] <= 330
    assert all(check["ok"] for check in log.all("check"))
    assert all(check["conclusive"] for check in log.all("check", name="delay-10000"))
    assert not log.notes("abandoned")


def test_every_tail_has_the_samples_to_bound_it(machine):
    for result in default(machine).results("latency", "wake") + deep(machine).results("latency"):
        factors = result["factors"]
        is_main = factors["wake"] == "ipi" and factors.get("distance", "sibling") != "sibling"
        assert result["n"] >= (1000 if is_main else 400) - result["lost"], factors
        assert result["p99_low"] <= result["p99"] <= result["p99_high"]


def test_each_state_gives_its_planted_latency_or_is_flagged(machine):
    log = deep(machine)
    assert log.all("state")
    for state in log.all("state"):
        planted = log.one("planted", idle=state["idle"], core_type=state["core_type"])["exit_ns"]
        if "not-reached" not in state["flags"]:
            assert state["exit_ns"]["value"] == pytest.approx(planted, rel=0.1, abs=200), state


def test_no_deep_state_is_timed_unflagged_while_something_keeps_it_up(machine):
    log = default(machine)
    for result in log.results("latency", "wake"):
        factors = result["factors"]
        planted = log.one("planted", idle=factors["idle"], core_type=factors.get("core_type"))
        if factors["wake"] != "timer" and "not-reached" not in result["flags"]:
            assert result["value"] > 0.85 * planted["exit_ns"], factors


def test_a_clean_machines_audit_raises_nothing(machine):
    for log in default(machine), deep(machine):
        assert not [each["text"] for each in log.all("audit")
                    if each["outcome"] in ("warn", "fail")]


@pytest.mark.parametrize("run_of", [default, deep])
def test_linux_is_left_to_sleep_within_any_budget(machine, run_of):
    log = deep(machine) and run_of(machine)
    assert linux.left_enabled(log, advice(log)["idle"]["linux"]) == linux.registered(log)
    for budget_ns in BUDGETS_NS:
        given = advice(log, f"{budget_ns}ns")
        choice, setting = given["budget"]["choice"], given["budget"]["linux"]
        assert given.get("idle", given["budget"])["linux"] == setting
        assert not [each for each in given.values()
                    if each["linux"] != setting and "idle=" in (each["linux"] or "")]
        left = linux.left_enabled(log, setting)
        assert bool(left) == (choice not in ("spin", "pause")), given["budget"]
        for state in left * (choice != "none"):
            assert all(each["exit_ns"] <= budget_ns
                       for each in log.all("planted", idle=state["name"]))
        assert choice != "none" or len(left) == 1
    assert choice not in ("none", "spin", "pause")
