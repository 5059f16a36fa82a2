/*
 * A simulated machine. An experiment's real plan, runner, statistics, tables, records and judge
 * run on it, while the test supplies the trial. A cmocka program that includes this header is
 * linked with it. Hardware functions are absent from such a program, and calling one crashes.
 * A function that the test defines replaces the kernel's, so the real trial can run over a model.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "bench/run/experiment.h"

#define SIMULATED_TSC_HZ 2e9

/* The test may change anything here between simulation_reset() and simulate(). */
struct simulation {
    struct machine machine;
    struct catalog catalog;
    struct options options;
    struct context context; /* length=normal on hardware, parked in the deepest method */
    size_t memory_bytes;    /* 256 MiB, and at most that */
    bool without_prepare;   /* leaves the experiment's prepare() out, where that is slow */
    double noise, drift;    /* of simulated_noisy(): 0.5% a block, and 3% over the whole run */
    /* Kept by simulate(). */
    uint64_t expected_ns; /* as the runner announces it */
    uint64_t elapsed_ns;  /* the sum of `block_ns` over the trials so far */
};

extern struct simulation simulation;

/*
 * Starts afresh with these counts of packages, cores in each and threads in each core, numbered
 * threads first. A package shares one cache. The methods are spin, pause, spin-hlt and hlt.
 */
void simulation_reset(unsigned packages, unsigned cores, unsigned threads);

/* Adds a core to the last package, as for a hybrid CPU. */
void simulation_add_core(enum core_type type, unsigned threads);

/* Adds the deepest method so far: with 0x20 and "C6", mwait-c6. */
struct idle_method *simulation_add_mwait(uint32_t hint, const char *state);

/* Adds a name to one of the options' lists. */
void simulation_name(struct name_list *list, const char *name);

typedef void simulated_trial(const struct cell *cell, struct block *block);

/* One whole run. The plan and what was captured last until the next. */
const struct plan *simulate(const struct experiment *experiment, simulated_trial *trial,
                            uint64_t seed);

/* For trials: the value under noise, drift and an outlier now and then. */
double simulated_noisy(double value);
/* Normally distributed about 0 with a deviation of 1. */
double simulated_normal(void);
/* Plants what evidence_figure() will give, for the block and for its cell. */
void simulated_evidence(struct block *block, enum counter counter, double figure);
void simulated_celsius(struct block *block, double celsius);

/* A cell's level of a factor: false and -1 if it has no such factor. */
bool level_is(const struct cell *cell, const char *factor, const char *level);
int64_t level_number(const struct cell *cell, const char *factor);
/* The cell with exactly this cell_label(), such as "idle=hlt workers=4". Fails if there is none. */
const struct cell *cell_labelled(const struct plan *plan, const char *label);

/* Forgets what was captured. simulate() starts with it. */
void captured_clear(void);
/* All that was printed for people, and the summary's lines. */
const char *captured_text(void);
const char *captured_summary(void);
/* The JSON of the first record of this kind that holds `needle`, or NULL; and how many do. */
const char *captured_record(const char *kind, const char *needle);
unsigned captured_count(const char *kind, const char *needle);
/* The first field of this name in a record; UNKNOWN for null. Fails if there is none. */
double captured_number(const char *record, const char *field);

struct captured_verdict {
    char outcome[16], reason[512];
    struct estimate effect;
};

/* Fails unless the claim has exactly one verdict. */
struct captured_verdict captured_verdict(const char *claim);
/* Also fails unless it has this outcome, and a reason that holds these words. */
void assert_verdict_is(const char *claim, const char *outcome, const char *words);

/* Over seeds 1 to `seeds`: how often each outcome came, and the interval held `planted`. */
struct verdict_counts {
    unsigned confirmed, refuted, inconclusive, not_applicable, covered;
};

struct verdict_counts simulate_seeds(const struct experiment *experiment, simulated_trial *trial,
                                     unsigned seeds, const char *claim, double planted);
