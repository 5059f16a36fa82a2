"""Results leave a machine through its screen."""

import re
import subprocess

import numpy

from idlebench.emulator.machine import Grub, Image, Qemu
from idlebench.log.reader import parse_log
from idlebench.qr.photographs import contents
from support.camera import photograph
from support.console_model import read_pixels
from support.monitor import eventually, launch_with_monitor, text_of
from support.paths import BUILD

ISO = Image(BUILD / "idlebench.iso")
KERNEL = BUILD / "idlebench.elf"


def step_through_codes(monitor):
    def show(key, status):
        monitor.press(key)
        eventually(lambda: re.search(status, monitor.framebuffer_text()), interval_s=0.05)
        return monitor.screenshot()

    count = int(eventually(lambda: re.search(r"Next: (\d+)", monitor.framebuffer_text()))[1])
    screens = {n: show("n" if n > 1 else "c", rf"Code {n} of.*\[G\]o on")
               for n in range(1, count + 1)}
    show("g", r"\[H\]old")
    show("h", r"\[G\]o on")
    assert "The run is complete." in text_of(show("a", "Next: "))
    return screens


def await_codes(monitor):
    photographs = {}

    def has_seen_all():
        screen = monitor.screenshot()
        caption = re.search(r"Code (\d+) of (\d+)", text_of(screen))
        # The caption outlasts its code by a moment.
        if caption and caption[1] not in photographs and contents(screen):
            photographs[caption[1]] = screen
        return caption and len(photographs) == int(caption[2])

    eventually(has_seen_all, interval_s=1)
    return photographs


def photograph_and_scan(monitor, folder, gather=await_codes):
    for number, screen in gather(monitor).items():
        photograph(screen, int(number)).save(folder / f"{number}.jpg")
    return subprocess.run([BUILD / "idlebench", "scan", *folder.glob("*.jpg")], check=True,
                          stdout=subprocess.PIPE).stdout


def test_a_machine_without_a_serial_port_gives_a_whole_log(tmp_path):
    with launch_with_monitor(Qemu("-smp 3", loader=ISO, serial_port=None), KERNEL) as (_, monitor):
        eventually(lambda: "automatically in" in monitor.text())
        monitor.press("t")
        (boot,) = parse_log(photograph_and_scan(monitor, tmp_path))
    assert boot.succeeded and [cpu["apic_id"] for cpu in boot.all("cpu")] == [0, 1, 2]


def test_photographs_give_the_same_records_as_the_serial_port(tmp_path):
    script = ("multiboot2 /idlebench.elf run=wake idle=hlt", "set gfxpayload=800x600x16", "boot")
    with launch_with_monitor(Qemu("-smp 2", loader=Grub(script)), KERNEL) as (emulator, monitor):
        records = [line.rstrip() for line in emulator.until_end() if line.startswith(b"@ib ")]
        scanned = photograph_and_scan(monitor, tmp_path, step_through_codes)
    assert scanned.splitlines() == records and b'"histogram"' in scanned


def test_a_framebuffer_above_4_gib():
    machine = Qemu("-M pc,max-ram-below-4g=64M -m 128")
    plant = BUILD / "plants/high_framebuffer.elf"
    with launch_with_monitor(machine, plant, "run=topology") as (_, monitor):
        def rows():
            pixels = numpy.frombuffer(monitor.memory(1 << 32, 640 * 480 * 4), numpy.uint32)
            return read_pixels(pixels.reshape(480, 640) == 0xFFFFFF, 1)

        eventually(lambda: "The run is complete." in rows())
