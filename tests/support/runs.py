"""The log of one run, in an emulator or on the model, as records that a test can query."""

import json
import re
import zlib
from dataclasses import dataclass


def is_of(record, experiment, factors):
    """A factor given as None must be absent."""
    return experiment in (None, record["experiment"]) and all(
        record["factors"].get(name) == level for name, level in factors.items())


@dataclass
class Run:
    text: str  # everything but the records
    records: list

    def __repr__(self):
        return f"<run of {self.records[0]['options']!r}>"

    def all(self, kind, **fields):
        return [r for r in self.records if r["kind"] == kind and fields.items() <= r.items()]

    def one(self, kind, **fields):
        (record,) = self.all(kind, **fields)
        return record

    def results(self, metric, experiment=None, **factors):
        return [r for r in self.all("result", metric=metric) if is_of(r, experiment, factors)]

    def result(self, metric, experiment=None, **factors):
        (record,) = self.results(metric, experiment, **factors)
        return record

    def skips(self, experiment=None, **factors):
        """Their reasons."""
        return [r["reason"] for r in self.all("skip") if is_of(r, experiment, factors)]

    def cited_by(self, record):
        return [self.records[seq] for seq in record["evidence"]]

    def notes(self, topic):
        return " ".join(note["text"] for note in self.all("note", topic=topic))


def parse(log, status="ok", flag="virtual"):
    """Reads a log without the product's help, and checks what holds for every log."""
    lines = log.decode("latin-1").splitlines()
    lines = lines[next(i for i, line in enumerate(lines) if line.startswith("idlebench ")
                       or line.startswith("@ib ") or "Error: " in line):]
    records = []
    for line in (line for line in lines if "@ib " in line):
        body, checksum = re.fullmatch(r"@ib (\{.*\}) ([0-9a-f]{8})", line).groups()
        assert zlib.crc32(body.encode("ascii")) == int(checksum, 16), line
        records.append(json.loads(body))
    run = Run("\n".join(line for line in lines if "@ib " not in line), records)

    assert [record["seq"] for record in records] == list(range(len(records)))
    assert (records[0]["kind"], records[-1]["kind"]) == ("begin", "end")
    assert records[-1]["status"] == status, run.text
    assert bool(run.all("error")) == (status == "failed")
    for result in run.all("result"):
        assert flag in result["flags"], result
        assert result["low"] is None or result["low"] <= result["value"] <= result["high"], result
    assert all(skip["reason"] for skip in run.all("skip"))
    return run
