/*
 * Figures with their units, as the host command writes them. The unit NULL is the clock's. What is
 * UNKNOWN gives an empty label.
 */
#pragma once

#include "bench/plan/cell.h"

/* Whether amounts carry this unit. A longer one is for the heading. */
bool amount_has_unit(const char *unit);

/* A change has a sign, and one of tenfold or more reads as a multiple, such as "235x". */
struct label amount_of(double value, const char *unit, bool is_change);

/* As "454 to 458 ns". */
struct label interval_of(struct estimate estimate, const char *unit, bool is_change);

/* As "10 us" for a `sleep_ns` of 10000. Empty if the cell has no factor of this name. */
struct label level_of(const struct cell *cell, const char *name);
