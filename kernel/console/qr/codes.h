/* Gets the records off a machine without a serial port, as QR codes on its screen. */
#pragma once

#include "kernel/base.h"

/*
 * Call after the end record. Shows the summary and the numbered codes in turn, `rounds` times, and
 * calls `wait` to leave each on screen. Returns at once if there is no framebuffer.
 */
void console_show_codes(void (*wait)(uint64_t ns), unsigned rounds);
