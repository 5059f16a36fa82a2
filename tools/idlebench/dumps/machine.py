"""Dumps as a whole machine that the kernel's code can boot on, in idlebench-machine."""

import argparse
import struct
from dataclasses import dataclass
from pathlib import Path

from idlebench.dumps import plausible
from idlebench.dumps.cpuid import Leaves, read_cpuid
from idlebench.dumps.image import build_image, chunk
from idlebench.dumps.msr import read_msrs
from idlebench.dumps.tables import read_tables
from idlebench.dumps.text import Source, read_source

MSRS, PHYSICS = 3, 4


@dataclass
class Dumps:
    cpus: list[Leaves]
    tables: list[bytes]
    msrs: dict[int, int]

    @property
    def processor(self) -> plausible.Processor:
        return plausible.Processor(self.cpus[0])

    @property
    def cores_per_package(self) -> int:
        levels = [self.cpus[0].get((0xB, level), (0, 1))[1] & 0xFFFF or 1 for level in (0, 1)]
        return min(len(self.cpus), levels[1] // levels[0] if levels[1] > 1 else len(self.cpus))

    def image(self, physics: dict[str, dict[str, float]], claims: list[plausible.Claim]) -> bytes:
        tables = self.tables or plausible.tables_of(self.processor, len(self.cpus), claims)
        lines = []
        for state, values in physics.items():
            lines += ["state=0"] * bool(state)
            lines += [f"{name}={float(value)}" for name, value in values.items()]
        return (build_image(self.cpus, tables)
                + chunk(MSRS, b"".join(struct.pack("<2Q", *pair) for pair in self.msrs.items()))
                + chunk(PHYSICS, "\n".join(lines).encode() + b"\0"))


def add_dump_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cpuid", metavar="FILE", required=True)
    parser.add_argument("--msr", metavar="FILE")
    parser.add_argument("--acpi", metavar="PATH")
    parser.add_argument("options", nargs="*", metavar="name=value")


def read_dumps(arguments: argparse.Namespace) -> Dumps:
    cpus = read_cpuid(read_source(arguments.cpuid))
    folder = Path(arguments.acpi) if arguments.acpi and Path(arguments.acpi).is_dir() else None
    tables = arguments.acpi and read_tables(
        Source(arguments.acpi, b"") if folder else read_source(arguments.acpi), folder)
    dumped = read_msrs(read_source(arguments.msr)) if arguments.msr else {}
    msrs = plausible.msrs_of(plausible.Processor(cpus[0])) | dumped
    readable = {number: value for number, value in msrs.items() if value is not None}
    return Dumps(cpus, tables or [], readable)
