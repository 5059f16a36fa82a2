"""The ways onto a real machine: the image on each firmware, its menu, and the network."""

import shutil

import pytest

from idlebench.emulator.launch import launch
from idlebench.emulator.machine import Bochs, Image, Qemu
from idlebench.log.reader import parse_log
from idlebench.log.records import find_record
from support.monitor import eventually, launch_with_monitor
from support.paths import BUILD

ISO = BUILD / "idlebench.iso"
KERNEL = BUILD / "idlebench.elf"


def wait_for_menu(emulator):
    eventually(lambda: b"automatically in" in (emulator.folder / "serial").read_bytes())


def options_of_run(emulator):
    return next(filter(None, map(find_record, emulator.lines())))["options"]


@pytest.mark.parametrize("medium", ["cd", "disk"])
@pytest.mark.parametrize("firmware", ["bios", "uefi64", "uefi32"])
def test_the_image_boots(firmware, medium):
    machine = Qemu("-m 256 -smp 2", firmware, Image(ISO, medium))
    with launch_with_monitor(machine, KERNEL) as (emulator, monitor):
        wait_for_menu(emulator)
        monitor.press("t")
        (boot,) = parse_log(b"".join(emulator.until_end()))
        assert boot.succeeded and boot.first("begin")["options"] == "run=topology"
        assert boot.first("machine")["cpus"] == 2
        read_screen = monitor.text if firmware == "bios" else monitor.framebuffer_text
        eventually(lambda: "The run is complete." in read_screen())


@pytest.mark.parametrize("key, options", [
    ("d", ""), ("q", "length=quick"), ("f", "length=long"), ("s", "safe=on")])
def test_menu_entries(key, options):
    with launch_with_monitor(Qemu(loader=Image(ISO), serial_port=1), KERNEL) as (emulator, monitor):
        wait_for_menu(emulator)
        eventually(lambda: "Topology only" in monitor.text())
        monitor.press(key)
        assert options_of_run(emulator) == options


def test_the_menu_switches_to_graphics():
    with launch_with_monitor(Qemu(loader=Image(ISO)), KERNEL) as (emulator, monitor):
        wait_for_menu(emulator)
        monitor.press("g")
        eventually(lambda: "Switch to text" in monitor.text())
        monitor.press("t")
        eventually(lambda: "QR code" in monitor.framebuffer_text())


def test_the_default_starts_by_itself_and_in_text_on_a_pentium_2():
    # This display of Bochs's stops the machine at any graphics mode.
    machine = Bochs("p2_klamath", config=("cpu: ips=4000000",), loader=Image(ISO))
    with launch(machine, KERNEL) as emulator:
        assert options_of_run(emulator) == ""


def test_ipxe_boots_the_kernel(tmp_path):
    shutil.copy(KERNEL, tmp_path)
    (tmp_path / "boot.ipxe").write_text("#!ipxe\nkernel idlebench.elf run=topology\nboot\n")
    (tmp_path / "blank").write_bytes(bytes(1 << 20))
    network = (f"-netdev user,id=net,restrict=on,ipv6=off,tftp={tmp_path},bootfile=boot.ipxe"
               " -device e1000,netdev=net,bootindex=1")
    with launch(Qemu(network, loader=Image(tmp_path / "blank", "disk")), KERNEL) as emulator:
        (boot,) = parse_log(b"".join(emulator.until_end()))
    assert boot.succeeded and boot.first("begin")["options"].endswith("run=topology")
