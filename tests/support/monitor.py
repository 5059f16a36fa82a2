"""QEMU's monitor, for what a person at the machine would do and see."""

import json
import socket
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy
from PIL import Image

from idlebench.emulator.launch import launch
from support.console_model import read_pixels


class Monitor:
    def __init__(self, emulator, stream):
        self.emulator, self.stream, self.events = emulator, stream, []
        self.ask("qmp_capabilities")

    def ask(self, command, **arguments):
        request = {"execute": command, "arguments": arguments}
        print(json.dumps(request), file=self.stream, flush=True)
        for reply in map(json.loads, self.stream):
            assert "error" not in reply, reply
            if "return" in reply:
                return reply["return"]
            if "event" in reply:
                self.events.append(reply)
        raise AssertionError(self.emulator.cause_of_exit())

    def press(self, key):
        self.ask("send-key", keys=[{"type": "qcode", "data": key}])

    def memory(self, address, length):
        self.ask("pmemsave", val=address, size=length, filename="memory")
        return (self.emulator.folder / "memory").read_bytes()

    def text(self):
        """What VGA text memory holds."""
        letters = self.memory(0xB8000, 80 * 25 * 2)[::2].decode("cp437")
        return "\n".join(letters[at:at + 80].rstrip() for at in range(0, len(letters), 80))

    def screenshot(self):
        self.ask("screendump", filename="screen.ppm")
        with Image.open(self.emulator.folder / "screen.ppm") as picture:
            return picture.convert("L")

    def framebuffer_text(self):
        return text_of(self.screenshot())


def text_of(screen):
    """What the kernel has written on a graphics screen of fewer than 1,080 lines."""
    return "\n".join(read_pixels(numpy.asarray(screen) > 127))


def eventually(look, timeout_s=120, interval_s=0.2):
    """The first true result of look()."""
    deadline = time.monotonic() + timeout_s
    while not (seen := look()):
        assert time.monotonic() < deadline, f"nothing was seen within {timeout_s} s"
        time.sleep(interval_s)
    return seen


@contextmanager
def launch_with_monitor(machine, kernel, options=""):
    machine = replace(machine, arguments=f"{machine.arguments} -qmp unix:qmp,server=on,wait=off")
    with launch(machine, kernel, options) as emulator, socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(60)
        path = str(emulator.wait_for("qmp"))
        eventually(lambda: connection.connect_ex(path) == 0)
        with connection.makefile("rw") as stream:
            yield emulator, Monitor(emulator, stream)
