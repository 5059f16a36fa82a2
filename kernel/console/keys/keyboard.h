/*
 * The keyboard behind an 8042, polled. Firmware may emulate one for a USB keyboard, and then any
 * access can raise an SMI.
 */
#pragma once

#include "kernel/base.h"

enum keyboard_state {
    KEYBOARD_NO_CONTROLLER,
    KEYBOARD_SILENT, /* keys may still come, from firmware or from one that is plugged in later */
    KEYBOARD_ANSWERS,
};

/* Switches it on, and throws away what was typed so far. Until then, no port is touched. */
enum keyboard_state keyboard_start(void);

bool keyboard_has_byte(void);

/* Takes that byte. Gives a letter as in keys.h if it ends the press of a key, or KEY_NONE. */
char keyboard_read(void);
