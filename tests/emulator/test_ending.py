"""However a run ends, the log is closed and done= is obeyed."""

import pytest

from emulator.boots import KERNEL, TIMEOUT_S, add, parse, plant, witness
from idlebench.emulator.launch import launch
from idlebench.emulator.machine import Qemu
from support.monitor import eventually

WITH_EXIT = Qemu("-smp 2 -device isa-debug-exit,iobase=0xf4")
UNCORRECTED, IN_PROGRESS = "0xb200000000000000", "0x5"


@pytest.mark.parametrize("more, options, kernel, status", [
    ("", "run=topology", KERNEL, 33),
    ("", "nonsense", KERNEL, 35),
    ("", "run=wake idle=pause samples=10", plant("exception"), 35),
    ("", "run=topology", plant("broken_ending"), 35),
    ("-cpu pentium2,-tsc", "", KERNEL, 35),
], ids=["good", "refused", "exception", "exception-in-the-report", "no-tsc"])
def test_done_exit_gives_qemu_the_outcome(more, options, kernel, status):
    with launch(add(WITH_EXIT, more), kernel, f"{options} done=exit", TIMEOUT_S) as emulator:
        parse(b"".join(emulator.lines()), "ok" if status == 33 else "failed")
        assert emulator.process.returncode == status


def test_done_exit_halts_hardware_and_leaves_the_port_alone():
    with witness(WITH_EXIT, "run=topology done=exit", plant("real_hardware")) as machine:
        machine.finish()
        eventually(lambda: all(machine.halted()))


@pytest.mark.parametrize("first, later", [("0", "0"), ("1", "1"), ("-b 0", "01")],
                         ids=["boot-cpu", "other-cpu", "broadcast"])
def test_a_second_machine_check_does_not_cut_the_report_short(first, later):
    options = "run=wake idle=hlt wake=timer samples=10000 sleep=10ms done=poweroff"
    nehalem = Qemu("-cpu Nehalem -smp 2 -no-shutdown")
    with witness(nehalem, options, plant("slow_report")) as machine:
        machine.read_until("wake: how long")
        assert not machine.monitor(f"mce {first} 1 {UNCORRECTED} {IN_PROGRESS} 0 0")
        machine.read_until("Awaiting an error in bank 2")
        for cpu in later:
            assert not machine.monitor(f"mce {cpu} 2 {UNCORRECTED} {IN_PROGRESS} 0 0")
        boot = machine.finish("failed")
        assert machine.wait_for("SHUTDOWN")["reason"] == "guest-shutdown"
    assert "(#MC)" in boot.one("error")["reason"] and "The run FAILED." in boot.text
