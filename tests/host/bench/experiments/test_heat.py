"""`heat`, on Boers's two Celerons."""

import pytest
from pytest import approx

from support.machines import DESKTOP, DUAL_CELERON, DUAL_XEON, ONE_CORE
from support.model import run
from support.verdicts import (RESTLESS, assert_recovered, assert_refuted, assert_verdict,
                              first_run_where, run_whose_control_differs, runs_of)

COST, COOLING = "hlt-costs-time", "hlt-cools"
# 50 C while the other CPU spins, and 45 C while it halts.
BOERS = ("halt_elsewhere=1.047 celsius_per_watt=3.3333 room_celsius=16.667 room_warming=0.008 "
         "settling_ns=4e10 noise=0.005")
# The shortest run that judges the cooling.
THERMAL = "run=heat block=60s idle=spin,hlt"
NS_PER_CUBE = 100


def test_his_cost_is_recovered_and_confirmed_and_cooling_waits_for_a_long_run():
    runs = runs_of(DUAL_CELERON, "run=heat", f"{BOERS} {RESTLESS}")
    assert_recovered(runs, COST, 4.7)
    assert_verdict(runs[0], COOLING, "inconclusive", "length=long")


def test_a_long_run_confirms_both_claims_at_his_sizes_in_his_memory():
    log = run(DUAL_CELERON, "run=heat length=long", f"{BOERS} memory_bytes=2.6e8")
    assert assert_verdict(log, COST, "confirmed", "up to 2400")["effect"] == approx(4.7, abs=0.2)
    assert assert_verdict(log, COOLING, "confirmed", "reverses")["effect"] == approx(5, abs=0.5)
    assert log.result("time_per_n3", idle="hlt", order=1500)["n"] == 3
    assert log.one("series", factors=dict(idle="hlt", worker="none", hz=0))


def test_without_his_effects_a_long_run_refutes_both():
    log = run(DUAL_CELERON, "run=heat length=long", f"{BOERS} halt_elsewhere=1 C1.core_watts=4")
    assert_verdict(log, COST, "refuted")
    assert_verdict(log, COOLING, "refuted", "below 1 C")


@pytest.mark.parametrize("factor", [1, 0.9535], ids=["none", "passes-gain"])
def test_no_cost_is_refuted(factor):
    runs = runs_of(DUAL_CELERON, "run=heat", f"{RESTLESS} halt_elsewhere={factor}")
    assert_refuted(runs, COST, 0.6 if factor == 1 else 1)


@pytest.mark.parametrize("plants, words", [("elsewhere_from_bytes=131072", "of 2 orders, 1 are"),
                                           ("halt_elsewhere=1.2", "and 0 of those")])
def test_another_cost_than_his_is_inconclusive(plants, words):
    assert_verdict(run(DUAL_CELERON, "run=heat", f"{BOERS} {plants}"), COST, "inconclusive", words)


def test_a_control_that_differs_withholds_the_verdict():
    log = run_whose_control_differs(DUAL_CELERON, "run=heat length=quick", 1, "time_per_n3")
    assert_verdict(log, COST, "inconclusive", "control")


def test_his_cooling_is_recovered_from_a_temperature_that_wanders():
    plants = f"{BOERS} settling_ns=1e10 noise=0.02 noise_lasts_ns=6e10"
    assert_recovered(runs_of(DUAL_CELERON, THERMAL, plants, 7), COOLING, 5, bias=0.1)


def test_warming_is_refuted():
    log = run(DUAL_CELERON, THERMAL, f"{BOERS} C1.core_watts=7")
    assert assert_verdict(log, COOLING, "refuted")["effect"] == approx(-5, abs=0.7)


def test_a_drop_within_the_controls_drift_is_inconclusive():
    def is_blurred(log):
        twin = log.result("temperature_difference", control="twin")
        return 1 < log.one("verdict", claim=COOLING)["low"] < max(-twin["low"], twin["high"])
    log = first_run_where(is_blurred, DUAL_CELERON, THERMAL,
                          f"{BOERS} settling_ns=1e9 noise=0.1 noise_lasts_ns=6e10")
    assert_verdict(log, COOLING, "inconclusive", "control's drift")


def test_a_temperature_that_never_settles_refutes_nothing():
    log = run(DUAL_CELERON, THERMAL, f"{BOERS} C1.core_watts=16 settling_ns=2e11 room_celsius=0 "
                                     "uncore_watts=0")
    assert "unsettled" in log.result("temperature", idle="spin", worker="pinned")["flags"]
    assert_verdict(log, COOLING, "inconclusive", "did not settle")


def test_a_block_lasts_until_it_has_settled():
    log = run(DUAL_CELERON, THERMAL, f"{BOERS} settling_ns=2.5e10 room_warming=0 noise=0")
    halted = dict(idle="hlt", worker="pinned")
    assert log.result("temperature", **halted)["value"] == approx(45, abs=0.5)
    assert log.result("temperature_difference", **halted)["value"] == approx(-5, abs=0.7)


def test_the_figures_are_per_cube_and_per_solution():
    log = run(DUAL_CELERON, "run=heat", "halt_elsewhere=1.047 noise=0 C1.irq7_one_in=1")
    cell = dict(idle="hlt", worker="pinned", order=130)
    assert log.result("time_per_n3", **cell)["value"] == approx(1.047 * NS_PER_CUBE, rel=3e-3)
    assert log.result("residual", **cell)["value"] == 1e-13
    # Each of the ticks, 100 a second, brings one.
    solution_s = 1.047e-9 * NS_PER_CUBE * 130 ** 3
    assert 10 * 100 * solution_s <= log.result("irq7", **cell)["value"] < 2 * 10 * 100 * solution_s
    assert log.result("irq7", **cell | dict(idle="spin"))["value"] <= 10  # on leaving the park

    log = run(DESKTOP, "run=heat", "noise=0")
    cell = dict(idle="hlt", worker="pinned", order=64)
    time, power, energy = (log.result(metric, **cell)["value"]
                           for metric in ("time_per_n3", "power", "energy"))
    assert power == approx(6 + 4 + 1, rel=0.01)
    assert energy == approx(power * time * 1e-9 * 64 ** 3, rel=1e-3)


def test_sizes_that_do_not_fit_memory_are_skipped():
    log = run(DUAL_CELERON, "run=heat length=long block=1s", f"{BOERS} memory_bytes=1.2e7")
    assert_verdict(log, COST, "confirmed", "up to 500")
    assert {skip["factors"]["order"] for skip in log.all("skip")
            if "too little memory" in skip["reason"]} == {1500, 2400}


def test_a_wrong_answer_is_an_error_and_no_sample():
    log = run(DUAL_CELERON, "run=heat", "wrong_answers=1", "failed")
    assert all("wrong answer" in error["reason"] for error in log.all("error"))
    assert len(log.all("error")) == len(log.all("skip")) and not log.all("result")
    assert_verdict(log, COST, "inconclusive")


def test_machines_without_the_means_are_told_so():
    assert_verdict(run(DUAL_XEON, "run=heat"), COOLING, "not-applicable", "no thermometer")
    assert_verdict(run(ONE_CORE, "run=heat"), COST, "not-applicable", "no second usable core")
