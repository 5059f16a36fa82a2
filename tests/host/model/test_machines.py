"""The made-up machines are what they are called, and the tests run them as the command would."""

import subprocess

import pytest

from support import machines
from support.model import NO_TABLE, dumps_of, log_of, run
from support.paths import BUILD


@pytest.mark.parametrize("name, packages, cores, cpus, last_caches, deepest", [
    ("DUAL_CELERON", 2, 2, 2, 0, "hlt"), ("DUAL_XEON", 2, 2, 4, 0, "hlt"),
    ("CORE_I5_650", 1, 2, 4, 1, "mwait-c6"), ("CORE_I7_870", 1, 4, 8, 1, "mwait-c6"),
    ("LAPTOP", 1, 4, 8, 1, "mwait-c10"), ("HYBRID_LAPTOP", 1, 10, 12, 1, "mwait-c10"),
    ("SERVER", 2, 16, 32, 2, "mwait-c6"), ("ZEN", 1, 8, 16, 2, "port-c2"),
    ("AMD_FX", 1, 8, 8, 1, "port-c2"), ("DESKTOP", 1, 2, 4, 1, "mwait-c6"),
    ("CORE_2", 1, 2, 2, 1, "mwait-0x10")])
def test_the_kernel_finds_each_machine(name, packages, cores, cpus, last_caches, deepest):
    log = run(getattr(machines, name), "run=topology")
    assert log.one("machine", packages=packages, cores=cores, cpus=cpus, virtual="model")
    assert len({cpu["llc"] for cpu in log.all("cpu")} - {None}) == last_caches
    assert log.one("idle", name=deepest) and not log.all("note", level="warning")


def test_the_command_prints_the_same_log_from_a_dump(tmp_path):
    dump, options, plant = tmp_path / "cpuid.txt", "run=wake samples=10", "C6.exit_ns=5e4"
    dump.write_text(machines.HYBRID_LAPTOP.dump())
    printed = subprocess.check_output([BUILD / "idlebench-model", "--cpuid", dump, "--linux-idle",
                                       NO_TABLE, "--plant", plant, *options.split()])
    dumps = dumps_of(machines.HYBRID_LAPTOP)
    assert printed == log_of(dumps, options, plant) != log_of(dumps, options)
