"""The decode command, on dumps as users save them."""

import gzip
import re
import subprocess

import pytest
from hypothesis import given, settings, strategies

from idlebench.commands.decode import read_image
from idlebench.dumps.cpuid import read_cpuid
from idlebench.dumps.image import acpi_table
from idlebench.dumps.tables import read_tables
from idlebench.dumps.text import Source
from idlebench.errors import InputError
from idlebench.log.records import record_line
from support import firmware_model as model
from support.paths import BUILD

IDS = [0, 1, 8, 9]
LEAVES = [model.cpu_leaves(apic_id) for apic_id in IDS]
TABLES = [model.madt(*map(model.lapic, IDS), model.ioapic()), model.fadt(),
          acpi_table(b"SSDT", b"\x08TEXT\x0d 12 34: 56 @ 0x1\0")]
BEGIN = record_line({"seq": 0, "kind": "begin"}) + "\n"


def cpuid_text(cpus):
    row = "   0x{:08x} 0x{:02x}: eax=0x{:08x} ebx=0x{:08x} ecx=0x{:08x} edx=0x{:08x}\n"
    return "".join(
        f"CPU {index}:\n" + "".join(row.format(*key, *value) for key, value in leaves.items())
        for index, leaves in enumerate(cpus))


def acpidump_text(tables):
    text = ""
    for table in tables:
        text += f"{table[:4].decode()} @ 0x{0:016X}\n"
        for at in range(0, len(table), 16):
            row = table[at:at + 16]
            shown = re.sub(rb"[^ -~]", b".", row).decode()
            text += f"    {at:04X}: {row.hex(' ').upper():47}  {shown}\n"
        text += "\n"
    return text


CPUID, ACPIDUMP = cpuid_text(LEAVES), acpidump_text(TABLES)


def decode(*words, stdin=b""):
    return subprocess.run([BUILD / "idlebench", "decode", *words], input=stdin, capture_output=True,
                          timeout=60)


@pytest.mark.parametrize("save", [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("\n", "\n\n").rstrip().encode(),
    lambda text: re.sub(" +", "\t", text).encode(),
    lambda text: text.replace(" ", "\xa0").encode(),
    lambda text: text.lower().encode(),
    lambda text: text.upper().encode(),
    lambda text: re.sub("(?m)^", "> ", text).encode(),
    lambda text: re.sub("(?m)^", "[2024-05-01 10:22:33.1234] ", text).encode(),
    lambda text: f"\x1b[32mroot$\x1b[0m cpuid -r\n```\n{text}```\nMy CPU:\n".encode(),
    lambda text: (BEGIN + cpuid_text(LEAVES[:1]) + ACPIDUMP[:99] + "\n" + BEGIN + text + BEGIN
                  ).encode(),
], ids=["plain", "windows", "utf-16", "cr", "spaced", "tabs", "nbsp", "lower", "upper", "quoted",
        "timestamps", "pasted", "several-boots"])
def test_saved_forms_read_alike(save):
    source = Source("log", save(CPUID + ACPIDUMP))
    assert (read_cpuid(source), read_tables(source, None)) == (LEAVES, TABLES)
    assert source.problems == []


@pytest.mark.parametrize("text", [
    re.sub(r"CPU \d+:", "CPU:", CPUID), re.sub(r"CPU \d+:\n", "", CPUID),
    re.sub(r" 0x..:", ":", CPUID)], ids=["unnumbered", "no-headings", "no-subleaves"])
def test_other_forms_of_cpuid(text):
    assert read_cpuid(Source("dump", text.encode())) == LEAVES


def test_tables_that_aml_loads_by_name_are_kept():
    named, other = acpi_table(b"OEM4", b""), acpi_table(b"OEMB", b"")
    assert read_tables(Source("dump", acpidump_text([other, named]).encode()), None) == [named]


def test_a_folder_is_read_by_content_and_in_order(tmp_path):
    ssdts = [acpi_table(b"SSDT", bytes([number])) for number in range(3)]
    files = {"SSDT10": ssdts[1], "SSDT2": ssdts[0], "dynamic/SSDT1": ssdts[2], "APIC": TABLES[0],
             "apic - Copy.dat": TABLES[0], "acpidump.txt": ACPIDUMP.encode(), "data/BERT": b"\0",
             "dsdt.dsl": b"/* text */", "MSDM": acpi_table(b"MSDM", b""), ".DS_Store": b""}
    for name, content in files.items():
        (tmp_path / "tables" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "tables" / name).write_bytes(content)
    for folder in tmp_path, tmp_path / "tables":
        assert read_tables(Source("folder", b""), folder) == [TABLES[0], *ssdts]


