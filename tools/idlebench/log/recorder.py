"""Saves a boot as it happens, shows it, and judges it when it is over."""

import argparse
import errno
import itertools
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from idlebench.errors import DONE, FAILED, UNUSABLE, RunError, in_words
from idlebench.log.follower import Follower
from idlebench.log.inputs import report_faults, runs_of
from idlebench.log.reader import MAX_BYTES, parse_log
from idlebench.log.records import START, Record, as_lines, clean
from idlebench.log.store import Store
from idlebench.terminal import discard, printable, tell

# A last CR waits for the next byte, which may be its LF.
LINE_END = re.compile(rb"\r{0,2}\n|\r(?=[^\r\n])")
MAX_LINE = 1 << 16


def seconds(text: str) -> float:
    """The value of --timeout."""
    value = float(text.removesuffix("s"))
    if not value > 0:
        raise ValueError(text)
    return value


def add_log_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--log", type=Path, metavar="FILE",
                        help="where to save the log (default: a new idlebench-DATE-TIME.log)")


def for_people(line: bytes) -> str:
    return printable(line.decode("ascii", "replace").rstrip().expandtabs())


class Recording:
    def __init__(self, log: BinaryIO) -> None:
        self.log = log
        self.store = Store(log)
        self.follower = Follower()
        self.unshown = False  # whether standard output has failed
        self.pending = b""  # a line that has no end yet
        self.shown = ""  # as much of that line as is on the screen
        self.has_paused = True

    @property
    def latest(self) -> dict[str, Record]:
        """By kind."""
        return self.follower.latest

    @property
    def ended(self) -> bool:
        return "end" in self.latest

    def feed(self, chunk: bytes) -> None:
        """Save the bytes first, then print what is meant for people. No bytes mean a pause."""
        if not chunk:
            self.pause()
            return
        self.store.add(chunk)
        if len(self.store.data) > MAX_BYTES:
            raise RunError(f"the log has passed the limit of {MAX_BYTES >> 20} MiB")
        self.pending = self.pending[-MAX_LINE:] + chunk.replace(b"\0", b"")
        if b"\n" in self.pending or b"\r" in self.pending:
            *ended, self.pending = LINE_END.split(self.pending)
            lines = list(map(clean, ended))
            for line in itertools.filterfalse(START.search, lines):
                self.show(for_people(line).removeprefix(self.shown) + "\n")
                self.shown = ""
            self.follower.add(lines)
        self.has_paused = False

    def pause(self) -> None:
        """The last line may name what is running, or be a record that lacks its line end."""
        if self.has_paused:
            return
        self.has_paused = True
        self.follower.pause(as_lines(self.pending))
        if b"@" not in self.pending and b"\x1b" not in self.pending:
            text = for_people(clean(self.pending))
            self.show(text.removeprefix(self.shown))
            self.shown = text

    def show(self, text: str) -> None:
        """The log matters more than the screen, so it goes on when nobody reads."""
        try:
            print(text, end="", flush=True)
        except OSError as error:
            discard(sys.stdout)
            if error.errno not in (errno.EPIPE, errno.EBADF):
                self.unshown = True
                tell(f"{in_words(error)}. The log goes on")

    def watch(self, receive: Callable[[], None]) -> int:
        """Run what feeds this recording, then judge the log. Returns the exit status."""
        stopped = ""
        try:
            receive()
        except RunError as error:
            stopped = str(error)
        except KeyboardInterrupt:
            stopped = "interrupted"
        self.pause()
        if self.shown:
            self.show("\n")
        if stopped and not self.ended:
            tell(stopped)
        runs = runs_of(parse_log(bytes(self.store.data)), printable(self.log.name))
        status = report_faults(runs) if runs else FAILED
        if not self.store.finish():
            return UNUSABLE
        return status or (UNUSABLE if self.unshown else DONE)
