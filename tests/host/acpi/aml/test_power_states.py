"""Discovery on made-up firmware: _PDC, tables loaded from planted memory, and faults."""

import pytest

from support.aml_harness import compile_asl, drive

RAM = 0x7F000000
S5 = "Name (_S5, Package () {5, 6, 0, 0})"


def state(port):
    return f"Package () {{ ResourceTemplate () {{ Register (SystemIO, 8, 0, {port}) }}, 2, 9, 1 }}"


def cst(*ports):
    return f"Name (_CST, Package () {{ {len(ports)}, {', '.join(map(state, ports))} }})"


def processor(uid, body=""):
    return f"Processor (\\_PR.C{uid:03}, {uid}, {0x410 + 0x10 * uid}, 6) {{ {body} }}"


def discover(tables, *commands, mwait=1, uids=(0,)):
    found = drive(tables, *commands, "discover", mwait, "hardware", uids=uids)
    found["ports"] = [[entry["address"] for entry in entries] for entries in found["cst"]]
    return found


LOADER = f"""Method (_PDC, 1) {{
    CreateDWordField (Arg0, 8, CAPS)
    OperationRegion (CODE, SystemMemory, {RAM}, 0x200)
    If (CAPS & 0x200) {{ Load (CODE, Local0) }} }}"""


@pytest.fixture
def late_table(tmp_path):
    return compile_asl(tmp_path, "External (\\_PR.C000, ProcessorObj)"
                       f"Scope (\\_PR.C000) {{ {cst(0x414, 0x415)} }}", "ssdt")


@pytest.mark.parametrize("mwait, ports", [(1, [0x414, 0x415]), (0, [])])
def test_pdc_loads_cst_from_memory(tmp_path, late_table, mwait, ports):
    found = discover([compile_asl(tmp_path, processor(0, LOADER))], "plant", RAM, late_table,
                     mwait=mwait)
    assert (found["ports"], found["warning"]) == ([ports], [])
    assert found["table"] == [late_table.read_bytes().hex()] * mwait


@pytest.mark.parametrize("offset, damage", [(0, b"JUNK"), (6, b"\x41"), (4, b"\x08\0")],
                         ids=["signature", "past-the-limit", "shorter-than-header"])
def test_a_failed_load_is_reported_and_cst_is_still_tried(tmp_path, late_table, offset, damage):
    data = bytearray(late_table.read_bytes())
    data[offset:offset + len(damage)] = damage
    late_table.write_bytes(data)
    found = discover([compile_asl(tmp_path, processor(0, LOADER + cst(0x99)))],
                     "plant", RAM, late_table)
    assert found["ports"] == [[0x99]]
    assert found["warning"] == ["_PDC or _OSC failed (bad-table in \\_PR_.C000._PDC);"
                                " _CST may be missing or incomplete."]


@pytest.mark.parametrize("signature, length",
                         [(bytes(4), "0x200"), (b"SSDT", "0x30"), (b"SSDT", "0")])
def test_a_table_that_linux_would_load_is_loaded(tmp_path, late_table, signature, length):
    late_table.write_bytes(signature + late_table.read_bytes()[4:])
    loader = LOADER.replace("0x200)\n", f"{length})\n")
    found = discover([compile_asl(tmp_path, processor(0, loader))], "plant", RAM, late_table)
    assert (found["ports"], found["warning"]) == ([[0x414, 0x415]], [])


def test_a_table_loaded_from_a_buffer_outlives_the_buffer(tmp_path):
    late = compile_asl(tmp_path, f"Method (\\LATE) {{ Return (Package () {{1, {state(7)}}}) }}",
                       "ssdt")
    found = discover([compile_asl(tmp_path, "External (LATE, MethodObj)" + processor(0, f"""
        Name (CODE, Buffer () {{ {", ".join(map(str, late.read_bytes()))} }})
        Method (_PDC, 1) {{ Load (CODE, Local0) CODE = 0 }}
        Method (_CST) {{ Return (LATE ()) }}"""))])
    assert found["ports"] == [[7]]


def test_load_table_places_a_table_and_sets_its_parameter(tmp_path):
    tables = [compile_asl(tmp_path, "Name (PARM, 0) Name (WHO, 1)", "oem1a"),
              compile_asl(tmp_path, "Name (PARM, 0) Name (WHO, 2)", "oem1b"),
              compile_asl(tmp_path, """
        External (DEV0.PARM, IntObj) External (DEV0.WHO, IntObj) Device (DEV0) {}
        Method (TNON) { Return (LoadTable ("OEM1", "IDLE", "oem1")) }
        Method (TEST) { LoadTable ("OEM1", "IDLE", "oem1b", "\\\\DEV0", "PARM", 0x40)
                        Return (\\DEV0.PARM + \\DEV0.WHO) }""")]
    assert drive(tables, "methods", "hardware")["result"] == [("TNON", 0), ("TEST", 0x42)]


def test_osc_is_used_where_there_is_no_pdc(tmp_path):
    found = discover([compile_asl(tmp_path, f"""
        Device (\\_SB.CPU0) {{ Name (_HID, "ACPI0007") Method (_UID) {{ Return (300) }} {cst(1)}
            Method (_OSC, 4) {{
                CreateDWordField (Arg3, 0, STAT) CreateDWordField (Arg3, 4, CAPS)
                If (Arg0 == ToUUID ("4077A616-290C-47BE-9EBD-D87058713953") && Arg1 == 1
                    && Arg2 == 2 && !STAT) {{ DerefOf (_CST [1]) [2] = CAPS }}
                Return (Arg3) }} }}""")], uids=[300])
    assert (found["cst"][0][0]["latency"], found["cpu"]) == (0xBFF, [(0, 0, 1)])


