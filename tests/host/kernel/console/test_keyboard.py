"""The PC keyboard, on controllers that no emulator has, and firmware's word on whether to ask."""

import subprocess
from collections import namedtuple

import pytest

from idlebench.dumps.image import acpi_table
from support.firmware_model import TABLES, acpi, discover, fadt, lapic, madt, mp_of
from support.paths import BUILD

Seen = namedtuple("Seen", "state writes start_ms keys")
NO_CONTROLLER, SILENT, ANSWERS = range(3)
USUAL, UNTRANSLATED, DISABLED = 0x45, 0x05, 0x55
# N, page up with a false shift around it, and Enter; each pressed and released.
SET_1 = "31 b1 e0 2a e0 49 e0 c9 e0 aa 1c 9c"
SET_2 = "31 f0 31 e0 12 e0 7d e0 f0 7d e0 f0 12 5a f0 5a"


def press(after, before="", quirk="none", settings=USUAL):
    done = subprocess.run([BUILD / "tests/host/kernel/console/keyboard_driver", quirk,
                           f"{settings:x}", before, after], capture_output=True, text=True,
                          timeout=60)
    assert done.returncode == 0, done.stderr
    *numbers, keys = done.stdout.split(" ")
    return Seen(*map(int, numbers), keys)


@pytest.mark.parametrize("quirk, settings, codes, state", [
    ("none", USUAL, SET_1, ANSWERS), ("none", DISABLED, SET_1, ANSWERS),
    ("asleep", USUAL, SET_1, ANSWERS), ("moving-mouse", USUAL, SET_1, ANSWERS),
    ("none", UNTRANSLATED, SET_2, ANSWERS), ("set-1", UNTRANSLATED, SET_2, ANSWERS),
    ("moving-mouse", UNTRANSLATED, SET_2, ANSWERS), ("emulated", USUAL, SET_1, ANSWERS),
    ("unplugged", USUAL, SET_1, SILENT), ("unplugged", UNTRANSLATED, SET_2, SILENT)])
def test_keys_work_however_firmware_left_it_and_earlier_ones_do_not(quirk, settings, codes, state):
    seen = press(codes, "13 93 1f 9f " * 20, quirk, settings)
    assert (seen.state, seen.keys) == (state, "nb\n")


@pytest.mark.parametrize("quirk, most_ms", [("absent", 0), ("busy", 600), ("full", 100)])
def test_a_missing_or_dead_controller_is_given_up_and_never_written(quirk, most_ms):
    seen = press(SET_1, quirk=quirk)
    assert (seen.state, seen.writes, seen.keys) == (NO_CONTROLLER, 0, "")
    assert seen.start_ms <= most_ms


def test_a_bus_that_reads_as_zeros_gives_no_keys():
    seen = press(SET_1, quirk="zeros")
    assert (seen.state, seen.keys) == (SILENT, "") and seen.start_ms < 1000


@pytest.mark.parametrize("codes, keys", [
    ("2013 2019 31", "n"), ("e0 2013 51", "n"), ("8013 4019", "rp"), ("aa fa fe ff", ""),
    ("e0 19 e0 99 e0 30 e0 b0 19", "??p"), ("2a 13 93 aa", "r"), ("1e 10", "aa")],
    ids=["mouse", "mouse-within-a-key", "false-errors", "replies", "media-keys", "capital",
         "azerty"])
def test_only_the_press_of_a_key_counts(codes, keys):
    assert press(codes).keys == keys


@pytest.mark.parametrize("fields, aml, is_allowed", [
    ({8: b"\3", 109: b"\2"}, b"", True),
    ({8: b"\1"}, b"", True),
    ({8: b"\3", 109: b"\x11"}, b"\x08_HID\x0c\x41\xd0\x0a\x03", False),
    ({8: b"\6", 109: b"\2", 112: 1 << 20}, b"", False),
    ({8: b"\6", 112: 1 << 20}, b"\x08_HID\x0c\x41\xd0\x03\x03", True),
    ({8: b"\5"}, b"\x08_CID\x0dPNP030B\0", True)],
    ids=["flag", "before-the-flag", "denied", "reduced", "eisa-id", "string-id"])
@pytest.mark.parametrize("signature", [b"DSDT", b"SSDT"])
def test_the_controller_is_asked_only_if_firmware_admits_to_one(fields, aml, is_allowed, signature):
    pointer = {40: TABLES} if signature == b"DSDT" else {}
    seen = discover(acpi(acpi_table(signature, aml), fadt(fields=fields | pointer), madt(lapic(0))))
    assert seen.details["allows_8042"] is is_allowed


def test_a_machine_without_acpi_is_asked():
    assert discover(mp_of(0)).details["allows_8042"]
