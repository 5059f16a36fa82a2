"""Reads a log, however it was saved, into boots, and names what is damaged or missing."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from idlebench.errors import InputError
from idlebench.log.records import CHECKSUM, FORMAT, START, Record, clean, decode

MAX_BYTES = 128 << 20
MAX_BOOTS = 30_000
MAX_DAMAGED = 100_000
TEXT_BYTES = bytes(range(32, 127)) + b"\t\n\r\x1b"
WRONG_BAUD = ("On a serial line that means a wrong baud rate: the kernel sends at 115200 unless "
              "console= or the firmware says otherwise")
BLANK = re.compile(rb"(\xef\xbb\xbf)?\s*|\xff\xfe[\s\0]*")  # with or without a byte-order mark
PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh")
PICTURES = (b"\xff\xd8\xff", b"\x89PNG")
BANNER = re.compile(rb"idlebench \d+\.\d+")
SEQUENCE = re.compile(rb'\{"seq": ?(\d{1,9}),')


@dataclass
class Boot:
    records: list[Record] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each starts with its line number

    def all(self, kind: str) -> list[Record]:
        return [record for record in self.records if record["kind"] == kind]

    def first(self, kind: str) -> Record:
        """The first record of a kind, or an empty one."""
        return next((record for record in self.records if record["kind"] == kind), {})

    @property
    def succeeded(self) -> bool:
        return not self.problems and self.first("end").get("status") == "ok"


class Damage(NamedTuple):
    line: int
    seq: int | None  # as the damaged line gives it, so possibly wrong
    fault: str


def find_records(data: bytes) -> Iterator[tuple[int, Record | Damage]]:
    """Everything that starts as a record does, with its line number."""
    text = clean(data).replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\n\r", b"\n")
    before, *pieces = START.split(text.replace(b"\r", b"\n"))
    line = 1 + before.count(b"\n")
    for piece in pieces:
        own_line = piece.partition(b"\n")[0]
        # Terminals wrap long lines. The CRC shows whether joining them was right.
        record = decode(own_line) or decode(piece.replace(b"\n", b""))
        if record:
            yield line, record
        else:
            seq = SEQUENCE.match(own_line)
            fault = "damaged" if CHECKSUM.search(own_line) else "cut off"
            yield line, Damage(line, int(seq[1]) if seq else None, fault)
        line += piece.count(b"\n")


def name_losses(lost: range, damage: list[Damage], line: int) -> list[str]:
    """Account for the sequence numbers that are lost just before a line."""
    problems = []

    def missing(first: int, stop: int, before: int) -> None:
        if stop > first:
            which = f"record {first} is" if stop == first + 1 else (
                f"records {first} to {stop - 1} are")
            problems.append(f"line {before}: {which} missing before this line")

    expected = lost.start
    for index, damaged in enumerate(damage):
        # Its own number counts only if that leaves room for the damaged lines that follow.
        room = range(expected, lost.stop - (len(damage) - 1 - index))
        seq = damaged.seq if damaged.seq is not None and damaged.seq in room else expected
        missing(expected, seq, damaged.line)
        which = f"record {seq}" if seq < lost.stop else "a record"
        problems.append(f"line {damaged.line}: {which} is {damaged.fault}")
        expected = seq + 1
    missing(expected, lost.stop, line)
    return problems


def next_seq(boot: Boot) -> int:
    return int(boot.records[-1]["seq"]) + 1 if boot.records else 0


def has_ended(boot: Boot) -> bool:
    return bool(boot.records) and boot.records[-1]["kind"] == "end"


def close(boot: Boot, damage: list[Damage], line: int) -> None:
    """Account for the damage after a boot's last intact record, which is on the given line."""
    first = next_seq(boot)
    boot.problems += name_losses(range(first, first + len(damage)), damage, line)
    if boot.records and not has_ended(boot):
        boot.problems.append(f"line {line}: the boot stops after record {first - 1}, "
                             "with no end record")


def split_damage(boot: Boot, damage: list[Damage], room: int) -> tuple[list[Damage], list[Damage]]:
    """Share damage between a boot and the next, which has lost its first `room` records."""
    cut = 0 if has_ended(boot) else max(0, len(damage) - room)
    return damage[:cut], damage[cut:]


def parse_log(data: bytes) -> list[Boot]:
    """Every boot of which the data holds a trace."""
    boots = [Boot()]
    damage: list[Damage] = []
    damaged = last_line = 0
    for line, found in find_records(data):
        boot = boots[-1]
        if isinstance(found, Damage):
            damage.append(found)
            damaged += 1
            if damaged > MAX_DAMAGED:
                raise InputError(f"more than {MAX_DAMAGED:,} records are damaged")
            continue
        if boot.records and found == boot.records[-1]:
            continue
        if has_ended(boot) or found["seq"] < next_seq(boot):
            earlier, damage = split_damage(boot, damage, found["seq"])
            close(boot, earlier, last_line)
            boots.append(boot := Boot())
            if len(boots) > MAX_BOOTS:
                raise InputError(f"the log holds more than the limit of {MAX_BOOTS:,} boots")
        if damage or found["seq"] != next_seq(boot):
            boot.problems += name_losses(range(next_seq(boot), found["seq"]), damage, line)
        boot.records.append(found)
        damage, last_line = [], line
    if damage and has_ended(boots[-1]):
        boots.append(Boot())
    close(boots[-1], damage, last_line)
    return [boot for boot in boots if boot.records or boot.problems]


def is_noise(data: bytes) -> bool:
    text = data.replace(b"\0", b"")
    return 4 * len(text.translate(None, TEXT_BYTES)) >= len(text)


def why_no_records(data: bytes) -> str:
    if BLANK.fullmatch(data):
        return "it is empty: nothing was received. Check the cable and the port"
    if data.startswith(PICTURES):
        return "it is a picture: 'idlebench scan' turns pictures of QR codes into a log"
    if is_noise(data):
        return f"it holds no records, only noise or binary data. {WRONG_BAUD}"
    if is_noise(data[-400:]):
        return f"it holds no records, and its text turns into noise. {WRONG_BAUD}"
    if BANNER.search(data):
        return ("it holds only the text for people, without the records (lines with '@ib'). "
                "'run' and 'capture' save those in the log that they name")
    return "it holds no records (lines with '@ib'): it is not a log, or the kernel never started"


def read_input(path: str) -> bytes:
    """A file, or standard input for '-'."""
    try:
        with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        error.filename = "standard input" if path == "-" else path
        raise
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES >> 20} MiB")
    if data.startswith(PACKED) or data[257:262] == b"ustar":
        raise InputError(f"{path}: it is compressed or an archive: unpack it first")
    return data


def read_log(path: str) -> list[Boot]:
    """The boots in an input. There is at least one."""
    data = read_input(path)
    boots = parse_log(data)
    if not boots:
        raise InputError(f"{path}: {why_no_records(data)}")
    for boot in boots:
        written = boot.first("begin").get("format", FORMAT)
        if written != FORMAT:
            raise InputError(f"{path}: it is in format {written}, and this idlebench reads "
                             f"format {FORMAT}: install a newer idlebench")
    return boots
