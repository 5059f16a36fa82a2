"""The page's first screen: whether to trust the figures, the idle methods, and what to do."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from idlebench.log.inputs import faults
from idlebench.log.model import Run, group_by
from idlebench.views import findings
from idlebench.views.findings import Statement
from idlebench.views.tables import Table

TOPICS = {"budget": "Latency budget", "idle": "Idle state", "spin": "Spinning first",
          "wake": "Waking", "kick": "IPI or tick", "sibling": "Sibling threads"}
SAID_ABOVE = " This holds for this virtual machine only."
SYSTEM = re.compile(r" (Linux|FreeBSD): ")


class Answer(NamedTuple):
    methods: Table  # a row for each idle method. An empty table is left out
    advice: list[Statement]


def answer_of(run: Run) -> Answer:
    """The one place from which the table and the advice at the top of the page come."""
    return Answer(Table("Idle methods", []), findings.advice(run))


class Trust(NamedTuple):
    grade: str  # pass, warn or fail
    headline: str
    doubts: tuple[str, ...]


def trust(run: Run) -> Trust:
    broken, doubts = tuple(faults(run)), tuple(findings.warnings(run))
    passed = sum(check.get("ok") is True for check in run.boot.all("check"))
    if findings.failed_checks(run):
        repeats = [note.get("text") for note in run.boot.all("note")
                   if note.get("topic") == "check"]
        return Trust("fail", "Do not trust these figures.",
                     broken + tuple(doubt for doubt in doubts if doubt not in repeats))
    if broken:
        return Trust("fail", "This run is incomplete.", broken + doubts)
    if not passed:
        return Trust("warn", "The log holds no self-check of the instrument.", doubts)
    headline = f"The instrument passed its {findings.counted(passed, 'self-check')}"
    if doubts:
        return Trust("warn", f"{headline}, but take care:", doubts)
    return Trust("pass", f"{headline}, and no result is flagged.", ())


class Advice(NamedTuple):
    run: Run
    statement: Statement
    text: str
    settings: list[tuple[str, str]]  # by operating system


def advice_by_topic(answers: Sequence[tuple[Run, Answer]]) -> dict[str, list[Advice]]:
    """So that what each boot says on a topic stands together."""
    found = []
    for run, answer in answers:
        for statement in answer.advice:
            text, *rest = SYSTEM.split(statement.text.replace(SAID_ABOVE, ""))
            found.append(Advice(run, statement, text, list(zip(rest[::2], rest[1::2]))))
    return group_by(found, lambda each: TOPICS.get(each.statement.heading, each.statement.heading))
