"""A default run is planned to take about as long on any machine."""

from dataclasses import replace

import pytest

from support.machines import (CORE_I5_650, DESKTOP, DUAL_CELERON, DUAL_XEON, GUEST, LAPTOP, ONE_CPU,
                              SERVER, WITHOUT_TIMERS)
from support.model import planned_s, run

CLAIMS = "sibling", "kick", "turbo", "placement", "heat"
HUGE = replace(SERVER, packages=4, cores=128)


@pytest.mark.parametrize("machine", [DUAL_CELERON, DUAL_XEON, CORE_I5_650, LAPTOP, HUGE], ids=repr)
def test_each_claim_takes_about_20_s(machine):
    for name in CLAIMS[machine.threads == 1:]:
        assert 15 <= planned_s(machine, f"run={name}") <= 25, name


def test_wake_and_depth_take_a_minute_or_two():
    assert 30 <= planned_s(replace(LAPTOP, packages=8, cores=128), "run=wake") <= 180
    assert 45 <= planned_s(DESKTOP, "run=depth") <= 180


@pytest.mark.parametrize("name", ["sibling", "turbo", "heat"])
def test_a_guest_takes_at_most_2_s_for_each(name):
    assert 0.5 <= planned_s(GUEST, f"run={name}") <= 2


def test_the_announced_time_is_about_what_a_run_takes_and_no_cpu_has_two_roles():
    log = run(LAPTOP)
    assert 0.85 < log.one("end")["elapsed_s"] / log.one("plan")["expected_s"] < 1.15
    assert all(len(set(cpus)) == len(cpus)
               for cpus in (result.get("cpus", []) for result in log.all("result")))


@pytest.mark.parametrize("name", CLAIMS)
@pytest.mark.parametrize("machine", [ONE_CPU, WITHOUT_TIMERS], ids=["one-cpu", "no-clock"])
def test_one_cpu_or_no_clock_gives_a_skip_and_a_verdict(machine, name):
    log = run(machine, f"run={','.join(CLAIMS)}", "has_pit=0")
    assert len(log.skips(name)) == 1 and log.all("verdict", experiment=name)
    assert not log.all("verdict", outcome="confirmed")
