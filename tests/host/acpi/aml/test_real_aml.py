"""_CST and _S5 of real machines, against what acpiexec made of the same tables."""

import json
import random

import pytest

from support.aml_harness import drive, mutate
from support.paths import real_machines

CONDITIONS = {"cst": (1, 0x00), "cst_no_mwait": (0, 0x00), "cst_regions_ff": (1, 0xFF)}


def discover(folder, tables, condition):
    expected = json.loads((folder / "expected.json").read_text())
    uids = [entry["uid"] for entry in expected["madt"]["cpu_entries"] if entry["enabled"]]
    return expected, drive(tables, "discover", *CONDITIONS[condition], uids=uids)


def tables_of(folder):
    return sorted(folder.glob("?sdt*.dat"), key=lambda path: (len(path.name), path.name))


@pytest.mark.parametrize("folder", real_machines("acpi"))
def test_power_states_match_acpiexec(folder):
    expected, found = discover(folder, tables_of(folder), "cst")
    assert found["s5"] == [tuple(expected["s5"]["values"][:2])]
    if expected["cst"]["outcome"] in ("no-cst-in-tables", "cst-table-not-in-dump"):
        assert found["cst"] == [[]]
    for condition in CONDITIONS:
        if (expected[condition] or {}).get("states"):
            if condition != "cst":
                _, found = discover(folder, tables_of(folder), condition)
            assert found["cst"][0] == expected[condition]["states"], condition


@pytest.mark.parametrize("folder", real_machines("acpi"))
def test_the_order_of_tables_does_not_matter(folder):
    tables = tables_of(folder)
    random.Random(1).shuffle(tables)
    expected, found = discover(folder, tables, "cst")
    assert found["s5"] == [tuple(expected["s5"]["values"][:2])]
    if expected["cst"]["outcome"] == "ok":
        assert found["cst"][0] == expected["cst"]["states"]


@pytest.mark.parametrize("folder", real_machines("acpi")[::4])
def test_a_damaged_dsdt_fails_cleanly(folder):
    assert "ok" in mutate([folder / "dsdt.dat"], rounds=10)
