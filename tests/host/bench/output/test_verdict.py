"""The rules that every verdict follows, on a claim whose margin is 2%."""

import pytest
from pytest import approx

from support.machines import DESKTOP, GUEST, ONE_CORE
from support.model import run
from support.verdicts import assert_verdict, runs_of, share_covering, share_with

CLAIM = "spin-robs-sibling"
BRIEF = "run=sibling length=quick idle=spin,hlt block=2ms"
NOISE = "noise=0.003 noise_lasts_ns=2e6 drift=2"


def runs_with(percent, seeds):
    return runs_of(ONE_CORE, BRIEF, f"{NOISE} beside_spin={1 + percent / 100}", seeds)


def test_outcomes_follow_the_margin():
    assert share_with(runs_with(5, 20), CLAIM, "confirmed") >= 0.9
    assert share_with(runs_with(2, 120), CLAIM, "inconclusive") >= 0.87
    assert share_with(runs_with(0, 20), CLAIM, "refuted") >= 0.9


def test_intervals_are_neither_too_narrow_nor_too_wide():
    assert 0.87 <= share_covering(runs_with(2, 120), CLAIM, 2) < 1


def test_people_read_the_effect_its_interval_and_the_published_figure():
    log = runs_with(5, 20)[0]
    verdict = log.one("verdict", claim=CLAIM, published_low=31, published_high=32, unit="%")
    text = " ".join(log.text.split())
    assert all(verdict[part] in text for part in ("statement", "source", "reason"))
    assert f'Confirmed: "{verdict["statement"]}"' in text
    assert "31 to 32%" in text
    assert f"{verdict['effect']:.3g}% ({verdict['low']:.3g} to {verdict['high']:.3g})" in text


@pytest.mark.parametrize("percent", [20, -20])
@pytest.mark.parametrize("machine, plants, words", [(GUEST, "", "virtual machine"),
                                                    (DESKTOP, "delay_share=0", "self-check")])
def test_guests_and_failed_checks_settle_nothing(machine, plants, words, percent):
    log = run(machine, BRIEF, f"{plants} beside_spin={1 + percent / 100}")
    assert assert_verdict(log, CLAIM, "inconclusive", words)["effect"] == approx(percent, abs=1)
    verdict = assert_verdict(run(machine, f"{BRIEF} cpus=0,2", plants), CLAIM, "not-applicable")
    assert words not in verdict["reason"] and verdict["effect"] is None


def test_one_block_settles_nothing():
    log = run(DESKTOP, "run=kick idle=hlt wake=tick hz=1000 samples=1 block=1ms")
    assert assert_verdict(log, "tick-bounds-wait", "inconclusive")["low"] is None
