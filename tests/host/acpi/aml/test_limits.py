"""Each limit stops runaway AML with its own error, and the next method still runs."""

import pytest

from support.aml_harness import compile_asl, drive

AFTER = "Method (TEND) { Return (1) }"
LONG_PATH = ".".join(["NONE"] * 200)
NESTED = "Local0 = 1 Return (" + "Not (" * 200 + "Local0" + ")" * 201


def results(tmp_path, body, *commands):
    found = drive([compile_asl(tmp_path, body)], *commands, "methods", "hardware")
    return found, {name: value["error"] if isinstance(value, dict) else value
                   for name, value in found["result"]}


@pytest.mark.parametrize("error, body", [
    ("step-limit", "While (One) {}"),
    ("step-limit", "Local0 = RefOf (Local0) Return (SizeOf (Local0))"),
    ("step-limit", "Local0 = Buffer (0x100000) {} While (Local0 == Local0) {}"),
    ("step-limit", "ConcatenateResTemplate (Buffer (0x200000) {}, Buffer (0) {}, Local0)"),
    ("step-limit", f'For (Local0 = 0, Local0 < 5000, Local0++) {{ Debug = "{"x" * 4000}" }}'),
    ("step-limit", f"For (Local0 = 0, Local0 < 50000, Local0++) {{ CondRefOf ({LONG_PATH}) }}"),
    ("call-limit", "TEST ()"),
    ("call-limit", 'While (One) { LoadTable ("DSDT", "", "") TEST () }'),
    ("nesting-limit", NESTED),
    ("nesting-limit", "Return (\\LOOP)"),
    ("nesting-limit", "Device (DEEP) {" * 70 + "}" * 70),
    ("object-limit", "Return (Buffer (0xFFFFFFFFFFFFFFFF) {})"),
    ("object-limit", "Local0 = Ones Return (Package (Local0) {})"),
    ("object-limit", 'Local0 = "x" While (One) { Local0 = Concatenate (Local0, Local0) }'),
    ("memory-limit", "While (One) { Local0 = Buffer (0x100000) {} }"),
    ("sleep-limit", "Sleep (Ones)"),
    ("sleep-limit", "Event (NONE) Wait (NONE, 0xFFFF)"),
    ("fatal", "Fatal (1, 2, 3)"),
], ids=lambda text: text[:30])
def test_a_runaway_method_gets_a_named_error(tmp_path, error, body):
    _, found = results(tmp_path, f"Name (LOOP, Package () {{LOOP}}) Method (TEST) {{ {body} }}"
                       + AFTER)
    assert found == {"TEST": error, "TEND": 1}


def test_sleep_really_waits_and_is_limited_in_total(tmp_path):
    events, found = results(tmp_path, """
        Method (TONE) { Sleep (1500) Stall (100) Return (Timer) }
        Method (TTWO) { While (One) { Sleep (100) } }""")
    assert found == {"TONE": 15_001_000, "TTWO": "sleep-limit"}
    assert events["elapsed_ns"] == [1_900_100_000]


def test_steps_are_limited_in_total(tmp_path):
    body = "Name (BIG, Buffer (0x100000) {})" + "".join(
        f"Method (T{number:03}) {{ While (BIG == BIG) {{}} }}" for number in range(21))
    _, found = results(tmp_path, body)
    assert list(found.values()) == ["step-limit"] * 19 + ["total-step-limit"] * 2


def test_a_small_machine_runs_out_of_memory_by_name(tmp_path):
    _, found = results(tmp_path, "Method (TEST) { Return (Buffer (0x100000) {}) }" + AFTER,
                       "memory", 1 << 19)
    assert found == {"TEST": "out-of-memory", "TEND": 1}


def test_a_runaway_statement_in_a_table_is_skipped(tmp_path):
    events, found = results(tmp_path, "Device (DEV0) { While (One) { Noop } Name (VAL, 7) }"
                            "Method (TEST) { Return (\\DEV0.VAL) }")
    assert (events["loaded"], found) == ([(1, "step-limit")], {"TEST": 7})


def test_a_long_chain_of_else_if_is_not_deep(tmp_path):
    chain = " Else".join(f"If (Local0 == {case}) {{ Return ({case}) }}" for case in range(300))
    assert results(tmp_path, f"Method (TEST) {{ Local0 = 299 {chain} }}")[1] == {"TEST": 299}


@pytest.mark.parametrize("error, code", [("bad-opcode", b"\x5b\xff"), ("malformed", b"\xa4\x0c"),
                                         ("malformed", b"\xa0\x3f"), ("malformed", b"\xa5\xa3")])
def test_broken_byte_code_fails_only_its_method(tmp_path, error, code):
    table = compile_asl(tmp_path, "Method (TEST) { Noop Noop }" + AFTER)
    table.write_bytes(table.read_bytes().replace(b"\xa3\xa3", code))
    assert drive([table], "methods", "hardware")["result"] == [("TEST", {"error": error}),
                                                               ("TEND", 1)]
