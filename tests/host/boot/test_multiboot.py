"""What loaders hand over, and the memory that is free afterwards."""

from struct import pack

import pytest
from hypothesis import given, strategies

from support.line_driver import parse_record, running

KIB, MIB, GIB = 2**10, 2**20, 2**30
INFO = 0x500
IMAGE = (MIB, 2 * MIB)
PC_MAP = [(0, 0x9FC00, 1), (0x9FC00, 0x400, 2), (MIB, 63 * MIB, 1), (64 * MIB, MIB, 3)]
MODE = [0x40_0000_0000, 4096, 1024, 768, 32]
COLOURS = [16, 8, 8, 8, 0, 8]
PALETTE = bytes([90, 0, 0, 0, 0, 0, 255, 255, 255, 9, 9, 9])


def version_1(line=None, ram=None, sizes=None, screen=None, entry_size=20):
    """The map, line and palette follow the 120 bytes of the structure."""
    entries = b"".join(pack("<IQQI", entry_size, *entry).ljust(4 + entry_size)
                       for entry in ram or [])
    text = (line or b"") + b"\0"
    flags = sum(1 << bit for bit, part in ((0, sizes), (2, line), (6, ram), (12, screen))
                if part is not None)
    line_at = INFO + 120 + len(entries)
    colours = bytes(COLOURS) if screen == 1 else pack("<IH", line_at + len(text), 4)
    info = pack("<3I4xI24x2I36xQ3IBB2x8s", flags, *(sizes or (1, 1)), line_at, len(entries),
                INFO + 120, *MODE, screen or 0, colours)
    return 0x2BADB002, info + entries + text + PALETTE


def version_2(line=None, ram=None, sizes=None, screen=None, entry_size=24, more=()):
    tags = [(2, b"GRUB\0"), *more]
    if line is not None:
        tags.append((1, line + b"\0"))
    if sizes:
        tags.append((4, pack("<2I", *sizes)))
    if ram is not None:
        entries = (pack("<QQI", *entry).ljust(entry_size) for entry in ram)
        tags.append((6, pack("<2I", entry_size, 0) + b"".join(entries)))
    if screen is not None:
        colours = bytes(COLOURS) if screen == 1 else pack("<H", 4) + PALETTE
        tags.append((8, pack("<Q3IBB2x", *MODE, screen) + colours))
    body = b"".join(pack("<2I", kind, 8 + len(data)) + data + bytes(-len(data) % 8)
                    for kind, data in [*tags, (0, b"")])
    return 0x36D76289, pack("<2I", 8 + len(body), 0) + body


both_versions = pytest.mark.parametrize("loader", [version_1, version_2])


@pytest.fixture(scope="module")
def boot():
    with running("boot/multiboot") as driver:
        def read(handover, base_kib=639, ebda=0x9FC0):
            magic, info = handover
            memory = pack("<1038xH3xH", ebda, base_kib).ljust(INFO, b"\0") + info
            seen = parse_record(driver.ask(*map(hex, (magic, INFO, *IMAGE)), memory.hex()))
            return seen | {"free": sorted(map(tuple, seen["free"]))}

        yield read


@both_versions
@pytest.mark.parametrize("entry_size", [24, 32])
def test_a_bios_machine(boot, loader, entry_size):
    seen = boot(loader(b"run=wake", PC_MAP, (639, 999999), entry_size=entry_size))
    assert seen["good"] and (seen["line"], seen["too_long"]) == ("run=wake", False)
    assert (seen["display"], seen["mode"], seen["rsdp"]) == ("text", [0] * 5, [])
    assert (seen["free"], seen["page"]) == ([(2 * MIB, 64 * MIB)], 0x10000)


@both_versions
def test_the_memory_sizes_stand_in_for_a_map(boot, loader):
    assert boot(loader(sizes=(639, 15 * 1024)))["free"] == [(2 * MIB, 16 * MIB)]
    assert boot(loader(ram=[], sizes=(639, 2**32 - 1)))["free"] == [(2 * MIB, 4 * GIB)]
    seen = boot(loader())
    assert (seen["line"], seen["free"], seen["page"]) == ("", [], 0)


