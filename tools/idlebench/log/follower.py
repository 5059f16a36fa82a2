"""Reads a log while it arrives, to name damage at once and to see when the run is over."""

import re

from idlebench.log.boots import Gap
from idlebench.log.records import START, Record
from idlebench.log.recovery import Damage, Finder, Intact
from idlebench.terminal import tell

MAX_HELD = 1 << 16
MAX_TOLD = 50
# Parts of the end record, and what the kernel tells people just before it.
LAST_WORDS = re.compile(rb'd":"end"|"end","sta|tus":"(ok|failed)"|The run (is complete|FAILED)\.')


class Follower:
    def __init__(self) -> None:
        self.latest: dict[str, Record] = {}  # by kind
        self.finder = Finder()
        self.held = b""  # from the line of a record that further lines may complete
        self.line = 1  # the number of that line
        self.expected = 0
        self.damage: list[Damage] = []  # since the last record
        self.told: set[str] = set()
        self.is_closing = False

    @property
    def lost_end(self) -> bool:
        return self.is_closing and "end" not in self.latest

    def add(self, lines: list[bytes]) -> None:
        text = self.held + b"".join(line + b"\n" for line in lines)
        cut = len(text)
        if starts := [start.start() for start in START.finditer(text)]:
            last = text.rfind(b"\n", 0, starts[-1]) + 1
            is_whole = isinstance(self.finder.find(text[last:], search=False)[-1], Intact)
            if not is_whole and len(text) - last < MAX_HELD:
                cut = last
        elif b"@ib" in text[-200:]:
            cut = text.rfind(b"\n", 0, text.rfind(b"@ib")) + 1
        for found in self.finder.find(text[:cut], self.line):
            self.take(found)
        self.held, self.line = text[cut:], self.line + text.count(b"\n", 0, cut)
        self.listen(text[starts[-1] if starts else 0:])

    def pause(self, unfinished: bytes) -> None:
        """Make what can be made of the held lines, without giving up on them."""
        text = self.held + unfinished
        for found in self.finder.find(text, self.line, search=text.endswith(b"\n")):
            if isinstance(found, Intact):
                self.take(found)
            elif found.fault == "damaged" and found.seq == self.expected and text.endswith(b"\n"):
                self.tell(Gap(range(self.expected, self.expected + 1), [found], found.line))
        self.listen(unfinished)

    def take(self, found: Intact | Damage) -> None:
        if isinstance(found, Damage):
            self.damage.append(found)
            return
        seq = found.record["seq"]
        if seq > self.expected:
            self.tell(Gap(range(self.expected, seq), self.damage, found.line))
        if seq >= self.expected or seq == 0:
            self.expected, self.damage, self.is_closing = seq + 1, [], False
        self.latest[found.record["kind"]] = found.record

    def listen(self, text: bytes) -> None:
        self.is_closing = self.is_closing or bool(LAST_WORDS.search(text))

    def tell(self, gap: Gap) -> None:
        for problem in gap.in_words():
            if problem not in self.told and len(self.told) < MAX_TOLD:
                self.told.add(problem)
                tell(problem)
