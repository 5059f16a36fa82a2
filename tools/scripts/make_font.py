"""Print the C table of kernel/console/font.h from gzipped PSF console fonts."""

import gzip
import struct
import sys
from typing import NamedTuple

WIDEST = 16


class Font(NamedTuple):
    width: int
    height: int
    glyphs: dict[str, list[int]]  # the rows of each, with the leftmost pixel in bit 15


def read_font(path: str) -> Font:
    with gzip.open(path) as file:
        font = file.read()
    if font[:2] == b"\x36\x04":
        start, height, width = 4, font[3], 8
    else:
        magic, _, start, _, _, _, height, width = struct.unpack_from("<8I", font)
        if magic != 0x864AB572 or width > WIDEST:
            sys.exit(f"{path} is not a PSF font of at most {WIDEST} pixels' width.")
    size = (width + 7) // 8

    def row(number: int) -> int:
        return int.from_bytes(font[start + number * size:][:size].ljust(2, b"\0"), "big")

    return Font(width, height, {chr(code): [row(code * height + y) for y in range(height)]
                                for code in range(ord(" "), ord("~") + 1)})


def main() -> None:
    print('#include "kernel/console/font.h"')
    print("const struct font fonts[] = {")
    for font in map(read_font, sys.argv[1:]):
        print(f"{{{font.width}, {font.height}, (const uint16_t[]){{")
        for rows in font.glyphs.values():
            print(*rows, sep=",", end=",\n")
        print("}},")
    print("{0}};")


if __name__ == "__main__":
    main()
