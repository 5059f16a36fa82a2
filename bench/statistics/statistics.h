/* Estimates across blocks, and summaries of samples. Pure functions; docs/method.md has the why. */
#pragma once

#include "kernel/base.h"

#define MAX_BLOCKS 64

/* A value with its 95% interval. What the data cannot give is UNKNOWN. */
struct estimate {
    double value, low, high;
};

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

#define MAX_BINS 128

/*
 * Bin i holds edges[i] <= sample < edges[i + 1], from min to max. There are four bins to an octave,
 * or two if samples lie so far on both sides of zero that four would not fit.
 */
struct histogram {
    unsigned bin_count;
    int64_t edges[MAX_BINS + 1];
    uint32_t counts[MAX_BINS];
};

void samples_histogram(const int32_t *sorted, size_t count, struct histogram *histogram);
