/* Gets the records off a machine without a serial port, as QR codes on its screen. */
#pragma once

#include "kernel/base.h"

struct codes {
    unsigned count; /* 0 without a framebuffer */
    uint32_t checksum;
    bool overflowed; /* later records did not fit */
};

/* Call after the end record, and before the rest. */
struct codes codes_prepare(void);

/*
 * On a blank screen. Each round has another mask, so that a pattern that troubles a camera or a
 * reader is not final.
 */
void codes_draw(unsigned index, unsigned round);
void codes_erase(void);
