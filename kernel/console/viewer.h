/*
 * What the consoles show after the end record: the answer and the QR codes in turn, and with keys
 * also the pages of all that was printed. docs/qr-codes.md is its manual.
 */
#pragma once

#include "kernel/options.h"

struct viewer_setup {
    void (*wait)(uint64_t ns);
    unsigned rounds; /* of the codes; 0: for ever */
    bool may_read_keyboard, can_power_off;
};

/*
 * Returns DONE_REBOOT or DONE_POWEROFF when someone has asked for that, and DONE_HALT after the
 * rounds, or if there are neither codes to show nor keys to wait for.
 */
enum done_action viewer_run(const struct viewer_setup *setup);