def without_line(text, number):
    lines = text.splitlines(keepends=True)
    return "".join(lines[:number - 1] + lines[number:])


@pytest.mark.parametrize("text, problem", [
    (CPUID.replace("eax=0x00000001", "eax=0x0000001", 1) + ACPIDUMP, "line 5: a CPUID leaf is"),
    (ACPIDUMP + CPUID[:-160], "CPU 3 of the dump is incomplete"),
    (without_line(CPUID, 11) + ACPIDUMP, "CPU 1 of the dump is incomplete"),
    (without_line(ACPIDUMP, 5) + CPUID, "line 1: the APIC table stops after 48 of its 88 bytes"),
    (without_line(ACPIDUMP, 2) + CPUID, "line 1: the APIC table has lost its start"),
], ids=["digit", "cut", "leaf-1", "row", "first-row"])
def test_damage_is_named_and_the_rest_is_shown(text, problem):
    done = decode("--cpuid", "-", "--acpi", "-", stdin=text.encode())
    assert done.returncode == 1 and problem in done.stderr.decode()
    assert b"GenuineIntel" in done.stdout and b"PM timer at 0x408" in done.stdout


@pytest.mark.parametrize("option, content, message", [
    ("cpuid", b"", "holds no CPUID leaves"),
    ("cpuid", b'CPU 0:\n   vendor_id = "GenuineIntel"\n', "with the -r"),
    ("cpuid", CPUID[:100].encode(), "no CPU in it is complete"),
    ("cpuid", 2 * CPUID.encode(), "line 33: CPU 0 comes a second time"),
    ("cpuid", cpuid_text([{(0, 0): (0, 0, 0, 0)}] * 4097).encode(), "past the limit"),
    ("acpi", CPUID.encode(), "sudo acpidump"),
    ("acpi", gzip.compress(ACPIDUMP.encode()), "unpack it first"),
    ("acpi", 200 * ACPIDUMP.encode(), "past the limit of 512 tables"),
], ids=lambda value: value if type(value) is str else "")
def test_unusable_input_is_refused_with_its_cause(tmp_path, option, content, message):
    (tmp_path / "dump").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_image(**{"cpuid": None, "acpi": None, option: str(tmp_path / "dump")})


@pytest.mark.parametrize("words", [[], ["--acpi", "absent"], ["--cpuid", "."]])
def test_wrong_usage(words):
    done = decode(*words)
    assert (done.returncode, done.stdout) == (2, b"") and done.stderr.startswith(b"idlebench: ")


def test_a_boots_own_dump_decodes_to_the_same_records():
    tables = model.acpi(*TABLES[1:2], model.table_with(b"HPET", 56, {44: 0xFED00000}))
    boot = model.discover(model.cpus(IDS), tables, model.mp_of(0, 8), dump="on")
    done = decode("--records", "--cpuid", "-", "--acpi", "-", stdin=boot.output)
    seen = model.Outcome(done.stdout)
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(seen.records) == len(done.stdout.splitlines())
    assert seen.machine["tables"] == "mp" and seen.column("package") == [0, 0, 1, 1]
    for kind in "machine", "cpu", "firmware":
        assert [{**record, "seq": 0} for record in seen.all(kind)] == [
            {**record, "seq": 0} for record in boot.all(kind)]
    assert seen.notes == ["Counts follow the CPUID dump (4 CPUs), not the tables (2)."]


def test_text_from_a_dump_cannot_steer_the_terminal():
    table = model.fadt(fields={10: b"\x1b[2J\n\xff"})
    done = decode("--acpi", "-", stdin=table)
    assert done.returncode == 0 and b"Firmware  ?[2J??: no table lists CPUs" in done.stdout


@settings(max_examples=60)
@given(strategies.integers(0, len(CPUID + ACPIDUMP)), strategies.integers(0, 200),
       strategies.binary(max_size=4))
def test_a_splice_gives_dumps_or_a_refusal(start, length, noise):
    text = (CPUID + ACPIDUMP).encode()
    source = Source("log", text[:start] + noise + text[start + length:])
    try:
        cpus, tables = read_cpuid(source), read_tables(source, None)
    except InputError:
        return
    assert all((1, 0) in leaves for leaves in cpus)
    assert source.problems or all(
        len(table) >= int.from_bytes(table[4:8], "little") for table in tables)
