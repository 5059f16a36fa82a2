/* Printable ASCII from Spleen 8x16. tools/scripts/make_font.py makes the table at build time. */
#pragma once

#include "kernel/base.h"

#define FONT_WIDTH 8
#define FONT_HEIGHT 16

/* One byte a row, leftmost pixel in bit 7. The first glyph is the space. */
extern const uint8_t font_glyphs['~' - ' ' + 1][FONT_HEIGHT];
