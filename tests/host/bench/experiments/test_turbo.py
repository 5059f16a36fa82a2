"""`turbo`, on Motin's Core i5 650 and on machines whose gain has another cause."""

from dataclasses import replace

import pytest
from pytest import approx

from support.machines import CORE_I5_650, CORE_I7_870, DESKTOP, ONE_CORE, SERVER
from support.model import run
from support.verdicts import (RESTLESS, assert_recovered, assert_refuted, assert_verdict,
                              run_whose_control_differs, runs_of)

CLAIM = "deep-sleep-buys-turbo"
# A gain of 2.7%, with a little more scatter than his own timings had.
GAIN = "turbo=0.04 turbo_by_sleep=0.02808"
MOTIN = f"{GAIN} {RESTLESS} noise=0.001"
CALM = f"{GAIN} noise=0.0003"
TURBO_SWITCH = "locked_msr=0x1a0"


def test_motins_effect_is_recovered_and_confirmed():
    assert_recovered(runs_of(CORE_I5_650, "run=turbo", MOTIN), CLAIM, 2.7)


@pytest.mark.parametrize("gain, seeds", [(0, 8), (-0.028, 1)])
def test_no_effect_and_the_opposite_are_refuted(gain, seeds):
    runs = runs_of(CORE_I5_650, "run=turbo", f"{MOTIN} turbo_by_sleep={gain}", seeds)
    assert_refuted(runs, CLAIM, 0.6)


def test_the_price_is_the_deep_states_wake_up():
    log = run(DESKTOP, "run=turbo", f"{CALM} C6.exit_ns=79500 spread=0")
    assert_verdict(log, CLAIM, "confirmed", "wake-up of 80 us")
    assert log.result("latency", idle="mwait-c6")["value"] == approx(80000, abs=100)
    assert log.result("latency", idle="hlt")["value"] == approx(1100, abs=100)


@pytest.mark.parametrize("plants, words", [
    ("turbo_by_sleep=-0.001 halt_elsewhere=1.027", "clock is not clearly faster"),
    ("halt_elsewhere=1.02", "vanish with turbo off"),
    ("halt_elsewhere=0.99", "vanish with turbo off"),
    ("C6.exit_ns=0 C6.tail_ns=0 C6.least_sleep_ns=0 C1.exit_ns=3e4 halt_elsewhere=0.996",
     "do not clearly shrink")])
def test_a_gain_with_another_cause_is_inconclusive(plants, words):
    assert_verdict(run(DESKTOP, "run=turbo", f"{CALM} {plants}"), CLAIM, "inconclusive", words)


@pytest.mark.parametrize("gain", ["", "turbo_by_sleep=0"])
@pytest.mark.parametrize("options, plants, words", [
    ("", "lacks_counters=1", "no counter"),
    ("", "C6.demoted=1", "less than half"),
    ("", "C1.core_counter=6", "in HLT too"),
    ("pstate=firmware", "", "pstate=firmware")])
def test_without_evidence_nothing_is_settled(options, plants, words, gain):
    log = run(DESKTOP, f"run=turbo block=20ms {options}", f"{CALM} {gain} {plants}")
    assert_verdict(log, CLAIM, "inconclusive", words)


def test_a_control_that_differs_withholds_the_verdict():
    log = run_whose_control_differs(DESKTOP, "run=turbo idle=hlt,mwait-c6 hz=1000 wake=store", 0.5,
                                    "throughput")
    assert_verdict(log, CLAIM, "inconclusive", "control")


def test_machines_without_the_means_are_told_so():
    log = run(DESKTOP.without("turbo"), "run=turbo block=5ms")
    reason = assert_verdict(log, CLAIM, "not-applicable", "no turbo")["reason"]
    assert log.skips(turbo="off") == [reason] * 2
    assert_verdict(run(ONE_CORE, "run=turbo"), CLAIM, "not-applicable", "no second usable core")
    assert_verdict(run(replace(DESKTOP, substates=0x10), "run=turbo block=5ms"), CLAIM,
                   "not-applicable", "deeper than C1")


def test_ticks_are_skipped_in_states_that_stop_the_timer():
    log = run(CORE_I7_870, "run=turbo block=20ms", CALM)
    assert "timer stops" in log.skips(idle="mwait-c6", hz=100)[0]
    assert_verdict(log, CLAIM, "inconclusive", "no higher tick rate")


def test_a_state_that_hangs_gives_way_to_the_next():
    log = run(DESKTOP, "run=turbo", f"{CALM} C6.hangs=1 C3.exit_ns=4e4")
    assert_verdict(log, CLAIM, "confirmed", "mwait-c3")


@pytest.mark.parametrize("options, plants, words", [
    ("", TURBO_SWITCH, "could not be switched off"),
    ("idle=hlt,mwait-c3", "C3.hangs=1", "did not stop")], ids=["refusal", "stall"])
def test_turbo_is_back_on_after_a_block_without_it_fails(options, plants, words):
    log = run(DESKTOP, f"run=turbo block=20ms {options}", f"{CALM} {plants}")
    assert words in log.skips(turbo="off")[-1]
    assert log.one("verdict")["outcome"] == "inconclusive"
    for result in log.results("frequency", idle="hlt", turbo=None):
        assert result["blocks"] == approx([2080] * result["n"], abs=5)
    assert log.results("frequency", idle="hlt", turbo=None) and not log.notes("turbo")


def test_no_block_is_measured_while_turbo_is_stuck_off():
    log = run(DESKTOP, "run=turbo block=20ms", f"{CALM} {TURBO_SWITCH} locked_from=1")
    assert_verdict(log, CLAIM, "inconclusive", "could not be switched back on")
    assert not log.results("throughput") and "later results may lack it" in log.notes("turbo")


def test_workers_have_their_cores_to_themselves():
    log = run(replace(SERVER, cores=6), "run=turbo length=long block=2ms samples=10")
    deep = [result["cpus"] for result in log.results("throughput", workers=2)]
    assert deep == [[0, 2, 4, 5, 6, 7, 8, 9, 10, 11]] * 2
    assert log.result("throughput", workers=6)["cpus"] == [0, 2, 4, 6, 8, 10]
    assert log.result("throughput", idle="mwait-c1", hz=10000)


def test_a_throttled_machine_refutes_nothing_and_is_flagged():
    log = run(DESKTOP, "run=turbo", "turbo=0 turbo_by_sleep=0 room_celsius=70 settling_ns=1e7")
    assert "may have throttled" in assert_verdict(log, CLAIM, "inconclusive", "engaged")["reason"]
    assert "hot" in log.result("throughput", idle="spin")["flags"]
    assert "pauses to cool" in log.one("note", topic="temperature")["text"]
