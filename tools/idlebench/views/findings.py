"""What a reader must hear first about a run: what it ran on, what it found, what may mislead."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from idlebench.log.model import Estimate, Run, fields, number, numbers, text
from idlebench.log.records import Record
from idlebench.views.quantities import describe, level, quantity, with_interval

FLAGS = {
    "check-failed": "a self-check of the instrument failed in this boot",
    "not-reached": "the CPU stayed shallower than the state asked for",
    "lost": "some wake-ups never arrived, and are counted but not timed",
    "platform-timer": "timed by the HPET or PIT, which adds up to 2 µs",
    "hot": "the CPU was near its temperature limit, and may have throttled",
    "unsettled": "the temperature was still moving when a block ended",
    "no-sleep": "the idle instruction kept returning with nothing to wake it, so this is not the "
                "cost of a sleep",
    "tsc-offset": "the two CPUs' clocks disagree, and the offset between them was corrected",
    "round-trip": "the sleeper's clock may stop, so this is the round trip on the waker's",
    "smi": "firmware interrupted the measurement",
}


@dataclass
class Verdict:
    run: Run
    experiment: str
    claim: str
    outcome: str
    reason: str
    unit: str
    effect: Estimate
    published: tuple[float, ...]  # nothing, a figure, or the two ends of a range

    @classmethod
    def of(cls, run: Run, record: Record) -> "Verdict":
        experiment, claim, outcome, reason, unit = (
            text(record.get(name)) for name in ("experiment", "claim", "outcome", "reason", "unit"))
        if record.get("statement"):
            claim = f"{text(record['statement'])} ({text(record.get('source'))})"
        reason = reason and f"Reason: {reason.rstrip('.')}."
        ends = {number(record.get(name)) for name in ("published_low", "published_high")}
        return cls(run, experiment, claim, outcome, reason, unit, Estimate.of(record, "effect"),
                   tuple(sorted(end for end in ends if end is not None)))

    @property
    def figures(self) -> str:
        parts = []
        if self.effect.value is not None:
            how = "Emulated" if self.run.virtual else "Measured"
            parts.append(f"{how}: {with_interval(self.effect, self.unit)}.")
        if self.published:
            ends = " to ".join(quantity(end, self.unit) for end in self.published)
            parts.append(f"Published: {ends}.")
        return " ".join(parts)


def verdicts(run: Run) -> list[Verdict]:
    return [Verdict.of(run, record) for record in run.boot.all("verdict")]


class Statement(NamedTuple):
    """A piece of advice or of the audit."""

    heading: str
    text: str
    cited: list[float]

    @classmethod
    def of(cls, record: Record, heading: str) -> "Statement":
        return cls(text(record.get(heading)), text(record.get("text")),
                   numbers(record.get("evidence")))

    @property
    def citation(self) -> str:
        return f"record{'s' * (len(self.cited) > 1)} {', '.join(map(str, self.cited))}"

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}" + (f" [{self.citation}]" if self.cited else "")


def advice(run: Run) -> list[Statement]:
    return [Statement.of(record, "topic") for record in run.boot.all("advice")]


def audit(run: Run) -> list[Statement]:
    return [Statement.of(record, "outcome") for record in run.boot.all("audit")]


def counted(count: float, noun: str) -> str:
    return f"{count:,g} {noun}{'' if count == 1 else 's'}"


def processor(run: Run) -> str:
    model = {name: run.machine.get(name) for name in ("family", "model", "stepping")}
    vendor = text(run.machine.get("vendor"))
    return text(run.machine.get("brand")).strip() or (
        f"{vendor} ({describe(model)})" if vendor else "Unknown machine")


def outline(run: Run) -> str:
    """The machine and the boot in one line."""
    nouns = {"cpus": "CPU", "cores": "core", "packages": "package"}
    parts = [counted(count, noun) for name, noun in nouns.items()
             if (count := number(run.machine.get(name))) is not None]
    if run.machine.get("tsc_hz"):
        parts.append(f"TSC at {level('tsc_hz', run.machine['tsc_hz'])}")
    begin = run.boot.first("begin")
    if begin.get("version"):
        parts.append(f"idlebench {text(begin['version'])}")
    if begin.get("options"):
        parts.append(f"boot line: {text(begin['options'])}")
    return ", ".join(parts)


def emulation_notice(run: Run) -> str:
    if not run.virtual:
        return ""
    if run.virtual == "model":
        return ("Emulated: this ran on idlebench's model of a machine. Its figures were planted, "
                "and describe the model, not hardware.")
    return (f"Emulated: this ran on a virtual machine ({run.virtual}). Its figures describe that "
            "virtual machine, not hardware.")


def notes(run: Run, warning: bool) -> list[str]:
    return [text(note.get("text")) for note in run.boot.all("note")
            if (note.get("level") == "warning") == warning]


def failed_checks(run: Run) -> list[str]:
    return [f"The self-check '{text(check.get('name'))}' failed."
            for check in run.boot.all("check") if check.get("ok") is False]


def warnings(run: Run) -> list[str]:
    """Everything short of a fault that should lower the reader's trust."""
    found = failed_checks(run) + notes(run, warning=True)
    found += [f"Firmware audit, {item.heading}: {item.text}" for item in audit(run)
              if item.heading in ("warn", "fail")]
    failed = [text(cpu.get("apic_id")) for cpu in run.boot.all("cpu")
              if cpu.get("state") == "failed"]
    if failed:
        found.append(f"{counted(len(failed), 'CPU')} did not start: APIC ID {', '.join(failed)}.")
    for flag, count in Counter(flag for result in run.results for flag in result.caveats).items():
        meaning = f": {FLAGS[flag]}" if flag in FLAGS else ""
        found.append(f"Flagged {flag}, {count} of {len(run.results)} results{meaning}.")
    lost = sum(number(result.further.get("lost")) or 0 for result in run.results)
    if lost:
        found.append(f"Lost wake-ups: {quantity(lost)}.")
    unexpected = {name: count for name, count in fields(run.boot.first("interrupts")).items()
                  if name != "seq" and number(count)}
    if unexpected:
        found.append(f"Unexpected interrupts: {describe(unexpected)}.")
    return found
