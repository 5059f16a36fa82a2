/* What an experiment knows when it plans, and the cells that it plans. */
#pragma once

#include "bench/plan/cell.h"
#include "idle/catalog.h"

#define NO_CPU UINT32_MAX
#define USUAL_BLOCKS 10

/* The same for every experiment of a run. */
struct context {
    const struct machine *machine;
    const struct options *options;
    const struct catalog *catalog;
    const struct idle_method *parking;
    enum run_length length;
    unsigned flags; /* that every result carries */
};

struct plan {
    const struct context *context;
    const struct experiment *experiment;
    struct cell *first, *last;
    /*
     * If set, rounds go on for this long, with heartbeats and without a warm-up. Every metric is
     * then pooled, and each of a cell's USUAL_BLOCKS values covers an equal part of the time.
     */
    uint64_t duration_ns;
    bool out_of_memory;
};

#define FOR_EACH_CELL(cell, plan)                                                                  \
    for (struct cell * (cell) = (plan)->first; (cell); (cell) = (cell)->next)

/*
 * Adds a copy of `cell`, of its `cpus` and of `setup_size` bytes of its `setup`, with USUAL_BLOCKS
 * blocks unless it says otherwise. NULL if memory has run out, which the runner reports.
 */
struct cell *plan_add(struct plan *plan, const struct cell *cell, size_t setup_size);

/* Adds a twin of the cell, to be set against it: any difference is the instrument's own. */
struct cell *plan_add_control(struct plan *plan, const struct cell *cell, size_t setup_size);

/*
 * Sets the cells added since `before` against the one among them with this idle method, or else the
 * first. Returns that one, or NULL if there are none.
 */
const struct cell *plan_choose_baseline(struct plan *plan, const struct cell *before,
                                        const char *idle);

/* Says that the cells with these factors cannot run. */
void plan_skip_cell(struct plan *plan, struct cell cell, const char *reason);

/* Says that the whole experiment cannot run. */
void plan_skip(struct plan *plan, const char *reason);
bool plan_was_skipped_for(const struct plan *plan, const char *reason);

/* Skips, with the reason, each name in idle= that this machine does not have. */
void plan_skip_missing_methods(struct plan *plan);

/* Whether idle= and skip= leave this method in, and likewise wake= and skip=. */
bool plan_wants_idle(const struct plan *plan, const struct idle_method *method);
bool plan_wants_wake(const struct plan *plan, const char *name, bool by_default);

/*
 * Whether a method is among those that an experiment tries under every condition: all that idle=
 * names, or else spin and HLT, joined at length=long by PAUSE and the method named `also`.
 */
bool plan_contrasts_idle(const struct plan *plan, const struct idle_method *method,
                         const char *also);

/* Whether a CPU is online and cpus= leaves it in. */
bool plan_can_use(const struct plan *plan, unsigned cpu);

/* One of three values, by length=. */
uint64_t plan_by_length(const struct plan *plan, uint64_t quick, uint64_t normal, uint64_t full);

/* block=, or else a default for length=. */
uint64_t plan_block_ns(const struct plan *plan);

/*
 * Gives plan_block_ns() to the cells that have no block time yet. At length=normal and without
 * block=, they get more if the experiment's share of the run allows.
 */
void plan_share_time(struct plan *plan);
