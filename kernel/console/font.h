/* Printable ASCII in sizes of Spleen. tools/scripts/make_font.py makes the table at build time. */
#pragma once

#include "kernel/base.h"

#define FONT_LEFTMOST 0x8000U

struct font {
    unsigned width, height;
    const uint16_t *rows; /* `height` for each glyph. The first glyph is the space. */
};

/* From small to large, and then one without rows. */
extern const struct font fonts[];
