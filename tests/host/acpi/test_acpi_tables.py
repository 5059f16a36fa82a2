"""Finding ACPI's tables, reading them, and naming their faults."""

import struct

import pytest
from hypothesis import given, settings, strategies

from idlebench.dumps.image import RSDP, acpi_table, chunk, root_pointer
from support.firmware_model import (IOAPIC, RSDT, TABLES, XSDT, acpi, discover, fadt,
                                    generic_address, ioapic, lapic, madt, memory, override, patched,
                                    root, spoiled, table_with, x2apic)

MADT = madt(lapic(0), lapic(1), ioapic())
OLD_MADT, OLD_FADT, NEW_FADT = TABLES + 0x1000, TABLES + 0x2000, TABLES + 0x3000
SOUND_XSDT = root(b"XSDT", TABLES, NEW_FADT)
BOTH = root_pointer(XSDT, RSDT)


def two_roots(xsdt=SOUND_XSDT):
    """The XSDT leads to CPUs 0 and 1, the RSDT to CPU 7."""
    return b"".join([
        memory(XSDT, xsdt), memory(TABLES, MADT), memory(NEW_FADT, fadt()),
        memory(RSDT, root(b"RSDT", OLD_MADT, OLD_FADT)), memory(OLD_MADT, madt(lapic(7))),
        memory(OLD_FADT, fadt(116, {76: 0x4008}))])


def bios_area(content):
    return memory(0xE0000, content, 0x20000)


@pytest.mark.parametrize("where, ids, warning", [
    (chunk(RSDP, BOTH), [0, 1], None),
    (chunk(RSDP, BOTH[:20]), [7], None),
    (chunk(RSDP, root_pointer(0, RSDT)), [7], None),
    (bios_area(b"RSD PTR \0a message".ljust(64) + BOTH), [0, 1], None),
    (bios_area(bytes(0x20000 - 32) + BOTH[:20]), [7], None),
    (memory(0x40E, b"\x00\x9f") + memory(0x9F000, bytes(48) + BOTH, 1024), [0, 1], None),
    (bios_area(bytes(8) + BOTH), [], None),
    (bios_area(spoiled(BOTH, 8)), [], "has a wrong checksum"),
    (chunk(RSDP, spoiled(BOTH, 32)), [7], "has a wrong extended checksum"),
    (chunk(RSDP, BOTH[:9]) + bios_area(BOTH), [0, 1], "from the boot loader is corrupt"),
], ids=["tag", "old-tag", "no-xsdt", "decoy", "area-end", "ebda", "unaligned", "checksum",
        "extended-checksum", "bad-tag"])
def test_root_pointer(where, ids, warning):
    seen = discover(where, two_roots())
    assert seen.firmware["apic_ids"] == ids
    assert seen.warnings == ([f"The ACPI root pointer (RSDP) {warning}."] if warning else [])


@pytest.mark.parametrize("fault, xsdt", {
    "is out of reach": b"",
    "has a wrong signature": spoiled(SOUND_XSDT, 0),
    "is shorter than its header": patched(SOUND_XSDT, 4, bytes(4)),
    "claims more than 8 MiB": patched(SOUND_XSDT, 4, b"\xff" * 4),
    "lists no tables": root(b"XSDT"),
    "lists more than 512 tables": root(b"XSDT", *[TABLES] * 513),
    "is cut short": SOUND_XSDT[:-1],
    "has a wrong checksum": spoiled(SOUND_XSDT),
}.items(), ids=lambda value: value if type(value) is str else "")
def test_a_faulty_xsdt_gives_way_to_the_rsdt(fault, xsdt):
    seen = discover(chunk(RSDP, BOTH), two_roots(xsdt))
    assert seen.warnings == [f"The ACPI table XSDT {fault}."]
    assert (seen.firmware["apic_ids"], seen.firmware["pm_timer_port"]) == ([7], 0x4008)


def test_a_lone_xsdt_is_used_despite_its_checksum():
    seen = discover(chunk(RSDP, root_pointer(XSDT)), two_roots(spoiled(SOUND_XSDT)))
    assert seen.firmware["apic_ids"] == [0, 1] and len(seen.warnings) == 1


