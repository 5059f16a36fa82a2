/* Database-like work: a unit finds a few rows through a hash index, pins them and reads them. */
#pragma once

#include "bench/workloads/workload.h"

extern const struct workload lookups_workload;

/* The units after a seek to an earlier position visit the same rows again. */
uint32_t lookups_position(const void *state);
void lookups_seek(void *state, uint32_t position);

/* Its `warm`: pins each row. */
void lookups_warm(void *state);
