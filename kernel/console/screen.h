/* The screen as rows of 80 characters above a status line, in VGA text or on a framebuffer. */
#pragma once

#include "kernel/console/setup.h"

#define SCREEN_MAX_ROWS 64

/* Until this has found a usable screen, the rest does nothing. */
void screen_start(const struct display *display);

/* Without the status line; 0 without a screen. */
unsigned screen_rows(void);

/* Whether another row can be written without scrolling. */
bool screen_has_room(void);

/* Takes printable ASCII and '\n'. The caller wraps lines. */
void screen_put(char letter);
void screen_put_row(const char *letters); /* and a '\n' */
void screen_status(const char *status);

/* Blanks the text, but not the status line. */
void screen_clear(void);

/* A square of pixels, by its top left corner. */
struct screen_square {
    unsigned x, y, side;
};

/*
 * A square that nearly fills a framebuffer above its status line, with a margin to set it off from
 * the screen's frame. Its borrower leaves it black.
 */
struct screen_square screen_picture_area(void);