@both_versions
@pytest.mark.parametrize("length", [4095, 4096])
def test_a_line_past_the_limit_is_flagged(boot, loader, length):
    seen = boot(loader(b"x" * length))
    assert (seen["line"], seen["too_long"]) == ("x" * 4095, length > 4095)


@both_versions
def test_screens(boot, loader):
    direct, indexed = boot(loader(screen=1)), boot(loader(screen=0))
    assert (direct["display"], direct["mode"], direct["colours"]) == ("framebuffer", MODE, COLOURS)
    assert (direct["palette"], indexed["palette"]) == ([], [1, 2])
    assert [boot(loader(screen=kind))["display"] for kind in (2, 3)] == ["text", "none"]


@pytest.mark.parametrize("system_table", [11, 12])
def test_uefi_leaves_no_text_mode(boot, system_table):
    assert boot(version_2(more=[(system_table, bytes(8))]))["display"] == "none"


def test_the_newer_rsdp_is_preferred(boot):
    old, new = (14, bytes([1] * 20)), (15, bytes([2] * 40))
    for tags in ([old, new], [new, old]):
        assert boot(version_2(more=tags))["rsdp"] == [2] * 36
    assert boot(version_2(more=[(15, bytes(4)), old]))["rsdp"] == [1] * 20


def test_another_loader_is_refused_with_a_screen_to_say_so(boot):
    for handover in ((0, version_1(b"seed=2")[1]), (0x36D76289, bytes(64))):
        seen = boot(handover)
        assert (seen["good"], seen["line"], seen["display"]) == (False, "", "text")


@pytest.mark.parametrize("ram, bios, page", [
    ([(0, 0x1FFF, 1)], {}, 0),
    ([(0, 0x8000, 1)], {}, 0x1000),
    ([(0, MIB, 1), (0x10FFF, 2, 2)], {}, 0x12000),
    ([(0x9F000, 0x1000, 1)], dict(base_kib=0, ebda=0), 0),
    ([(0x90000, 0x10000, 1)], dict(base_kib=0, ebda=0x12), 0x90000),
    ([(0x90000, 0x10000, 1)], dict(base_kib=579), 0),
    ([(0x90000, 0x10000, 1)], dict(ebda=0x90F0), 0),
])
def test_the_start_up_page_avoids_the_bios(boot, ram, bios, page):
    assert boot(version_2(ram=ram), **bios)["page"] == page


def test_a_shattered_map_keeps_its_large_ranges_and_no_reserved_byte(boot):
    holes = [(4 * MIB + 2 * KIB * n, KIB, 2) for n in range(300)]
    free = boot(version_2(ram=[(0, GIB, 1), *holes]))["free"]
    assert free[0] == (2 * MIB, 4 * MIB) and free[-1] == (holes[-1][0] + KIB, GIB)
    assert not any(start <= hole < end for start, end in free for hole, _, _ in holes)


POINTS = [0, 640 * KIB, MIB, 3 * MIB, 16 * MIB, 17 * MIB, GIB, 4 * GIB, 5 * GIB, 2**64 - 1]
ENTRIES = strategies.tuples(*[strategies.sampled_from(POINTS)] * 2,
                            strategies.sampled_from([1, 1, 1, 0, 2, 3, 4, 5]))


@both_versions
@given(ram=strategies.lists(ENTRIES, max_size=8))
def test_exactly_the_unreserved_ram_is_claimed(boot, loader, ram):
    free = boot(loader(ram=ram))["free"]
    edges = {*POINTS, *IMAGE, *(start + length for start, length, _ in ram)}
    for address in edges | {edge - 1 for edge in edges}:
        kinds = {kind for start, length, kind in ram if start <= address < start + length}
        expected = kinds == {1} and IMAGE[1] <= address < 4 * GIB
        assert sum(start <= address < end for start, end in free) == expected


@both_versions
@given(damage=strategies.dictionaries(strategies.integers(0, 200), strategies.integers(0, 255)))
def test_damage_never_frees_the_image_or_low_memory(boot, loader, damage):
    magic, info = loader(b"run=wake", PC_MAP, (639, 9999), 0)
    seen = boot((magic, bytes(damage.get(at, byte) for at, byte in enumerate(info))))
    assert all(IMAGE[1] <= start < end <= 4 * GIB for start, end in seen["free"])
    assert seen["page"] % 4096 == 0 and seen["page"] < 0x9F000
