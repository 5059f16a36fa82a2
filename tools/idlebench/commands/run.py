"""Boot the kernel in an emulator, show the results and save the log. Emulated figures prove the
kernel's logic and say nothing about hardware."""

import argparse
import math
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

from idlebench.emulator import kvm
from idlebench.emulator.launch import Emulator, launch
from idlebench.emulator.machine import Machine, Qemu
from idlebench.emulator.presets import PRESETS
from idlebench.emulator.programs import need_program
from idlebench.errors import InputError, RunError
from idlebench.files import Output, beside_command, create_log
from idlebench.log.model import number
from idlebench.log.recorder import Recording, add_log_option, seconds
from idlebench.terminal import tell

SILENCE_S = 60
# Emulated time can be far slower than ours: allow this many seconds for each planned one.
SLOWDOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    presets = "; ".join(f"{name}: {preset.summary}" for name, preset in PRESETS.items())
    parser.add_argument("options", nargs="*", metavar="name=value", help="kernel options")
    parser.add_argument("--machine", type=str.lower, choices=PRESETS, default="qemu",
                        metavar="PRESET", help=f"{presets} (default: qemu)")
    add_log_option(parser)
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS",
                        help="limit on the whole run (default: give up only on a long silence)")
    parser.add_argument("--kernel", type=Path, metavar="FILE",
                        default=beside_command("idlebench.elf"), help="boot another build")
    parser.add_argument("--pass-idle", action="store_true",
                        help="with kvm, let the guest's HLT and MWAIT run on the real CPUs")
    parser.add_argument("--gdb", action="store_true",
                        help="attach gdb to QEMU, stopped before its first instruction")


def follow(emulator: Emulator, recording: Recording, watch_silence: bool) -> None:
    for chunk in emulator.chunks():
        recording.feed(chunk)
        if recording.ended:
            return
        if watch_silence:
            expected_s = number(recording.latest.get("plan", {}).get("expected_s")) or 0
            emulator.silence_s = SILENCE_S + SLOWDOWN * expected_s
    raise RunError(emulator.cause_of_exit())


def debug(emulator: Emulator, log: Output, gdb: str, kernel: Path) -> int:
    socket = emulator.wait_for("gdb")
    tell(f"to watch the serial port: tail -f {emulator.serial.name}")
    # Ctrl-C is for gdb. A handler, unlike SIG_IGN, is not inherited.
    signal.signal(signal.SIGINT, lambda *_: None)
    status = subprocess.call([gdb, "-quiet", "-ex", f"target remote {socket}", kernel.absolute()])
    log.write(emulator.serial.read())
    tell(f"the log is {log.name}")
    return status


def stopped_for_gdb(machine: Machine) -> Qemu:
    if not isinstance(machine, Qemu):
        raise InputError("--gdb needs one of the QEMU machines")
    # gdb can follow the kernel only in the 32-bit QEMU, with its CPUs and its firmware.
    arguments = machine.arguments.replace("x86_64-cpu", "i386-cpu")
    return replace(machine, arguments=f"{arguments} -S -gdb unix:gdb,server=on,wait=off",
                   long_mode=False, firmware="bios" if machine.firmware == "bios" else "uefi32")


def main(arguments: argparse.Namespace) -> int:
    machine = PRESETS[arguments.machine].machine
    shape = None
    if isinstance(machine, Qemu) and machine.accelerator == "kvm":
        if arguments.gdb:
            raise InputError("--gdb needs an emulated machine, not kvm")
        shape = kvm.host_shape(os.sched_getaffinity(0))
        machine = kvm.mirror(machine, shape, arguments.pass_idle)
        tell(f"pinning to these host CPUs, by package and core: {shape}")
    elif arguments.pass_idle:
        raise InputError("--pass-idle needs --machine kvm")
    if arguments.gdb:
        gdb = need_program("gdb", "gdb")
        machine = stopped_for_gdb(machine)
    options = " ".join(arguments.options)
    with launch(machine, arguments.kernel, options, arguments.timeout or math.inf) as emulator:
        if shape:
            kvm.pin_and_start(emulator, shape)
        with create_log(arguments.log, [arguments.kernel]) as log:
            if arguments.gdb:
                return debug(emulator, log, gdb, arguments.kernel)
            recording = Recording(log)
            return recording.watch(lambda: follow(emulator, recording, not arguments.timeout))
