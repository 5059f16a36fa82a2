/* Numbers as people read them. */
#pragma once

#include "kernel/base.h"

/* Below this, a difference is rounding error. */
#define TINY 1e-9

#define FIGURE_SIZE 12
#define DURATION_SIZE 20

/* A time in the clock's unit, to three digits, as "12.3 us" or "850 ticks". */
const char *duration_text(double duration, char text[DURATION_SIZE]);

/* Three or more digits in at most six characters, as 1234, 12.3k or 0.25; "-" if UNKNOWN. */
const char *figure_text(double value, char text[FIGURE_SIZE]);
