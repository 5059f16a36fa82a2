"""Run the kernel's own parsers on dumps of a machine, to see what it would make of that machine
without rebooting. The serial log of a boot with dump=on serves as both dumps."""

import argparse
import subprocess
from pathlib import Path

from idlebench.dumps.cpuid import read_cpuid
from idlebench.dumps.image import build_image
from idlebench.dumps.tables import read_tables
from idlebench.dumps.text import Source, read_source
from idlebench.errors import DONE, FAILED, InputError, RunError
from idlebench.files import beside_command
from idlebench.terminal import tell

MAX_PROBLEMS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cpuid", metavar="FILE",
                        help="the output of 'cpuid -r' or AIDA64, a folder from "
                             "hwloc-gather-cpuid, or - for standard input")
    parser.add_argument("--acpi", metavar="PATH",
                        help="the output of 'acpidump' or RW-Everything, or a folder of raw tables "
                             "such as /sys/firmware/acpi/tables")
    parser.add_argument("--records", action="store_true", help="print records instead of text")


def read_image(cpuid: str | None, acpi: str | None) -> tuple[bytes, list[Source]]:
    """The machine for idlebench-decode, and the sources with what was wrong in them."""
    if not cpuid and not acpi:
        raise InputError("nothing to decode: give --cpuid FILE, --acpi PATH or both")
    folder = Path(acpi) if acpi and Path(acpi).is_dir() else None
    # One log may be both dumps, and a pipe can be read only once.
    sources = {acpi: Source(acpi, b"")} if acpi and folder and acpi != cpuid else {}
    for path in cpuid, acpi:
        if path and path not in sources:
            sources[path] = read_source(path)
    cpus = read_cpuid(sources[cpuid]) if cpuid else []
    tables = read_tables(sources[acpi], folder) if acpi else []
    return build_image(cpus, tables), list(sources.values())


def tell_of_damage(source: Source) -> None:
    for text in [*dict.fromkeys(source.remarks), *source.problems[:MAX_PROBLEMS_SHOWN]]:
        tell(f"{source.name}: {text}")
    if len(source.problems) > MAX_PROBLEMS_SHOWN:
        tell(f"{source.name}: and {len(source.problems) - MAX_PROBLEMS_SHOWN:,} more problems")


def main(arguments: argparse.Namespace) -> int:
    try:
        image, sources = read_image(arguments.cpuid, arguments.acpi)
    except PermissionError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Only root may read the tables "
                         "under /sys, and copies made with sudo")
    done = subprocess.run(
        [beside_command("idlebench-decode"), "records" if arguments.records else "text"],
        input=image, stdout=subprocess.PIPE)
    print(done.stdout.decode("ascii"), end="", flush=True)
    for source in sources:
        tell_of_damage(source)
    if done.returncode:
        raise RunError(f"idlebench-decode ended with status {done.returncode}")
    return FAILED if any(source.problems for source in sources) else DONE
