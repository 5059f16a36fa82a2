/* Picks CPUs that stand for the machine: one pair for each distance and kind of core. */
#pragma once

#include "bench/plan/plan.h"

#define NO_SIBLINGS "no two usable CPUs share a core"

enum distance { DISTANCE_SIBLING, DISTANCE_CORE, DISTANCE_PACKAGE, DISTANCES };

#define CORE_TYPES (CORE_LOW_POWER + 1)

const char *distance_name(enum distance distance);
enum distance distance_between(const struct cpu *a, const struct cpu *b);

struct pair {
    unsigned first, second;
};

/*
 * Two usable CPUs at this distance, of which the second is a core of this type and is not the boot
 * CPU. They share their last cache where any such pair does. False if there is none.
 */
bool pair_find(const struct plan *plan, enum distance distance, enum core_type type,
               struct pair *pair);

/* A usable CPU of this type, away from the boot CPU's core if possible. NO_CPU if there is none. */
unsigned pair_find_loner(const struct plan *plan, enum core_type type);

/* Adds the `core_type` factor, on a machine that has more than one. */
void cell_add_core_type(struct cell *cell, enum core_type type);
