/* A cell is one combination of an experiment's factors. It is measured in blocks. */
#pragma once

#include "bench/statistics/statistics.h"
#include "idle/method.h"
#include "kernel/random.h"
#include "kernel/sensors/evidence.h"

#define MAX_FACTORS 6
#define MAX_METRICS 8

/* Why a figure may mislead. bench/output/flags.c names and explains them. */
enum flag {
    FLAG_VIRTUAL = 1 << 0,
    FLAG_CHECK_FAILED = 1 << 1,
    FLAG_NO_SLEEP = 1 << 2,
    FLAG_NOT_REACHED = 1 << 3,
    FLAG_LOST = 1 << 4,
    FLAG_SMI = 1 << 5,
    FLAG_ROUND_TRIP = 1 << 6,
    FLAG_TSC_OFFSET = 1 << 7,
    FLAG_PLATFORM_TIMER = 1 << 8,
    FLAG_UNSETTLED = 1 << 9,
    FLAG_HOT = 1 << 10,
};

struct factor {
    const char *name;
    const char *text; /* NULL: the level is `number` */
    int64_t number;
};

/* One metric of one cell. */
struct series {
    double *blocks; /* a value for each block; of samples, their median */
    /* Durations in ticks, sorted once the experiment is over. */
    int32_t *samples;
    size_t sample_count;
    struct estimate estimate; /* UNKNOWN if no block gave this metric */
    struct estimate versus;   /* against the baseline, as the metric's `comparison` says */
};

struct cell {
    /* From the plan. */
    struct cell *next;
    unsigned factor_count;
    struct factor factors[MAX_FACTORS];
    const struct cell *baseline;    /* or NULL */
    bool is_control;                /* its baseline over again: only the change is published */
    const struct idle_method *idle; /* the method under test, or NULL */
    unsigned cpu_count;
    const unsigned *cpus; /* those with a role, as indexes into machine.cpus */
    void *setup;          /* the experiment's own */
    unsigned block_count;
    unsigned samples;  /* over all blocks; 0 if no metric is sampled */
    uint64_t block_ns; /* the least time for a block; with samples, the likely time */

    /* From the runner. `skipped` may come from the plan too. */
    const char *skipped; /* the reason that there are no results */
    bool is_over;        /* after a block with `is_last` */
    unsigned flags;
    uint32_t lost, discarded, smi_samples;
    struct evidence evidence;
    const char *via; /* the mechanism, where one name has several */
    struct series series[MAX_METRICS];
    unsigned records[MAX_METRICS]; /* the `seq` of each result; [0] is of its first record */
};

/* One block of one cell: what the runner asks of a trial, and what the trial answers. */
struct block {
    bool is_warm_up;
    unsigned samples;
    struct random *random;
    struct evidence *cell_evidence; /* of all the cell's blocks; NULL in the warm-up */

    double values[MAX_METRICS];      /* of metrics that are not sampled; UNKNOWN at first */
    int32_t *durations[MAX_METRICS]; /* room for `samples` of each sampled metric */
    unsigned duration_count[MAX_METRICS];
    unsigned flags;
    uint32_t lost, discarded, smi_samples; /* samples left out, by cause */
    uint32_t early_timers; /* of the discarded: the timer came well before its time on the TSC */
    struct evidence evidence;
    const char *via;
    const char *incident; /* becomes a warning, in a plan with a duration */
    bool is_last;         /* ends the cell early and keeps its results, in such a plan */
    bool too_hot;         /* stops the run */
    const char *failure;  /* gives the cell up */
    bool wrong_answer;    /* a workload's: gives the cell up and fails the run */
};

/* Any one CPU may call this during a block. */
void block_add_duration(struct block *block, unsigned metric, int64_t ticks);

#define NEVER_WOKE "the sleeper did not wake, even by IPI"
/* Counts a loss, and gives the cell up with that reason. */
void block_lose_sleeper(struct block *block);

/* Flags the block if a CPU's sleeps, over `ns`, were not those that the method promises. */
void block_judge_sleep(struct block *block, const struct idle_method *method,
                       const struct idle_tally *tally, uint64_t ns);

void cell_add_factor(struct cell *cell, const char *name, const char *text);
void cell_add_number(struct cell *cell, const char *name, int64_t number);
/* NULL if the cell has no such factor. */
const struct factor *cell_factor(const struct cell *cell, const char *name);

void factor_level(const struct factor *factor, char *text, size_t size);
/* As "idle=hlt wake=ipi". */
void cell_label(const struct cell *cell, char *text, size_t size);
