"""Keys after the run, from QEMU's keyboard and its serial port."""

import re
import socket
from contextlib import contextmanager

import pytest

from emulator.boots import KERNEL, plant
from idlebench.emulator.machine import Qemu
from support.monitor import eventually, launch_with_monitor

CONSENT = "s", "u", "r", "e", "ret"


def await_text(read, pattern):
    return eventually(lambda: re.search(pattern, read()), timeout_s=30, interval_s=0.02)


@contextmanager
def booted(arguments="", options="run=topology", kernel=KERNEL):
    machine = Qemu(f"-action reboot=shutdown,shutdown=pause {arguments}")
    with launch_with_monitor(machine, kernel, options) as (_, monitor):
        yield monitor


def await_shutdown(monitor):
    eventually(lambda: monitor.ask("query-status")["status"] == "shutdown", interval_s=0.02)
    return next(event["data"]["reason"] for event in monitor.events if event["event"] == "SHUTDOWN")


@pytest.mark.parametrize("kernel, last, reason", [
    (KERNEL, "r", "guest-reset"), (plant("raw_keyboard"), "p", "guest-shutdown")],
    ids=["translated", "untranslated"])
def test_the_keyboard_pages_and_ends_the_boot(kernel, last, reason):
    with booted("-smp 12", kernel=kernel) as monitor:
        await_text(monitor.text, r"\[T\]ables")
        answer = monitor.text()
        assert "The run is complete." in answer and "keyboard" not in answer
        for pair in ["n b", "spc backspace", "right left", "down up", "pgdn pgup"]:
            monitor.press("t")
            await_text(monitor.text, r"idlebench \d(.|\n)*Page 1 of")
            for key, page in zip(pair.split(), "21"):
                monitor.press(key)
                await_text(monitor.text, f"Page {page} of")
        for key in "a", "end", "esc":
            monitor.press(key)
            eventually(lambda: monitor.text() == answer, interval_s=0.02)
            monitor.press("home")
            await_text(monitor.text, "Page 1 of")
        for key in last, "shift", *CONSENT:
            monitor.press(key)
        assert await_shutdown(monitor) == reason


def test_the_controller_is_untouched_while_measuring_and_earlier_keys_are_dropped():
    with booted("-D trace", "run=wake idle=hlt wake=timer samples=100 sleep=10ms") as monitor:
        eventually(lambda: b"idlebench" in (monitor.emulator.folder / "serial").read_bytes(),
                   interval_s=0.02)
        monitor.ask("stop")
        assert b'"kind":"end"' not in (monitor.emulator.folder / "serial").read_bytes()
        for name in "pckbd_kbd_*", "serial_write":
            monitor.ask("trace-event-set-state", name=name, enable=True)
        monitor.ask("cont")
        for key in "t", "r", *CONSENT:
            for down in True, False:
                monitor.ask("input-send-event", events=[
                    {"type": "key", "data": {"down": down, "key": {"type": "qcode", "data": key}}}])
        await_text(monitor.text, r"\[T\]ables")
        monitor.press("b")
        assert await_text(monitor.text, r"Page (\d+) of \1\.")
        trace = (monitor.emulator.folder / "trace").read_text()
    before, found, _ = trace.partition("pckbd")
    sent = bytes.fromhex("".join(re.findall(r"write addr 0x00 val 0x(..)", before)))
    assert found and b'"kind":"end"' in sent


@pytest.mark.parametrize("arguments, options, kernel", [
    ("-M q35,i8042=off", "run=topology", KERNEL), ("", "run=topology safe=on", KERNEL),
    ("-M q35,i8042=off", "nonsense", KERNEL),
    ("-M q35,i8042=off -smp 2", "run=wake idle=pause samples=10", plant("exception"))],
    ids=["no-controller", "safe", "refused", "exception"])
def test_a_serial_console_pages_and_reboots(arguments, options, kernel):
    com2 = "-chardev socket,id=com2,path=com2,server=on,wait=off -device isa-serial,chardev=com2"
    with (booted(f"{arguments} {com2}", options, kernel) as monitor,
          socket.socket(socket.AF_UNIX) as line):
        def sent():
            return (monitor.emulator.folder / "serial").read_text()

        line.connect(str(monitor.emulator.wait_for("com2")))
        line.shutdown(socket.SHUT_RD)
        await_text(sent, r"\[T\]ables")
        assert "No keyboard is read" in monitor.text() and "exception 8" not in sent()
        line.sendall(b"t")
        await_text(sent, r"\[T\]ables.*\s+idlebench \d(.|\n)*Page 1 of")
        line.sendall(b"r")
        await_text(sent, "Type sure")
        line.sendall(b"sure\r")
        assert await_shutdown(monitor) == "guest-reset"
