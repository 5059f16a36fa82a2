"""Finding UARTs, console=, and what goes down the wire."""

import pytest
from hypothesis import given, settings, strategies

from support.console_model import TEXT_SCREEN, drive, text_rows, uart

COM1, COM2, COM4, MEMORY = 0x3F8, 0x2F8, 0x2E8, 0x40_1000_0000
HELLO = ("print", "hello\n")
GREETED = "hello\r\n"
MAX_POLLS = 2_000_000


@pytest.mark.parametrize("bus", [0xFF, 0, 256], ids=["ones", "zeros", "echo"])
def test_every_uart_is_found_and_a_missing_one_costs_nothing(bus):
    machine = [("bus", bus), uart(COM2), uart(COM4, fifo=1, line_control=0x83), "start"]
    seen = drive(*machine, HELLO)
    assert seen.uarts == {COM2: (1, 3, GREETED), COM4: (1, 3, GREETED)}
    assert seen.stray_writes == drive(*machine).stray_writes
    assert seen.reads < 100


@pytest.mark.parametrize("listed, equipment, found", [
    ([COM1, 0xE000], 2 << 9, True), ([COM1, 0xE000], 0, False), ([0xCF8, 0xE000], 2 << 9, False)])
def test_the_bios_list_counts_only_if_it_is_plausible(listed, equipment, found):
    area = [("bios", 0x400, listed[0]), ("bios", 0x402, listed[1]), ("bios", 0x410, equipment)]
    seen = drive(uart(COM1), uart(0xE000), *area, "start", HELLO)
    assert seen.uarts == {COM1: (1, 3, GREETED), 0xE000: (12, 3, GREETED * found)}


@pytest.mark.parametrize("baud, divisor", [(57600, 2), (0, 12)])
def test_spcr_sets_the_rate_of_a_known_port_without_doubling_it(baud, divisor):
    seen = drive(uart(COM2), ("spcr", 1, COM2, 1, baud), "start", HELLO)
    assert seen.uarts[COM2] == (divisor, 3, GREETED)


@pytest.mark.parametrize("size, stride", [(0, 1), (1, 1), (2, 2), (3, 4)])
def test_a_memory_mapped_spcr_port_keeps_its_divisor(size, stride):
    seen = drive(uart(COM1), uart(MEMORY, stride, divisor=26),
                 ("spcr", 0, MEMORY, size, 115200), "start", HELLO)
    assert seen.uarts == {COM1: (1, 3, GREETED), MEMORY: (26, 3, GREETED)}


def test_a_stuck_uart_is_waited_for_once_and_does_not_hold_up_another():
    seen = drive(uart(COM1), uart(COM2), "start", ("stick", 10**9), ("data", "x" * 500))
    assert seen.uarts[COM2].sent == "x" * 500
    assert MAX_POLLS < seen.reads < MAX_POLLS + 2000


def test_a_uart_that_moves_again_is_used_again():
    seen = drive(uart(COM1), "start", ("stick", MAX_POLLS + 20), ("data", "x" * 99 + "\n"), HELLO)
    assert seen.uarts[COM1].sent.endswith("x\r\n" + GREETED)


@pytest.mark.parametrize("value, address, divisor, line_control", [
    ("ttyS1", COM2, 1, 3),
    ("TTYS1,9600", COM2, 12, 3),
    ("ttyS1,300n8", COM2, 384, 3),
    ("ttyS1,38400E7", COM2, 3, 0x1A),
    ("ttyS0,57600o8r", COM1, 2, 0x0B),
    ("uart8250,io,0x2F8,19200n8", COM2, 6, 3),
    ("uart,io,760", COM2, 1, 3),
    ("uart,mmio32,0x4010000000", MEMORY, 26, 3),
    ("uart,mmio,0xfe000000,115200", 0xFE000000, 1, 3),
])
def test_console_option_picks_one_port(value, address, divisor, line_control):
    seen = drive(uart(COM1), uart(COM2), uart(MEMORY, 4, divisor=26), uart(0xFE000000, 1),
                 TEXT_SCREEN, ("option", value), "start", HELLO)
    assert seen.uarts.pop(address) == (divisor, line_control, GREETED)
    assert not any(other.sent for other in seen.uarts.values()) and not seen.video_bytes


def test_console_options_add_up():
    options = [("option", value) for value in ("tty0", "ttyS1", "uart,io,0x2f8")]
    seen = drive(uart(COM1), uart(COM2), TEXT_SCREEN, *options, "start", HELLO)
    assert [port.sent for port in seen.uarts.values()] == ["", GREETED]
    assert text_rows(seen.video)[0] == "hello"


def test_bad_console_options_are_refused_and_change_nothing():
    bad = ["", "tty", "tty00", "ttyS", "ttyS4", "ttyS10", "ttyS0,", "ttyS0,0", "ttyS0,9601",
           "ttyS0,230400", "ttyS0,9600x8", "ttyS0,9600n5", "ttyS0,9600n87", "ttyS0," + "9" * 30,
           "uart,io", "uart,io,0", "uart,io,0x", "uart,io,0xfffc", "uart,io,3f8", "ttyUSB0",
           "uart,mmio32,0x1002", "uart,mmio16,0x1000"]
    seen = drive(uart(COM1), *[("option", value) for value in bad], "start", HELLO)
    assert seen.accepted == [False] * len(bad) and seen.uarts[COM1].sent == GREETED
    assert drive(*[("option", "ttyS0")] * 9).accepted == [True] * 8 + [False]


@settings(max_examples=10)
@given(strategies.lists(strategies.tuples(
    strategies.integers(0, 5), strategies.integers(0, 400).map(lambda n: n * 300)), max_size=8))
def test_a_port_and_rate_are_accepted_exactly_when_they_can_exist(choices):
    seen = drive(*[("option", f"ttyS{com},{baud}") for com, baud in choices])
    assert seen.accepted == [com < 4 and baud > 0 and 115200 % baud == 0 for com, baud in choices]


def test_naming_a_missing_port_falls_back_to_the_screen():
    rows = text_rows(drive(TEXT_SCREEN, ("option", "ttyS2"), "start", HELLO).video)
    assert "does not have" in rows[0] and rows[1] == "hello"
