"""What a loader may leave out or get wrong."""

import pytest

from emulator.boots import run
from idlebench.emulator.machine import Grub, Qemu
from support.firmware_model import ioapic, lapic, madt

FOUR_CORES = "-cpu Nehalem -smp 8,cores=4,threads=2"


def settings(boot):
    return {each["name"]: each["value"] for each in boot.all("setting")}


@pytest.mark.parametrize("loader, way, name", [(None, "multiboot1", "qemu"),
                                               (Grub(), "multiboot2", "GRUB")])
def test_the_log_says_how_it_was_booted(loader, way, name):
    boot = run(Qemu(FOUR_CORES, loader=loader), "run=topology")
    assert settings(boot)["boot"] == way and settings(boot)["loader"].startswith(name)
    assert not boot.all("note", level="warning")


def test_without_tables_the_summary_says_that_cpus_are_missing():
    by_multiboot_1 = Grub(("multiboot /idlebench.elf run=topology", "boot"))
    boot = run(Qemu(FOUR_CORES, "uefi64", by_multiboot_1))
    summary = " ".join(boot.text[boot.text.index("The run is complete."):].split())
    assert "Only 1 CPU was found, but CPUID counts 8" in summary and "acpi_rsdp=" in summary


@pytest.mark.parametrize("apic_ids, warning", [((0, 2, 4, 6), ""), ((0, 1, 2), "3 of the 8 CPUs")])
def test_missing_cores_are_a_warning_and_missing_threads_are_not(apic_ids, warning):
    table = madt(*(lapic(each, each) for each in apic_ids), ioapic())
    loader = Grub(("acpi --exclude=APIC /apic.bin",), {"apic.bin": table})
    notes = run(Qemu(FOUR_CORES, loader=loader), "run=topology").notes("cpus")
    assert warning in notes and bool(notes) == bool(warning)


def test_a_wrong_acpi_rsdp_is_named_and_ignored():
    boot = run(Qemu(FOUR_CORES), "run=topology acpi_rsdp=0x2000")
    assert "acpi_rsdp= is ignored" in boot.notes("acpi")
    assert boot.one("machine")["tables"] == "acpi"


def test_save_needs_the_uefi_application():
    boot = run(Qemu(), "save=on", status="failed")
    assert "idlebench.efi" in boot.one("error")["reason"] and not boot.all("result")
