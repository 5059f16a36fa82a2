"""The answer to a log for another budget, as the host command gets it."""

import sys
from unittest import mock

from idlebench.answer import answer_of
from idlebench.log.boots import Boot
from idlebench.log.model import Run
from support.paths import BUILD


def answer(log, budget=None):
    with mock.patch.object(sys, "argv", [str(BUILD / "idlebench")]):
        return answer_of(Run("log", 1, Boot(log.records)), budget)


def advice(log, budget=None):
    return {each["topic"]: each for each in answer(log, budget).all("advice")}
