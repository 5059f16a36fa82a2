/*
 * Output to every console. Only the boot CPU prints, and never while timing; a CPU that has
 * faulted may print once it has stopped the others. Anything but printable ASCII and '\n' prints
 * as '?', so text from firmware cannot steer a terminal.
 */
#pragma once

#include "kernel/base.h"

#define CONSOLE_COLUMNS 80

/* For people, on screen and serial. Long lines wrap between words. */
void console_printf(const char *format, ...) PRINTF_LIKE(1);

/* Replaces the status line. On a serial console it follows a carriage return; "" ends it. */
void console_status(const char *format, ...) PRINTF_LIKE(1);

/* For programs: serial consoles only, unwrapped. Ends an unfinished line for people first. */
void console_write_data(const char *bytes, size_t length);

/* The same, for a row of text that has been printed or made harmless, without its '\n'. */
void console_write_row(const char *row);

/* Returns once the UARTs have sent everything, or have timed out. */
void console_flush(void);
