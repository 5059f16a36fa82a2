"""Compiles ASL, and runs it in the kernel's interpreter through aml_driver.c."""

import json
import subprocess
from collections import defaultdict

from support.paths import BUILD

DRIVERS = BUILD / "tests" / "host" / "acpi" / "aml"


def compile_asl(folder, body, name="dsdt", revision=2):
    """The table's signature is the start of its name. Errors that iasl foresees are kept in."""
    source = folder / f"{name}.asl"
    source.write_text(
        f'DefinitionBlock ("", "{name[:4].upper()}", {revision}, "IDLE", "{name}", 1) {{\n'
        f"{body}\n}}\n")
    done = subprocess.run(["iasl", "-f", "-oa", "-vi", source], capture_output=True, text=True)
    assert source.with_suffix(".aml").exists(), done.stdout + done.stderr
    return source.with_suffix(".aml")


def drive(tables, *commands, uids=()):
    """Maps each kind of event to the list of its occurrences."""
    arguments = [word for table in tables for word in ("table", table)]
    arguments += [word for uid in uids for word in ("cpu", uid)]
    done = subprocess.run([DRIVERS / "aml_driver", *map(str, [*arguments, *commands])],
                          capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    events = defaultdict(list)
    for kind, *fields in map(json.loads, done.stdout.splitlines()):
        if kind in ("note", "warning"):
            fields = [bytes.fromhex(fields[0]).decode("ascii")]
        events[kind].append(fields[0] if len(fields) == 1 else tuple(fields))
    return events


def mutate(tables, rounds):
    """The statuses that came up with the last table damaged. A sanitizer's report is a failure."""
    done = subprocess.run([DRIVERS / "mutation_driver", "1", str(rounds), *tables],
                          capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return {name for name, count in map(str.split, done.stdout.splitlines()) if int(count)}
