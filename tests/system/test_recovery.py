"""A fresh log and a released one, through what may happen between the machine and the reader."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idlebench.emulator.launch import boot
from idlebench.emulator.presets import PRESETS
from idlebench.log.reader import parse_log
from support import terminals
from support.paths import BUILD, FORMAT_1_LOG

RECORD = re.compile(rb"@ib (.*) \w{8}")
WIDTHS = st.integers(60, 140)
# In any order, and each at most once.
HANDLING = st.tuples(
    st.builds(terminals.wrap, WIDTHS) | st.builds(terminals.fold, WIDTHS)
    | st.builds(terminals.fill, WIDTHS, break_long_words=st.booleans()),
    st.builds(terminals.quote, st.sampled_from(terminals.QUOTES)),
    st.builds(terminals.stamp, st.sampled_from(terminals.STAMPS)),
    st.builds(terminals.line_ends, st.sampled_from([b"\n", b"\r", b"\r\n", b"\r\r\n"])),
    st.just(terminals.trim),
).flatmap(st.permutations).flatmap(lambda steps: st.integers(0, 5).map(lambda n: steps[n:]))


@pytest.fixture(scope="module", params=["fresh", "released"])
def log(request):
    if request.param == "released":
        return FORMAT_1_LOG.read_bytes()
    return boot(PRESETS["exact"].machine, BUILD / "idlebench.elf",
                "run=wake idle=hlt samples=20 budget=20us", timeout_s=300)


def records_in(log):
    return [json.loads(text) for text in RECORD.findall(log)]


def stretches(random, log, longest):
    """A start and a length in each of some eighths of the log, the last first."""
    eighth = len(log) // 8
    lengths = [random.randint(1, random.choice([16, longest])) for _ in range(8)]
    return [(part * eighth + random.randrange(eighth - lengths[part]), lengths[part])
            for part in reversed(range(8)) if random.random() < 0.6]


def handled(log, steps):
    for step in steps:
        log = step(log)
    return log


@settings(max_examples=30)
@given(HANDLING, st.randoms(use_true_random=True), st.booleans())
def test_every_record_comes_back(log, steps, random, resent_last):
    resends = [terminals.resend(*packet) for packet in stretches(random, log, 512)]
    boots = parse_log(handled(log, steps + resends if resent_last else resends + steps))
    assert [(boot.records, boot.problems) for boot in boots] == [(records_in(log), [])]


def named_in(problems):
    found = (re.search(r"records? (\d+)(?: to (\d+))? (?:is|are)", text) for text in problems)
    return {seq for run in found if run for seq in range(int(run[1]), int(run[2] or run[1]) + 1)}


@settings(max_examples=8)
@given(HANDLING, st.randoms(use_true_random=True))
def test_dropped_bytes_cost_only_their_own_records_and_each_loss_is_named(log, steps, random):
    damaged, touched = log, set()
    for start, length in stretches(random, log, 512):
        if random.random() < 0.5:
            damaged = terminals.resend(start, length)(damaged)
            continue
        damaged = damaged[:start] + damaged[start + length:]
        touched |= {seq for seq, line in enumerate(RECORD.finditer(log))
                    if line.start() - 2 < start + length and start < line.end() + 2}
    (found,) = parse_log(handled(damaged, steps))
    truth = records_in(log)
    assert all(record == truth[record["seq"]] for record in found.records)
    lost = set(range(len(truth))) - {record["seq"] for record in found.records}
    assert lost <= touched
    after_last = range(found.records[-1]["seq"] + 1, len(truth))
    assert lost - set(after_last) == named_in(found.problems) - set(after_last)
    assert bool(after_last) == any("no end record" in text for text in found.problems)