def test_each_enabled_cpu_gets_its_own_p_blk_and_cst(tmp_path):
    absent = processor(9, "Method (_PDC, 1) { Fatal (0, 0, 0) }")
    body = (absent + processor(0, cst(0x414)) + processor(1, cst(0x424)) + processor(2, cst(0x414))
            + processor(3, cst(0x424)) + processor(4))
    found = discover([compile_asl(tmp_path, body)], uids=[1, 0, 2, 3, 4, 5])
    assert (found["ports"], found["warning"]) == ([[0x414], [0x424]], [])
    assert found["cpu"] == [(0x420, 6, 2), (0x410, 6, 1), (0x430, 6, 1), (0x440, 6, 2),
                            (0x450, 6, 0), (0, 0, 0)]


def test_the_first_cst_is_read_even_if_no_uid_matches(tmp_path):
    found = discover([compile_asl(tmp_path, processor(7, cst(0x414)))])
    assert (found["ports"], found["cpu"]) == ([[0x414]], [(0, 0, 0)])


def test_a_first_processor_without_cst_hides_nobody_else_s(tmp_path):
    device = f'Device (\\_SB.CPU0) {{ Name (_HID, "ACPI0007") Name (_UID, 0) {cst(0x414)} }}'
    found = discover([compile_asl(tmp_path, processor(0) + device)])
    assert (found["ports"], found["cpu"]) == ([[0x414]], [(0x410, 6, 1)])


def test_a_xeon_s_string_uid_and_cst_in_an_oem_table(tmp_path):
    late = compile_asl(tmp_path, "External (\\_PR.C002, ProcessorObj)"
                       f"Scope (\\_PR.C002) {{ {cst(0x414)} }}", "oem4")
    dsdt = compile_asl(tmp_path, processor(2, """Name (_HID, "ACPI0007") Name (_UID, "SCK0-CP00")
        Method (_PDC, 1) { LoadTable ("OEM4", "IDLE", "oem4") }"""))
    found = discover([dsdt, late], uids=[2])
    assert (found["ports"], found["cpu"]) == ([[0x414]], [(0x430, 6, 1)])
    assert found["table"] == [late.read_bytes().hex()]


def test_too_many_different_csts_are_reported(tmp_path):
    body = "".join(processor(uid, cst(uid + 1)) for uid in range(18))
    found = discover([compile_asl(tmp_path, body)], uids=range(18))
    assert [cpu[2] for cpu in found["cpu"]] == [*range(1, 17), 0, 0]
    assert len(found["warning"]) == 1 and "more than 16" in found["warning"][0]


def test_tables_may_depend_on_later_ones(tmp_path):
    tables = [
        compile_asl(tmp_path, "External (\\_PR.C000, ProcessorObj) External (FLAG, IntObj)"
                    f"Scope (\\_PR.C000) {{ If (FLAG) {{ {cst(1)} }} Else {{ {cst(2)} }} }}",
                    "ssdt1"),
        compile_asl(tmp_path, "External (\\_PR.C000, ProcessorObj)"
                    "Scope (\\_PR.C000) { Name (\\FLAG, 0) }", "ssdt2"),
        compile_asl(tmp_path, processor(0), "ssdt3"),
        compile_asl(tmp_path, S5)]
    found = discover(tables)
    assert (found["ports"], found["note"]) == ([[2]], [])


@pytest.mark.parametrize("value, ports, warning", [
    ("1", [], "is not a list"),
    (f"Package () {{ 2, {state(1)} }}", [1], "miscounts"),
    (f"Package () {{ 1, {state(1)}, {state(2)} }}", [1], "miscounts"),
    (f"Package () {{ 2, Package () {{ Buffer (3) {{0x82}}, 1, 1, 1 }}, {state(2)} }}", [2],
     "malformed"),
    (f"Package () {{ 17, {', '.join([state(3)] * 17)} }}", [3] * 16, "too many"),
    ("\\GONE", [], "not-found GONE in \\_PR_.C000._CST"),
], ids=range(6))
def test_a_bad_cst_is_reported_and_costs_nothing_else(tmp_path, value, ports, warning):
    body = S5 + "External (GONE)" + processor(0, f"Method (_CST) {{ Return ({value}) }}")
    found = discover([compile_asl(tmp_path, body)])
    assert (found["ports"], found["s5"]) == ([ports], [(5, 6)])
    assert len(found["warning"]) == 1 and warning in found["warning"][0]


@pytest.mark.parametrize("body, s5, warnings", [
    ("Name (_S5, Package () {0x0203})", [(3, 2)], 0),
    ("Name (TYPE, 4) Method (_S5) { Return (Package () {TYPE, 1}) }", [(4, 1)], 0),
    ("Name (_S5, Package () {})", [], 1),
    ("Name (_S4, Package () {1, 1})", [], 0),
])
def test_forms_of_s5(tmp_path, body, s5, warnings):
    found = discover([compile_asl(tmp_path, body)])
    assert (found["s5"], len(found["warning"])) == (s5, warnings)


@pytest.mark.parametrize("memory, s5", [(1000, []), (40_000, []), (200_000, [(5, 6)])])
def test_too_little_memory_is_a_named_failure(tmp_path, memory, s5):
    found = discover([compile_asl(tmp_path, S5 + "Name (HUGE, Buffer (0x40000) {})")],
                     "memory", memory)
    assert found["s5"] == s5 and "out-of-memory" in found["warning"][0]
