/* What judges ask of measured cells. Where a cell may be NULL, its figures are then UNKNOWN. */
#pragma once

#include "bench/plan/experiment.h"

/* CONFIRMED above the margin, REFUTED below it, and INCONCLUSIVE across it. */
enum outcome outcome_against(struct estimate effect, double margin);

/* What that says of the interval: "lies above", "lies below" or "includes". */
const char *outcome_words(enum outcome outcome);

/* cell_compare() in percent, where either cell may be NULL. */
struct estimate percent_above(const struct cell *cell, const struct cell *baseline,
                              unsigned metric);

/* Whether a cell and its identical twin differ by more than the margin, as drift can make them. */
bool control_differs(const struct cell *control, unsigned metric, double margin_percent);

/* Why the effect can settle nothing, or NULL: it has no interval, or a control differs. */
const char *contrast_obstacle(const struct plan *plan, struct estimate effect, unsigned metric,
                              double margin_percent);

/* The change from `b` to `a`, minus that from `d` to `c`, round by round. Any may be NULL. */
struct estimate change_gap(const struct cell *a, const struct cell *b, const struct cell *c,
                           const struct cell *d, unsigned metric, enum comparison comparison);