def test_the_rsdt_adds_only_what_the_xsdt_lacks():
    seen = discover(chunk(RSDP, BOTH), two_roots(root(b"XSDT", 1 << 40, NEW_FADT)), dump="on")
    assert seen.warnings == ["The ACPI table at 0x10000000000 is out of reach."]
    assert (seen.firmware["apic_ids"], seen.firmware["pm_timer_port"]) == ([7], 0x408)
    assert seen.output.count(b"FACP @") == 1


def test_loops_repeats_and_null_entries_lead_nowhere():
    seen = discover(acpi(MADT, fadt(fields={40: TABLES + (1 << 20)}),
                         also_listed=[0, XSDT, TABLES, XSDT]), dump="on")
    assert seen.warnings == ["The ACPI table at 0x100000 loops back to a root table."]
    assert seen.firmware["apic_ids"] == [0, 1] and seen.details["dsdt_length"] is None
    assert seen.output.count(b"APIC @") == 1


def test_a_root_full_of_rubbish_gives_few_warnings():
    seen = discover(acpi(MADT, also_listed=range(0x1000, 0x1000 + 400)))
    assert seen.firmware["apic_ids"] == [0, 1]
    assert len(seen.warnings) == 7 and seen.warnings[-1].endswith("not named: 394.")


def test_tables_that_are_not_used_are_neither_judged_nor_dumped():
    seen = discover(acpi(MADT, spoiled(acpi_table(b"MSDM", b"a product key"))), dump="on")
    assert seen.warnings == [] and b"APIC @" in seen.output and b"MSDM" not in seen.output


def test_tables_above_4_gib():
    dsdt = 0x47_0000_0000
    seen = discover(
        acpi(MADT, fadt(fields={40: 0x5000, 140: struct.pack("<Q", dsdt)}), base=0x1_0000_0000),
        memory(dsdt, acpi_table(b"DSDT", bytes(64))), memory(0x5000, acpi_table(b"DSDT", b"")))
    assert (seen.firmware["apic_ids"], seen.details["dsdt_length"]) == ([0, 1], 100)


def test_the_narrow_dsdt_pointer_is_next_best_and_outranks_a_listed_dsdt():
    seen = discover(acpi(acpi_table(b"DSDT", b"stale"), fadt(fields={40: 0x5000, 140: 0x6000})),
                    memory(0x5000, acpi_table(b"DSDT", b"")))
    assert seen.details["dsdt_length"] == 36
    assert seen.warnings == ["The ACPI table DSDT at 0x6000 is out of reach."]


@pytest.mark.parametrize("table, timer", [
    (fadt(116), [1, 32, 0x408]),
    (fadt(fields={208: generic_address(1, 0x1808, bits=0)}), [1, 32, 0x1808]),
    (fadt(fields={208: generic_address(0, 0x1_0000_0008)}), [0, 32, 0x1_0000_0008]),
    (fadt(fields={208: generic_address(1, 0x10000)}), [1, 32, 0x408]),
    (fadt(fields={208: generic_address(5, 0x30)}), [1, 32, 0x408]),
    (fadt(fields={76: 0xFFFFFFFF}), [0, 0, 0]),
], ids=["acpi-1", "wide", "memory", "no-such-port", "other-space", "none"])
def test_pm_timer(table, timer):
    seen = discover(acpi(table))
    assert seen.details["pm_timer"] == timer
    assert seen.firmware["pm_timer_port"] == (timer[2] if timer[0] == 1 else None)


@pytest.mark.parametrize("flags, reset, control", [
    (0, 0, 0x404), (1 << 10, 0xCF9, 0x404), (1 << 20, 0, 0)])
def test_fadt_flags_decide_which_registers_exist(flags, reset, control):
    details = discover(acpi(fadt(129, {64: 0x404, 112: flags, 116: generic_address(1, 0xCF9)}))
                       ).details
    assert (details["reset"][2], details["pm1a_control"][2]) == (reset, control)


@pytest.mark.parametrize("lengths, arbiter, gpe", [
    ([1, 4, 32, 4], 0x450, [0x1880, 16, 0x4A0, 2]), ([0, 4, 0, 0], 0, [0x1880, 0, 0x4A0, 0])])
def test_optional_blocks_need_a_length(lengths, arbiter, gpe):
    details = discover(acpi(fadt(268, {
        72: 0x450, 80: 0x420, 84: 0x4A0, 90: bytes(lengths),
        220: generic_address(1, 0x1880, bits=0), 256: generic_address(1, 0x405)}))).details
    assert (details["pm2_control"][2], details["gpe"]) == (arbiter, gpe)
    assert details["sleep_status"][2] == 0x405


