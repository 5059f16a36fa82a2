"""Which pairs `matrix` chooses, and what it finds for them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import permutations

from pytest import approx

from support.machines import CORE_2, DESKTOP, HYBRID_LAPTOP, ONE_CPU, SERVER
from support.model import run

BRIEF = "run=matrix samples=2 sleep=100us"
SMALL = replace(DESKTOP, packages=2)


def pairs_of(log):
    return {(result["factors"]["waker"], result["factors"]["sleeper"]): result
            for result in log.results("latency")}


def test_a_small_machine_gets_every_pair_and_one_record_for_each():
    log = run(SMALL, BRIEF, "last_cpu_late_ns=3500 spread=0")
    pairs = pairs_of(log)
    assert set(pairs) == set(permutations(range(8), 2)) and not log.notes("matrix")
    assert sum("sleeper" in result["factors"] for result in log.all("result")) == len(pairs)
    transfers = dict(sibling=25, core=70, package=340)
    rest = pairs[0, 1]["value"] - transfers["sibling"]
    for (_, sleeper), result in pairs.items():
        expected = rest + transfers[result["factors"]["distance"]] + 3500 * (sleeper == 7)
        assert result["value"] == approx(expected, abs=20)


def test_a_large_machine_gets_a_stated_sample_of_every_part():
    log = run(replace(HYBRID_LAPTOP, packages=4, cores=16, efficiency_cores=1), BRIEF)
    cpus = {cpu["apic_id"]: cpu for cpu in log.all("cpu")}
    pairs = pairs_of(log)
    sampled = [cpus[apic_id] for apic_id in {sleeper for _, sleeper in pairs}]
    assert len(pairs) == 16 * 15 and "16 of the 132 CPUs" in log.notes("matrix")
    assert Counter(cpu["package"] for cpu in sampled) == dict.fromkeys(range(4), 4)
    assert {cpu["core_type"] for cpu in sampled} == {"performance", "efficiency"}
    assert {each["factors"]["distance"] for each in pairs.values()} == {
        "sibling", "core", "package"}
    assert len(log.result("all_awake", send="broadcast")["cpus"]) == 132


def test_all_pairs_come_on_request_as_far_as_memory_goes():
    machine = replace(SERVER, packages=1, cores=10)
    assert len(pairs_of(run(machine, f"{BRIEF} pairs=all"))) == 20 * 19
    log = run(machine, f"{BRIEF} pairs=all", "memory_bytes=1.5e6")
    count = int(re.search(r"memory holds the pairs of only (\d+)", log.notes("memory"))[1])
    assert 2 < count < 20 and len(pairs_of(log)) == count * (count - 1) and not log.all("skip")


def test_a_stopping_tsc_gives_round_trips():
    log = run(CORE_2, "run=matrix samples=10 sleep=1ms idle=mwait-0x10", "spread=0 C3.tail_ns=0")
    results = log.results("latency") + log.results("all_awake")
    assert len(results) == 4
    for result in results:
        assert "round-trip" in result["flags"] and 18500 < result["value"] < 19500


def test_what_makes_no_map_is_skipped():
    log = run(ONE_CPU, BRIEF)
    assert "two usable CPUs" in log.one("skip")["reason"] and not log.all("result")
    log = run(CORE_2, f"{BRIEF} wake=timer,store")
    assert log.result("latency", wake="store", waker=0, sleeper=1, distance="core")
    assert "no waker" in log.skips(wake="timer")[0]
    assert "only an IPI" in log.skips(send="broadcast")[0]


def test_round_trips_among_one_way_times_are_marked_and_set_no_scale():
    """The last CPU's TSC runs at another rate, so no offset to it holds."""
    log = run(SMALL, BRIEF, "last_cpu_speed=0.9 last_cpu_late_ns=50000")
    pairs = pairs_of(log)
    assert all(("round-trip" in pairs[pair]["flags"]) == (7 in pair) for pair in pairs)
    extremes = re.findall(r"\((\d+) wakes (\d+)\)", log.text)
    assert extremes and not any("7" in pair for pair in extremes)
