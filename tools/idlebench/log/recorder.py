"""Saves a boot as it happens, shows it, and judges it when it is over."""

import argparse
import errno
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from idlebench.errors import DONE, FAILED, UNUSABLE, RunError, in_words
from idlebench.log.inputs import report_faults
from idlebench.log.model import Run
from idlebench.log.reader import MAX_BYTES, parse_log
from idlebench.log.records import START, Record, clean, find_record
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
        self.unshown = False  # whether standard output has failed
        self.pending = b""  # a line that has no end yet
        self.shown = ""  # as much of that line as is on the screen
        self.latest: dict[str, Record] = {}  # by kind

    @property
    def ended(self) -> bool:
        return "end" in self.latest

    def feed(self, chunk: bytes) -> None:
        """Save the bytes first, then print what is meant for people. No bytes mean a pause."""
        if not chunk:
            self.take_unfinished(self.pending)
            return
        self.store.add(chunk)
        if len(self.store.data) > MAX_BYTES:
            raise RunError(f"the log has passed the limit of {MAX_BYTES >> 20} MiB")
        self.pending = self.pending[-MAX_LINE:] + chunk.replace(b"\0", b"")
        if b"\n" in self.pending or b"\r" in self.pending:
            *lines, self.pending = LINE_END.split(self.pending)
            for line in lines:
                self.take_line(clean(line))

    def show(self, text: str) -> None:
        """The log matters more than the screen, so it goes on when nobody reads."""
        try:
            print(text, end="", flush=True)
        except OSError as error:
            discard(sys.stdout)
            if error.errno not in (errno.EPIPE, errno.EBADF):
                self.unshown = True
                tell(f"{in_words(error)}. The log goes on")

    def take_line(self, line: bytes) -> None:
        if not START.search(line):
            self.show(for_people(line).removeprefix(self.shown) + "\n")
            self.shown = ""
        elif record := find_record(line):
            self.latest[record["kind"]] = record

    def take_unfinished(self, line: bytes) -> None:
        """A line of progress, which names what is running, or a record that lacks its line end."""
        if record := find_record(line):
            self.latest[record["kind"]] = record
        elif b"@" not in line and b"\x1b" not in line:
            text = for_people(clean(line))
            self.show(text.removeprefix(self.shown))
            self.shown = text

    def watch(self, receive: Callable[[], None]) -> int:
        """Run what feeds this recording, then judge the last boot. Returns the exit status."""
        stopped = ""
        try:
            receive()
        except RunError as error:
            stopped = str(error)
        except KeyboardInterrupt:
            stopped = "interrupted"
        self.feed(b"")
        if self.shown:
            self.show("\n")
        if stopped and not self.ended:
            tell(stopped)
        boots = parse_log(bytes(self.store.data))
        name = printable(self.log.name)
        status = report_faults([Run(name, len(boots), boots[-1])]) if boots else FAILED
        if not self.store.finish():
            return UNUSABLE
        return status or (UNUSABLE if self.unshown else DONE)