@pytest.mark.parametrize("table, warning", [
    (fadt(100), "The FADT is cut short at 100 bytes"),
    (fadt()[:200], "FACP () is cut short or out of reach"),
    (table_with(b"HPET", 40, {}), "The HPET table gives no usable address"),
    (table_with(b"HPET", 56, {48: 0xFED00000}), "The HPET table gives no usable address"),
], ids=["short-fadt", "cut-fadt", "short-hpet", "shifted-hpet"])
def test_unusable_clocks_are_named_and_left_out(table, warning):
    seen = discover(acpi(table, MADT))
    assert seen.firmware["pm_timer_port"] is seen.firmware["hpet_address"] is None
    assert [warning in text for text in seen.warnings] == [True]


@pytest.mark.parametrize("fields, console, baud", [
    ({58: b"\7"}, [1, 8, 0x2F8], 115200),
    ({58: b"\3", 36: b"\1", 80: 57600}, [1, 8, 0x2F8], 9600),
    ({8: b"\4", 80: 1500000}, [1, 8, 0x2F8], 1500000),
    ({58: b"\xff"}, [1, 8, 0x2F8], 0),
    ({36: b"\x12", 40: generic_address(0, 0x40_1000_0000)}, [0, 32, 0x40_1000_0000], 0),
    ({36: b"\3"}, [0, 0, 0], 0),
    ({40: generic_address(1, 0)}, [0, 0, 0], 0),
], ids=["port", "subset", "precise", "unknown-rate", "memory", "pl011", "disabled"])
def test_spcr(fields, console, baud):
    table = table_with(b"SPCR", 88, {40: generic_address(1, 0x2F8, bits=8), **fields})
    details = discover(acpi(MADT, table)).details
    assert (details["console"], details["baud"]) == (console, baud)


def test_overrides_move_isa_interrupts_between_ioapics():
    isa = discover(acpi(madt(
        lapic(0), override(0, 2), override(9, 30, 0xF), override(4, 999), override(200, 1),
        ioapic(9, IOAPIC + 0x1000, 24), ioapic(8)))).details["isa"]
    assert isa[:5] == [[8, 2, False, False], [8, 1, False, False], [], [8, 3, False, False], []]
    assert isa[9] == [9, 6, True, True]


@pytest.mark.parametrize("count, warnings", [
    (1024, []), (2048, []),
    (2100, ["Firmware lists 2100 CPUs. The limit is 2048, and the rest stay unused."])])
def test_many_cpus(count, warnings):
    ids = range(0, 3 * count, 3)
    seen = discover(acpi(madt(*(x2apic(apic_id, apic_id + 1) for apic_id in ids), x2apic(0))))
    assert seen.firmware["apic_ids"] == list(ids[:2048]) and seen.warnings == warnings
    assert seen.details["uids"][-1] == ids[:2048][-1] + 1


def test_too_many_ioapics():
    seen = discover(acpi(madt(lapic(0), *(ioapic(i, IOAPIC + i * 4096) for i in range(70)))))
    assert len(seen.firmware["ioapics"]) == 64
    assert seen.warnings == ["Firmware lists 70 I/O APICs. The limit is 64."]


ENTRIES = strategies.lists(strategies.tuples(
    strategies.sampled_from([lapic, x2apic]), strategies.sampled_from([0, 1, 6, 255, 256, -1]),
    strategies.integers(0, 3), strategies.binary(max_size=20)), max_size=12)


@settings(max_examples=25)
@given(ENTRIES)
def test_the_madt_lists_each_enabled_cpu_once_in_order(entries):
    body, expected = [], {}
    for kind, number, flags, filler in entries:
        broadcast = 0xFF if kind is lapic else 0xFFFFFFFF
        body += [kind(number & broadcast, flags=flags), bytes([0x7F, 2 + len(filler)]) + filler]
        if flags & 1 and number & broadcast != broadcast:
            expected[number & broadcast] = True
    assert discover(acpi(madt(*body))).firmware["apic_ids"] == list(expected)


def test_overlapping_tables_in_a_dump_read_as_one_memory():
    longer = patched(madt(lapic(5), lapic(6), ioapic()), 4, struct.pack("<I", 4096))
    seen = discover(memory(TABLES, MADT[:36]), acpi(longer))
    assert (seen.firmware["apic_ids"], len(seen.warnings)) == ([5, 6], 1)
