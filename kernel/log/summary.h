/* The closing summary: what a user needs from the run, on one screen. */
#pragma once

#include "kernel/base.h"

/* Sections print in this order. When the screen is too small, the later ones give way. */
enum summary_section {
    SUMMARY_MACHINE,
    SUMMARY_WARNINGS,
    SUMMARY_VERDICTS,
    SUMMARY_RESULTS,
};

/* Keeps one line, given without its '\n'. */
void summary_add(enum summary_section section, const char *format, ...) PRINTF_LIKE(2);

/* Clears the screen and prints the summary on every console. */
void summary_print(void);

/* The same, on the screen alone. */
void summary_show(void);
