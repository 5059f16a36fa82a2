/* Keys from the PC keyboard and the serial consoles. Nothing here may run while measuring. */
#pragma once

#include "kernel/base.h"

#define KEYS_POLL_NS (20 * NS_PER_MS)

/* Each key that has a meaning is a lower-case letter. Arrows and the like stand for these. */
enum {
    KEY_NONE = 0,
    KEY_ANSWER = 'a',
    KEY_BACK = 'b',
    KEY_CODES = 'c',
    KEY_GO_ON = 'g',
    KEY_HOLD = 'h',
    KEY_NEXT = 'n',
    KEY_POWER_OFF = 'p',
    KEY_REBOOT = 'r',
    KEY_TABLES = 't',
    KEY_ENTER = '\n',
    KEY_OTHER = '?', /* or noise */
};

#define FROM_KEYBOARD (-1)

struct key {
    char letter;
    int source; /* FROM_KEYBOARD, or the number of a serial console */
};

/* Throws away what the serial consoles have received so far. The keyboard has its own start. */
void keys_start(void (*wait)(uint64_t ns));

/* Call it every KEYS_POLL_NS, and never sooner. */
void keys_poll(void);

/* The oldest key that polling has found, or KEY_NONE. */
struct key keys_take(void);
