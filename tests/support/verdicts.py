"""Assertions about a claim's verdict, in one run on the model or over many seeds."""

from support.model import seeded

SEEDS = 16
# Work scatters, slows by 3% in the 22 s of an experiment, and is now and then held up.
RESTLESS = "noise=0.005 drift=0.08 pause_every_ns=7e9 pause_ns=1e7"
# For blocks of 1 ms, whose speeds then have little to do with each other.
WILD = "noise=0.28 noise_lasts_ns=3e6"


def assert_verdict(log, claim, outcome, words=""):
    verdict = log.one("verdict", claim=claim)
    assert verdict["outcome"] == outcome and words in verdict["reason"], verdict
    return verdict


def runs_of(machine, options, plants, seeds=SEEDS):
    return list(seeded(machine, options, plants, seeds))


def share_with(runs, claim, outcome):
    return sum(log.one("verdict", claim=claim)["outcome"] == outcome for log in runs) / len(runs)


def share_covering(runs, claim, effect, bias=0):
    verdicts = [log.one("verdict", claim=claim) for log in runs]
    return sum(each["low"] - bias <= effect <= each["high"] + bias for each in verdicts) / len(runs)


def assert_recovered(runs, claim, effect, bias=0):
    """The bounds leave a sound kernel room to shuffle its blocks differently."""
    assert share_with(runs, claim, "confirmed") >= 0.8
    assert share_covering(runs, claim, effect, bias) >= 0.7


def assert_refuted(runs, claim, least_share=0.8):
    assert share_with(runs, claim, "confirmed") == 0
    assert share_with(runs, claim, "refuted") >= least_share


def first_run_where(is_wanted, machine, options, plants):
    """For what no physics can cause, but chance does."""
    log = next(filter(is_wanted, seeded(machine, options, plants, 1000)), None)
    assert log, "no seed gave such a run"
    return log


def run_whose_control_differs(machine, options, margin, metric, **factors):
    """The interval of the change between twins allows that in one run of twenty."""
    def differs(log):
        change = log.result(f"{metric}_change", control="twin", **factors)
        return change["low"] > margin or change["high"] < -margin
    return first_run_where(differs, machine, f"{options} block=1ms", WILD)
