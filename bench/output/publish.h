/* A measured plan as `result` and `skip` records. */
#pragma once

#include "bench/plan/experiment.h"

void publish_records(struct plan *plan);

/* Writes a cell's factors as a field of the open record. */
void publish_factors(const char *name, const struct cell *cell);

/* A `series` record: one of a cell's metrics over time. */
void publish_series(const struct plan *plan, const struct cell *cell, unsigned metric,
                    const double *seconds, const double *values, unsigned count);

/* The unit in which a metric is reported. */
const char *metric_unit(const struct metric *metric);
