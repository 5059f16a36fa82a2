"""`smi`, on a CPU that is taken away at known times."""

import pytest
from pytest import approx

from support.machines import DESKTOP, WITHOUT_TIMERS
from support.model import run

WATCH = "run=smi duration=200ms"
# What a pass of the loop adds to a gap.
PASS_NS = 500


def total(log, metric):
    return log.result(metric)["value"]


def test_gaps_are_told_from_smis_and_held_against_the_limit():
    log = run(DESKTOP, WATCH, "smi_every_ns=1.01e7 smi_ns=20000 pause_every_ns=4.03e7 "
                              "pause_ns=151000")
    smis, pauses = total(log, "smis"), total(log, "long_gaps")
    assert (smis, pauses) == (approx(20, abs=1), approx(5, abs=1))
    assert (total(log, "smi_gaps"), total(log, "gaps")) == (smis, smis + pauses)
    assert total(log, "gap_time") == approx(20000 * smis + 151000 * pauses, abs=25 * PASS_NS)
    assert total(log, "longest_gap") == approx(151000, abs=PASS_NS)
    assert total(log, "longest_smi") == approx(20000, abs=PASS_NS)
    gaps = log.one("gaps", outcome="fail")
    first, *between, last = gaps["histogram"]["counts"]
    assert (first, sum(between), last) == (smis, 0, pauses)


def test_gaps_within_the_limit_pass():
    log = run(DESKTOP, WATCH, "smi_every_ns=1.01e7 smi_ns=149000")
    assert log.one("gaps", outcome="pass") and total(log, "gaps") and not log.notes("smi")


def test_a_tsc_that_is_set_back_makes_no_gap_and_does_not_prolong_the_watch():
    log = run(DESKTOP, WATCH, "smi_every_ns=1.01e7 smi_ns=20000 smi_rewinds_ns=120000")
    assert 19 <= total(log, "smis") <= 22 and total(log, "gaps") == 0


def test_nothing_passes_a_limit_that_cannot_be_applied():
    log = run(DESKTOP, f"{WATCH} gap=5us", "tsc_read_ns=3000")
    assert "too slowly" in log.one("gaps", outcome=None)["text"] and total(log, "gaps") == 0

    log = run(WITHOUT_TIMERS, WATCH, "has_pit=0 smi_every_ns=1.01e8 smi_ns=900000")
    assert log.one("gaps", outcome=None, unit="ticks") and not log.results("long_gaps")
    assert total(log, "longest_gap") == approx(2 * 900000, abs=2 * PASS_NS)


@pytest.mark.parametrize("ns", [1100, 3500, 5000, 16384 - 450, 24576 - 450, 70000, 3000000])
def test_any_gap_lies_between_the_edges_of_its_bin(ns):
    log = run(DESKTOP, "run=smi duration=50ms", f"smi_every_ns=1.01e7 smi_ns={ns}")
    edges = log.one("gaps")["histogram"]["edges"]
    assert edges[-2] <= total(log, "longest_gap") <= edges[-1] <= 1.51 * edges[-2]
