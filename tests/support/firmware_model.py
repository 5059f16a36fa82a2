"""Builds CPUs and firmware tables, puts them in memory, and runs the kernel's discovery on them."""

import struct
import subprocess

from idlebench.dumps.image import (
    MEMORY, RSDP, acpi_table, chunk, cpu_chunk, root_pointer, with_checksum)
from idlebench.log.records import find_record
from support.paths import BUILD

DRIVERS = BUILD / "tests" / "host" / "acpi"
IOAPIC = 0xFEC00000
XSDT, RSDT, TABLES, MP_TABLE, MP_POINTER = 0x10_0000, 0x20_0000, 0x100_0000, 0x30_0000, 0x9FC00


class Outcome:
    """Output, with the fields of each kind of record as an attribute."""

    def __init__(self, output):
        self.output = output
        self.records = list(filter(None, map(find_record, output.splitlines())))
        self.machine, self.firmware, self.details = (
            next(iter(self.all(kind)), None) for kind in ("machine", "firmware", "details"))
        self.cpus = self.all("cpu")
        self.notes, self.warnings = (
            [note["text"] for note in self.all("note") if note["level"] == level]
            for level in ("info", "warning"))

    def all(self, kind):
        return [record for record in self.records if record["kind"] == kind]

    def column(self, name):
        return [cpu[name] for cpu in self.cpus]


def run_on_image(image, *command):
    # These programs free nothing, and the search for leaks would double each run's time.
    done = subprocess.run(command, input=image, capture_output=True, timeout=120,
                          env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def discover(*chunks, wanted="any", dump="off"):
    return Outcome(run_on_image(b"".join(chunks), DRIVERS / "discovery_driver", wanted, dump))


def memory(address, content, size=0):
    return chunk(MEMORY, content.ljust(size, b"\0"), address)


def patched(content, offset, value):
    return content[:offset] + value + content[offset + len(value):]


def spoiled(content, offset=9):
    return patched(content, offset, bytes([content[offset] ^ 0x55]))


def cpu_leaves(apic_id, thread_bits=1, package_bits=3):
    """A Nehalem with one L3 to a package."""
    sharers = (2 ** package_bits - 1) << 14
    return {
        (0, 0): (0xB, *struct.unpack("<3I", b"GenuntelineI")),
        (1, 0): (0x106E5, apic_id % 256 << 24 | 0x100800, 0x8, 0x1000_0210),
        (4, 0): (0x63 | sharers, 0x03C0003F, 0x1FFF, 0),
        (0xB, 0): (thread_bits, 2 ** thread_bits, 0x100, apic_id),
        (0xB, 1): (package_bits, 2 ** package_bits, 0x201, apic_id),
        (0x80000000, 0): (0x80000004, 0, 0, 0),
        (0x80000004, 0): (0, 0, 0, 0),
    }


def cpus(ids, **shape):
    return b"".join(cpu_chunk(cpu_leaves(apic_id, **shape)) for apic_id in ids)


def lapic(apic_id, uid=0, flags=1):
    return struct.pack("<4BI", 0, 8, uid, apic_id, flags)


def x2apic(apic_id, uid=0, flags=1):
    return struct.pack("<2B2x3I", 9, 16, apic_id, flags, uid)


def ioapic(ioapic_id=8, address=IOAPIC, gsi_base=0):
    return struct.pack("<3Bx2I", 1, 12, ioapic_id, address, gsi_base)


def override(irq, gsi, flags=0):
    return struct.pack("<4BIH", 2, 10, 0, irq, gsi, flags)


def madt(*entries):
    return acpi_table(b"APIC", struct.pack("<2I", 0xFEE00000, 1) + b"".join(entries))


def generic_address(space, address, bits=32):
    return struct.pack("<2B2xQ", space, bits, address)


def table_with(signature, length, fields):
    """`fields` maps offsets to bytes, or to numbers of four bytes."""
    table = acpi_table(signature, bytes(length - 36))
    for offset, value in fields.items():
        table = patched(table, offset, struct.pack("<I", value) if type(value) is int else value)
    return with_checksum(table[:length], 9)


def fadt(length=244, fields=None):
    return table_with(b"FACP", length, {76: 0x408, **(fields or {})})


def root(signature, *addresses):
    size = 8 if signature == b"XSDT" else 4
    return acpi_table(signature, b"".join(at.to_bytes(size, "little") for at in addresses))


def acpi(*tables, base=TABLES, also_listed=()):
    """Tables under an XSDT, whose RSDP comes from the boot loader."""
    addresses = [base + (index << 20) for index in range(len(tables))]
    return b"".join([*map(memory, addresses, tables), chunk(RSDP, root_pointer(XSDT)),
                     memory(XSDT, root(b"XSDT", *also_listed, *addresses))])


def mp_cpu(apic_id, flags=1):
    return struct.pack("<4B16x", 0, apic_id, 0x11, flags)


def mp_bus(bus, name):
    return struct.pack("<2B6s", 1, bus, name.encode().ljust(6))


def mp_ioapic(ioapic_id=2, address=IOAPIC, flags=1):
    return struct.pack("<4BI", 2, ioapic_id, 0x11, flags, address)


def mp_route(bus, irq, ioapic_id, pin, kind=0, flags=0):
    return struct.pack("<2BH4B", 3, kind, flags, bus, irq, ioapic_id, pin)


def mp_table(*entries, oem=""):
    body = b"".join(entries)
    header = struct.pack("<4sHBx8s18xHI4x", b"PCMP", 44 + len(body), 4, oem.encode().ljust(8),
                         len(entries), 0xFEE00000)
    return with_checksum(header + body, 7)


def mp_pointer(table=MP_TABLE, default=0, features=0, revision=4):
    return with_checksum(struct.pack("<4sI2Bx2B3x", b"_MP_", table, 1, revision, default, features),
                         10)


def mp(table, **pointer):
    return memory(MP_TABLE, table) + memory(MP_POINTER, mp_pointer(**pointer), 1024)


def mp_of(*apic_ids):
    return mp(mp_table(*map(mp_cpu, apic_ids), mp_bus(0, "ISA"), mp_ioapic(), mp_route(0, 0, 2, 2)))
