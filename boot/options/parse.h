/* Reads the boot line. docs/options.md is the reference. */
#pragma once

#include "kernel/console/setup.h"
#include "kernel/options.h"

/* Holds any message of options_parse(). */
#define OPTIONS_ERROR_SIZE 512

/*
 * Fills `options` and `consoles`, and prints nothing. `experiment_names` ends with NULL.
 *
 * False if a word is bad: `error` is then a sentence about the first such word, and the good words
 * have still taken effect, so that the message reaches the console that the user named. Names in
 * idle= and skip= depend on the machine, and are for the caller to check.
 */
bool options_parse(const char *line, const char *const *experiment_names, struct options *options,
                   struct console_choice *consoles, char *error, size_t error_size);
