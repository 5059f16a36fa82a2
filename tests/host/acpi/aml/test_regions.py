"""The accesses that reach hardware, seen by a model of memory and ports."""

import pytest

from support.aml_harness import compile_asl, drive

RAM = 0x7F000000


def run(tmp_path, body, *commands):
    return drive([compile_asl(tmp_path, body)], *commands, "methods", "hardware")


def field(space, address, layout="FLD, 8", access="ByteAcc"):
    return (f"OperationRegion (REG, {space}, {address}, 16)"
            f"Field (REG, {access}, NoLock, Preserve) {{ {layout} }}")


def test_a_field_is_accessed_at_its_declared_width(tmp_path):
    found = run(tmp_path, field("SystemIO", 0x400, ", 12, FLD, 20", "WordAcc")
                + "Method (TEST) { FLD = 0xABCDE }", "port", 0x400, 0x55)
    assert found["access"] == [("in", 0x400, 2, 0x55), ("out", 0x400, 2, 0xE055),
                               ("out", 0x402, 2, 0xABCD)]


def test_a_quadword_is_two_accesses(tmp_path):
    found = run(tmp_path, field("SystemMemory", RAM, "FLD, 64", "QWordAcc")
                + "Method (TEST) { FLD = 0x100000002 Return (FLD) }")
    assert found["access"][:2] == [("write", RAM, 4, 2), ("write", RAM + 4, 4, 1)]
    assert found["result"] == [("TEST", 0x100000002)]


def test_an_index_field_selects_before_each_access(tmp_path):
    found = run(tmp_path, field("SystemIO", 0x72, "IDX, 8, DAT, 8") + """
        IndexField (IDX, DAT, ByteAcc, NoLock, Preserve) { Offset (0x40), FLD, 16 }
        Method (TEST) { Return (FLD) }""", "port", 0x73, 7)
    assert found["access"] == [("out", 0x72, 1, 0x40), ("in", 0x73, 1, 7),
                               ("out", 0x72, 1, 0x41), ("in", 0x73, 1, 7)]


def test_pci_regions_are_found_through_root_and_bridges(tmp_path):
    found = run(tmp_path, f"""
        Device (PCI0) {{ Name (_HID, EisaId ("PNP0A08")) Method (_BBN) {{ Return (0x80) }}
            Device (BRDG) {{ Name (_ADR, 0x1C0002)
                Device (CARD) {{ Name (_ADR, 0x30001) {field("PCI_Config", 0x43)} }} }} }}
        Method (TEST) {{ Return (\\PCI0.BRDG.CARD.FLD) }}""",
                "port", 0xCFE, 0x81, "port", 0xCFD, 5, "port", 0xCFF, 9)
    assert found["access"] == [("out", 0xCF8, 4, 0x8080E20C), ("in", 0xCFE, 1, 0x81),
                               ("out", 0xCF8, 4, 0x8080E218), ("in", 0xCFD, 1, 5),
                               ("out", 0xCF8, 4, 0x80051940), ("in", 0xCFF, 1, 9)]


def test_a_root_bridge_may_read_its_bus_number_from_itself(tmp_path):
    found = run(tmp_path, f"""
        Device (PCI0) {{ Name (_HID, "VEND0001") Name (_CID, Package () {{ EisaId ("PNP0A03") }})
            {field("PCI_Config", 0x40)} Method (_BBN) {{ Return (FLD) }} }}
        Method (TEST) {{ Return (\\PCI0.FLD) }}""", "port", 0xCFC, 3)
    assert [access[3] for access in found["access"]] == [0x80000040, 3, 0x80030040, 3]


@pytest.mark.parametrize("space, address, statement, error", [
    ("EmbeddedControl", 0, "Return (FLD)", "no-driver"),
    ("SMBus", 0, "Return (FLD)", "no-driver"),
    ("SystemCMOS", 0, "FLD = 1", "no-driver"),
    ("PCI_Config", 0x100, "Return (FLD)", "no-driver"),
    ("SystemIO", 0x10000, "Return (FLD)", "out-of-range"),
    ("SystemIO", 0x71, "FLD = 1", "protected"),
    ("SystemIO", 0x1F7, "FLD = 1", "protected"),
    ("SystemMemory", 0xFFFF0000, "FLD = 1", "protected"),
])
def test_what_cannot_be_done_fails_without_an_access(tmp_path, space, address, statement, error):
    found = run(tmp_path, field(space, address) + f"Method (TEST) {{ {statement} }}")
    assert (found["result"], found["access"]) == ([("TEST", {"error": error})], [])


def test_loading_reads_only_what_decides_a_definition(tmp_path):
    found = run(tmp_path, field("SystemIO", 0x400, "FLD, 8, BASE, 8") + """
        OperationRegion (LAZY, SystemMemory, BASE, 4)
        Name (LIST, Package () { BASE })
        Device (DEV0) { Method (_INI) { FLD = 1 } Method (_STA) { Return (BASE) } }
        FLD = 2
        Sleep (10)
        If (FLD == 9) { Method (TEST) { Return (1) } }""", "port", 0x400, 9)
    assert found["access"] == [("in", 0x400, 1, 9)]
    assert found["loaded"] == [(2, "effect-while-loading")]
    assert (found["result"], found["elapsed_ns"]) == ([("TEST", 1)], [0])
