"""Runs the kernel's consoles on modelled devices, and reads screens back as text."""

import subprocess
from collections import namedtuple
from functools import cache
from types import SimpleNamespace

import numpy

from scripts.make_font import read_font
from support.paths import BUILD

Uart = namedtuple("Uart", "divisor line_control sent")
COLOURS = {
    8: (0, 0, 0, 0, 0, 0),
    15: (10, 5, 5, 5, 0, 5),
    16: (11, 5, 5, 6, 0, 5),
    24: (16, 8, 8, 8, 0, 8),
    32: (0, 8, 8, 8, 16, 8),
}
WHITE = {8: 15, 15: 0x7FFF, 16: 0xFFFF, 24: 0xFFFFFF, 32: 0xFFFFFF}
TEXT_SCREEN = ("display", 1, 0xB8000, 160, 80, 25, 16, *COLOURS[8])
PADDING = 12


def uart(address, stride=0, fifo=16, divisor=12, line_control=3):
    return ("uart", address, stride, fifo, divisor, line_control)


def framebuffer(width, height, depth, address=0x40_0000_0000):
    pitch = width * ((depth + 7) // 8) + PADDING
    return ("display", 2, address, pitch, width, height, depth, *COLOURS[depth])


def drive(*commands):
    def line(name, *arguments):
        arguments = (a.encode() if isinstance(a, str) else a for a in arguments)
        words = ("x" + a.hex() if isinstance(a, bytes) else str(a) for a in arguments)
        return " ".join([name, *words]) + "\n"

    script = "".join(line(c) if isinstance(c, str) else line(*c) for c in commands)
    done = subprocess.run([BUILD / "tests/host/kernel/console/console_driver"],
                          input=script.encode(),
                          capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr.decode()
    head, _, video = done.stdout.partition(b"video\n")
    seen = SimpleNamespace(video=video, uarts={}, accepted=[], codes=[], looks=[], asked=None)
    for name, first, *rest in map(str.split, head.decode().splitlines()):
        if name == "uart":
            sent = bytes.fromhex(rest[2][1:]).decode()
            seen.uarts[int(first)] = Uart(int(rest[0]), int(rest[1]), sent)
        elif name == "accepted":
            seen.accepted.append(first == "1")
        elif name == "look":
            seen.looks.append(bytes.fromhex(first[1:]))
        elif name == "code":
            seen.codes.append(first)
        else:
            setattr(seen, name, int(first))
    return seen


def text_rows(video):
    return [video[at:at + 160:2].decode().rstrip() for at in range(0, len(video), 160)]


def lit_pixels(video, width, height, depth):
    """True where the framebuffer is white. The rest must be black, and the padding untouched."""
    rows = numpy.frombuffer(video, numpy.uint8).reshape(height, -1)
    assert (rows[:, -PADDING:] == 0x55).all()
    pixels = rows[:, :-PADDING].reshape(height, width, -1)
    values = sum(pixels[..., i].astype(numpy.uint32) << 8 * i for i in range(pixels.shape[2]))
    lit = values == WHITE[depth]
    assert (lit | (values == (16 if depth == 8 else 0))).all()
    return lit


@cache
def letters_of(height):
    font = read_font(f"/usr/share/consolefonts/spleen-{height // 2}x{height}.psfu.gz")
    return {tuple(rows): letter for letter, rows in font.glyphs.items()}


def read_pixels(lit, scale=1, height=16):
    """The rows of text in a picture of the screen, with '#' for what is no character."""
    width, letters = height // 2, letters_of(height)
    left = (lit.shape[1] - 80 * width * scale) // 2
    pixels = lit[::scale, left:left + 80 * width * scale:scale].reshape(-1, 80, width)
    cells = pixels @ (0x8000 >> numpy.arange(width))
    return ["".join(letters.get(tuple(cell), "#") for cell in cells[y:y + height].T.tolist())
            .rstrip() for y in range(0, len(cells) - height + 1, height)]
