/*
 * Tells keys from noise on one serial line. People send a few clean bytes and pause. An echo of our
 * own output, another program's talk and a floating line send long runs or damaged bytes: those
 * count for nothing, and nor does what follows them until the line has been quiet.
 */
#pragma once

#include "kernel/base.h"

#define TERMINAL_BURST 8

/* Starts as zeros. */
struct terminal {
    char burst[TERMINAL_BURST + 1];
    unsigned length, quiet_polls;
    unsigned deaf_polls; /* of quiet, until it listens again */
    bool has_noise;
};

/* A byte, or UART_DAMAGED. */
void terminal_receive(struct terminal *terminal, int byte);

/* Gives, as a string, the keys of a burst that has now ended, or KEY_OTHER for noise. */
void terminal_end_poll(struct terminal *terminal, char letters[TERMINAL_BURST + 1]);
