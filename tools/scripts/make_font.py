"""Print the C table of kernel/console/font.h from a gzipped 8x16 PSF console font."""

import gzip
import struct
import sys

HEIGHT = 16


def glyphs(font: bytes) -> bytes:
    if font[:2] == b"\x36\x04" and font[3] == HEIGHT:
        return font[4:]
    magic, _, start, _, _, _, height, width = struct.unpack_from("<8I", font)
    if (magic, width, height) != (0x864AB572, 8, HEIGHT):
        sys.exit("The console font is not an 8x16 PSF font.")
    return font[start:]


def main() -> None:
    with gzip.open(sys.argv[1]) as file:
        table = glyphs(file.read())
    print('#include "kernel/console/font.h"')
    print("const uint8_t font_glyphs[][FONT_HEIGHT] = {")
    for code in range(ord(" "), ord("~") + 1):
        print("{", ",".join(map(str, table[code * HEIGHT:][:HEIGHT])), "},")
    print("};")


if __name__ == "__main__":
    main()
