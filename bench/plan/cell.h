/* A cell is one combination of an experiment's factors. It is measured in blocks. */
#pragma once

#include "bench/cpus/tree.h"
#include "bench/plan/estimate.h"
#include "idle/method.h"
#include "kernel/random.h"
#include "kernel/sensors/evidence.h"

#define MAX_FACTORS 7
#define MAX_METRICS 8
#define MAX_CURVE_POINTS 96
/* How many figures a meter may take of one sample. */
#define FIGURES_PER_SAMPLE 4

/* Why a figure may mislead. bench/output/flags.c names them. */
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
    FLAG_HOSTED = 1 << 11,
};

/* A latency with one of these flags is not that of the idle method in its name. */
#define UNFIT_FLAGS (FLAG_CHECK_FAILED | FLAG_NO_SLEEP | FLAG_NOT_REACHED)

/* Only for output. Code that needs to know what a cell is reads its other fields. */
struct factor {
    const char *name;
    const char *text; /* NULL: the level is `number` */
    int64_t number;
};

/* What the audit and the advice may take a cell's first metric for. Any cell's losses count. */
enum use { USE_NONE, USE_WAKE, USE_POLL, USE_SWEEP, USE_KICK, USE_COMPILING, USE_COSTS };

/* One metric of one cell. */
struct series {
    double *blocks; /* a value for each block; of samples, their median */
    /* Durations in ticks, sorted once the experiment is over. */
    int32_t *samples;
    size_t sample_count;
    /* Of a latency: the same wakes there and back, which replace it in a cell flagged for that. */
    struct series *round_trips;
    struct estimate estimate; /* UNKNOWN if no block gave this metric */
    struct estimate versus;   /* against the baseline, as the metric's `comparison` says */
};

/* One metric over the time of the latest block. */
struct curve {
    unsigned metric, count;
    double seconds[MAX_CURVE_POINTS], values[MAX_CURVE_POINTS];
};

struct block;

struct cell {
    /* From the plan. */
    struct cell *next;
    unsigned factor_count;
    struct factor factors[MAX_FACTORS];
    /* One block, on the boot CPU. Prints and allocates nothing. */
    void (*trial)(const struct cell *cell, struct block *block);
    const struct cell *baseline;    /* or NULL */
    bool is_control;                /* its baseline over again: only the change is published */
    bool is_mapped;                 /* one pair of a map, which shows it in place of a table */
    bool is_swept;                  /* one of the times in poll= */
    const struct idle_method *idle; /* the method under test, or NULL */
    enum core_type core_type;       /* plan_add() makes it a factor, on a machine with several */
    enum level distance;            /* between its first two CPUs, where that matters */
    enum use use;
    unsigned cpu_count;
    const unsigned *cpus;          /* those with a task, as indexes into machine.cpus */
    const struct wake_setup *wake; /* if the wake meter measures it */
    struct work_setup *work;       /* if the throughput meter does */
    void *setup;                   /* the experiment's own */
    unsigned block_count;
    unsigned samples;    /* over all blocks */
    uint64_t block_ns;   /* the least time for a block; with samples, the likely time */
    struct curve *curve; /* if its trial keeps one */

    /* From the runner. `skipped` may come from the plan too. */
    const char *skipped; /* the reason that there are no results */
    bool was_started;
    bool is_over;    /* after a block with `is_last` */
    bool never_woke; /* as in its last block */
    unsigned flags;
    uint32_t lost, discarded, smi_samples;
    struct evidence evidence;
    const char *via; /* the mechanism, where one name has several */
    struct series series[MAX_METRICS];
    unsigned records[MAX_METRICS]; /* the `seq` of each result; [0] is of its first record */
};

/* One metric's samples in one block. */
struct durations {
    unsigned count;
    const int32_t *ticks, *round_trips; /* the second may be NULL */
};

/* One block of one cell: what the runner asks of a trial, and what the trial answers. */
struct block {
    bool is_warm_up;
    bool wants_c1e; /* and otherwise a halt is to be plain C1 */
    unsigned samples;
    int32_t *room; /* for FIGURES_PER_SAMPLE of each */
    struct random *random;
    struct evidence *cell_evidence; /* of all the cell's blocks; NULL in the warm-up */

    double values[MAX_METRICS]; /* of metrics that are not sampled; UNKNOWN at first */
    struct durations durations[MAX_METRICS];
    unsigned flags;
    uint32_t lost, discarded, smi_samples; /* samples left out, by cause */
    struct evidence evidence;
    const char *via;
    const char *incident; /* becomes a warning, in a plan with a duration */
    bool is_last;         /* ends the cell early and keeps its results, in such a plan */
    bool too_hot;         /* stops the run */
    const char *failure;  /* gives the cell up */
    bool never_woke;      /* that failure is a sleeper that not even an interrupt woke */
    bool wrong_answer;    /* a workload's: gives the cell up and fails the run */
};

/* A cell of this method, with the factor that says so. */
struct cell cell_of(const struct idle_method *method);

void cell_add_factor(struct cell *cell, const char *name, const char *text);
void cell_add_number(struct cell *cell, const char *name, int64_t number);
void cell_add_distance(struct cell *cell, enum level distance);

/* With its warm-up. */
static inline uint64_t cell_expected_ns(const struct cell *cell)
{
    return (cell->block_count + 1) * cell->block_ns;
}

struct label {
    char text[160];
};

/* As "idle=hlt wake=ipi". */
struct label cell_label(const struct cell *cell);
#define LABEL(cell) (cell_label(cell).text)

/* NULL if the cell has no factor of this name. */
const struct factor *cell_factor(const struct cell *cell, const char *name);

/* A factor's level; empty if the cell has no factor of this name. */
struct label cell_level(const struct cell *cell, const char *name);
