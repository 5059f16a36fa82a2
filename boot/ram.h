/* A set of physical addresses, for working out which RAM is free. */
#pragma once

#include "kernel/base.h"

#define MAX_RAM_RANGES 128

struct ram_range {
    uint64_t start, end; /* `end` is excluded */
};

/* Disjoint, in no order, and below 4 GiB. When there are too many, the smallest are left out. */
struct ram_map {
    unsigned count;
    struct ram_range ranges[MAX_RAM_RANGES];
};

void ram_include(struct ram_map *map, uint64_t start, uint64_t length);
void ram_exclude(struct ram_map *map, uint64_t start, uint64_t length);
bool ram_holds(const struct ram_map *map, struct ram_range range);
