"""`placement`, on Motin's Core i7-870 and on two sockets without SMT, as Smeets had."""

from dataclasses import replace
from statistics import mean

import pytest
from pytest import approx

from support.machines import CORE_I7_870, DESKTOP, HYBRID_LAPTOP, ONE_CORE, SERVER
from support.model import run
from support.verdicts import (WILD, assert_recovered, assert_refuted, assert_verdict,
                              first_run_where, run_whose_control_differs, runs_of)

PREMISE, LOOKUPS, COMPRESSION = GAINS = (
    "idle-core-wins", "policy-speeds-lookups", "policy-speeds-compression")
NO_LOSS = "policy-loses-nothing"
TWO_SOCKETS = replace(SERVER, cores=4, threads=1)
BRIEF = "run=placement block=10ms"
NOISE = "noise=0.005 noise_lasts_ns=1e7"


def beside_work(factor):
    return f"{NOISE} beside_work={factor} beside_big_work={factor}"


# Sharing a core costs so much that his policy gains what he saw, 10 to 15%.
MOTIN = beside_work(1.6)


@pytest.mark.parametrize("claim", GAINS)
def test_a_default_run_confirms_each_gain_only_where_sharing_a_core_costs(claim):
    assert_verdict(run(CORE_I7_870, "run=placement", MOTIN), claim, "confirmed")
    assert_verdict(run(CORE_I7_870, "run=placement", beside_work(1)), claim, "refuted")


@pytest.mark.parametrize("claim, least, most", [
    (PREMISE, 55, 60), (LOOKUPS, 10, 18), (COMPRESSION, 10, 18), (NO_LOSS, -0.5, 0.5)])
def test_planted_effects_are_recovered(claim, least, most):
    """What a policy gains follows from the physics only through the scheduler, so the mean over
    the seeds stands for the truth."""
    runs = runs_of(CORE_I7_870, "run=placement length=quick block=40ms", MOTIN, 12)
    effect = mean(log.one("verdict", claim=claim)["effect"] for log in runs)
    assert least < effect < most
    assert_recovered(runs, claim, effect)


@pytest.mark.parametrize("claim", GAINS)
@pytest.mark.parametrize("factor, seeds", [(1, 5), (0.7, 1)], ids=["absent", "reversed"])
def test_without_them_each_gain_is_refuted(factor, seeds, claim):
    assert_refuted(runs_of(CORE_I7_870, BRIEF, beside_work(factor), seeds), claim, 0.6)


@pytest.mark.parametrize("plants, outcome, words", [
    (f"{MOTIN} beside_big_work=1.2 move_ns_per_kib=400", "confirmed",
     "bursts of 10 us: move, stay from 128 KiB; bursts of 1000 us: move"),
    (f"{beside_work(0.9)} beside_big_work=1.9", "inconclusive", "stay, move from 128 KiB")])
def test_the_verdict_says_where_the_winner_changes(plants, outcome, words):
    assert_verdict(run(CORE_I7_870, BRIEF, plants), PREMISE, outcome, words)


def test_a_loss_at_full_load_that_is_not_ruled_out_withholds_the_premise():
    log = run(DESKTOP, BRIEF, f"{MOTIN} noise=0.15")
    assert_verdict(log, NO_LOSS, "inconclusive", "at full load")
    assert_verdict(log, PREMISE, "inconclusive", "loss at full load")


@pytest.mark.parametrize("claims, factors", [([PREMISE], dict(policy=None)),
                                             ([LOOKUPS, COMPRESSION, NO_LOSS], dict(policy="old"))])
def test_a_control_that_differs_withholds_its_verdicts(claims, factors):
    log = run_whose_control_differs(DESKTOP, "run=placement length=quick", 2, "throughput",
                                    **factors)
    for claim in claims:
        assert_verdict(log, claim, "inconclusive", "control")


def test_without_smt_only_a_loss_is_judged():
    log = run(TWO_SOCKETS, "run=placement", MOTIN)
    assert assert_verdict(log, NO_LOSS, "confirmed", "without SMT")["effect"] == approx(0, abs=1)
    for claim in GAINS:
        assert_verdict(log, claim, "not-applicable", "share a core")
    assert log.results("throughput", destination="stay-idle")
    assert_verdict(run(ONE_CORE, BRIEF), NO_LOSS, "not-applicable", "two usable cores")


def test_without_smt_a_loss_at_partial_load_counts():
    """The two policies hardly differ there, so only chance makes one lose."""
    def loses(log):
        changes = log.results("throughput_change", policy="motin", threads=2)
        twin = log.result("throughput_change", control="twin", policy="old")
        return any(change["high"] < -3 for change in changes) and twin["low"] < 0 < twin["high"]
    log = first_run_where(loses, replace(TWO_SOCKETS, cores=2),
                          "run=placement length=quick block=1ms", WILD)
    assert_verdict(log, NO_LOSS, "refuted", "threads=2")


def test_a_long_run_has_every_destination_and_load():
    log = run(replace(SERVER, cores=3), "run=placement length=long block=1ms")
    for destination, cpus in {"stay-idle": [12], "stay-busy": [12, 13], "near-core": [12, 11, 13],
                              "far-core": [12, 5, 13]}.items():
        results = log.results("throughput", destination=destination)
        assert [result["cpus"] for result in results] == [cpus] * 4 * 4
    assert log.result("throughput", policy="random", workload="compression", threads=1)
    assert log.result("throughput", policy="motin", workload="lookups", threads=3)
    assert log.result("throughput", policy="old", workload="lookups", threads=12)


def test_core_types_stay_apart_and_options_are_kept():
    log = run(replace(HYBRID_LAPTOP, cores=4), f"{BRIEF} idle=pause cpus=1-8,10,12")
    assert log.result("throughput", policy="motin", threads=1, core_type="efficiency")
    for result in log.all("result"):
        allowed = {8, 10, 12} if result["factors"]["core_type"] == "efficiency" else range(1, 8)
        assert result["factors"]["idle"] == "pause" and set(result.get("cpus", [])) <= set(allowed)
    assert_verdict(log, PREMISE, "confirmed")


def test_little_memory_costs_only_the_cells_that_need_more():
    log = run(replace(SERVER, packages=1), BRIEF, "memory_bytes=2.75e6")
    assert log.result("throughput", policy="motin", workload="lookups", threads=8)
    assert log.skips(policy="motin", threads=16)
    assert_verdict(log, NO_LOSS, "inconclusive", "too little memory")
