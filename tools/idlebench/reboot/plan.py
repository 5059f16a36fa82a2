"""What the kernel would do on this machine, by its own parser and planner."""

import re
import subprocess
from pathlib import Path

from idlebench.dumps import plausible
from idlebench.dumps.cpuid import read_cpuid
from idlebench.dumps.machine import Dumps
from idlebench.dumps.tables import read_tables
from idlebench.dumps.text import Source
from idlebench.errors import InputError, RunError
from idlebench.files import beside_command
from idlebench.log.records import Record, find_record
from idlebench.reboot.system import call

TABLES = Path("/sys/firmware/acpi/tables")
PATIENCE_S = 300


def this_machine() -> Dumps:
    cpus = read_cpuid(Source("cpuid -r", call("cpuid", "-r").encode()))
    tables = read_tables(Source(str(TABLES), b""), TABLES) if TABLES.is_dir() else []
    msrs = plausible.msrs_of(plausible.Processor(cpus[0]))
    return Dumps(cpus, tables, {msr: value for msr, value in msrs.items() if value is not None})


def records_up_to_plan(machine: Dumps, line: str) -> dict[str, Record]:
    """The first of each kind, from a boot of the kernel's code on a model of the machine."""
    found: dict[str, Record] = {}
    command = ["timeout", str(PATIENCE_S), str(beside_command("idlebench-machine")), line]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as model:
        assert model.stdin and model.stdout
        with model.stdin:
            model.stdin.write(machine.image({}, []))
        for record in filter(None, map(find_record, model.stdout)):
            found.setdefault(str(record["kind"]), record)
            if "plan" in found:
                break
        model.terminate()
    return found


def expected_seconds(machine: Dumps, line: str) -> float | None:
    """InputError if the kernel would refuse the line. None if it takes it, but no plan came."""
    with_records = re.sub(r"(?i)\brecords\s*=\s*(off|no|false|0)\b", "records=on", line)
    records = records_up_to_plan(machine, with_records)
    if "error" in records:
        raise InputError(str(records["error"]["reason"]))
    if "begin" not in records:
        raise RunError("the options could not be checked: idlebench-machine did not start")
    if "plan" in records:
        return float(records["plan"]["expected_s"])
    return 0 if "end" in records else None
