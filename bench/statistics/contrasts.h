/* What an experiment concludes about a published claim. */
#pragma once

#include "bench/plan/experiment.h"

#define NO_EFFECT_KNOWN ((struct estimate){UNKNOWN, UNKNOWN, UNKNOWN})

enum outcome { INCONCLUSIVE, CONFIRMED, REFUTED, NOT_APPLICABLE };

struct claim {
    const char *name;      /* for scripts, such as "spin-robs-sibling" */
    const char *statement; /* at most 30 characters, to fit one line of the summary */
    const char *source;    /* such as "Wemm 2003" */
    const char *unit;      /* of the effect and of the published figure */
    /* Equal for one figure; UNKNOWN where none was published. */
    double published_low, published_high;
    bool is_minor; /* left out of the summary, which is one screen */
};

/*
 * Prints the verdict, writes its record and adds it to the summary. The reason is a clause without
 * a full stop. On a virtual machine or after a failed self-check, CONFIRMED and REFUTED become
 * INCONCLUSIVE, and the reason says so.
 */
void verdict_give(const struct plan *plan, const struct claim *claim, enum outcome outcome,
                  struct estimate effect, const char *reason, ...) PRINTF_LIKE(5);

/* For a machine that lacks what the claim is about. */
void verdict_not_applicable(const struct plan *plan, const struct claim *claim, const char *reason);

/* Where the whole interval lies. All are false for an estimate without one. */
bool lies_above(struct estimate estimate, double bound);
bool lies_below(struct estimate estimate, double bound);
/* "No effect": inside a margin either side of zero. */
bool lies_within(struct estimate estimate, double margin);
bool overlaps(struct estimate estimate, double low, double high);

/* CONFIRMED above the margin, REFUTED below it, and INCONCLUSIVE across it. */
enum outcome outcome_against(struct estimate effect, double margin);

/* cell_compare() in percent, where either cell may be NULL. */
struct estimate percent_above(const struct cell *cell, const struct cell *baseline,
                              unsigned metric);

/* Whether a cell and its identical twin differ by more than the margin, as drift can make them. */
bool control_differs(const struct cell *control, unsigned metric, double margin_percent);

/* Why the effect can settle nothing, or NULL: it has no interval, or a control differs. */
const char *contrast_obstacle(const struct plan *plan, struct estimate effect, unsigned metric,
                              double margin_percent);

/* One cell's percentage change from its baseline, minus another's, round by round. */
struct estimate change_gap(const struct cell *cell, const struct cell *other, unsigned metric);
