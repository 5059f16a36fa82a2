/* Estimates across blocks, and summaries of samples. Pure functions; docs/method.md has the why. */
#pragma once

#include "bench/plan/estimate.h"

#define MAX_BLOCKS 64

/*
 * The centre of up to MAX_BLOCKS values, ignoring UNKNOWN ones: the 20% trimmed mean with its
 * Tukey-McLaughlin interval from ten values up, the mean with Student's interval below that. The
 * standard error is the one in Yuen's test, which covers better at ten than the asymptotic one.
 */
struct estimate estimate_centre(const double *values, unsigned count);

struct distribution {
    double min, median, mean, p99, p999, max;
};

void samples_sort(int32_t *samples, size_t count);

/* These take sorted samples, at least one. Percentiles are by nearest rank. */
int32_t samples_percentile(const int32_t *sorted, size_t count, unsigned per_mille);
struct distribution samples_describe(const int32_t *sorted, size_t count);
