/* A measured plan as `result` and `skip` records. */
#pragma once

#include "bench/plan/experiment.h"
#include "bench/statistics/histogram.h"

void publish_records(struct plan *plan);

/* Writes a cell's factors as a field of the open record. */
void publish_factors(const char *name, const struct cell *cell);

/* A `cell` or `skip` record for each cell of a plan that has not been measured. */
void publish_plan(const struct plan *plan);

/* The fields `cpus` and `histogram` of the open record. */
void publish_cpus(const struct plan *plan, const struct cell *cell);
void publish_histogram(const struct histogram *histogram);
