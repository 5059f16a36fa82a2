/* What is kept of each result for the audit and the advice, once its samples are gone. */
#pragma once

#include "bench/plan/experiment.h"

/* A cell's main metric, or a figure that a judge has derived. What is absent is UNKNOWN. */
struct finding {
    enum use use; /* USE_NONE: it speaks only of losses, and of not sleeping */
    const struct idle_method *idle;
    enum core_type core_type;
    enum level distance;
    enum wake_source wake; /* WAKE_SOURCES for none */
    uint32_t hz;
    unsigned workers;
    double sleep_ns; /* the mean */
    bool is_swept;   /* by poll=, so that it polls for `poll_ns` before `idle` */
    double poll_ns;

    unsigned record; /* its `seq` */
    unsigned flags;
    uint32_t lost, samples;
    bool never_woke; /* not even by the interrupt that was to recover it */
    /* Of the state that `idle` asks for; for a package's state, of the core's part in it. */
    enum reached core_reached;
    struct estimate estimate, p99; /* of USE_COSTS, the first is the break-even time */
    double min, mean, max;
    double watts; /* these two of USE_COSTS */
    bool saves_nothing;
    double core_percent, package_percent; /* residency; the package's is of C3 and below */
};

struct findings {
    unsigned count, capacity;
    struct finding *all;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name that the loop declares */
#define FOR_EACH_FINDING(each, findings)                                                           \
    for (const struct finding *each = (findings)->all; each < (findings)->all + (findings)->count; \
         each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes room for what these plans can give, before any of them runs. False if there is none. */
bool findings_start(struct findings *findings, const struct plan *plans, unsigned count);

/* Keeps every cell with an idle method and a result or a loss, once its records are published. */
void findings_keep(struct findings *findings, const struct plan *plan,
                   const struct conclusions *conclusions);

/* Whether it times this method's wake for `wake` or `depth`. It may still be unfit. */
bool is_wake_from(const struct finding *finding, const struct idle_method *method);

/* Whether that is so, and the method really slept as deeply as it should. */
bool is_fit_wake_from(const struct finding *finding, const struct idle_method *method);

/* Whether it slept less deeply than asked, so that the state itself takes at least as long. */
bool is_lower_bound_for(const struct finding *finding, const struct idle_method *method);

/* Whether its sleeps were long enough for any CPU to enter the state. */
bool slept_long(const struct context *context, const struct finding *finding);

/* Whether every CPU was asleep when the wake came. */
bool found_all_asleep(const struct finding *finding);

/* Whether two wakes differ in nothing but their idle method and their source. */
bool in_same_place(const struct finding *a, const struct finding *b);

/* The one-way latency of a polling CPU that is woken in the same way, or NULL. */
const struct finding *polling_twin(const struct findings *findings, const struct finding *finding);

#define MAX_CITATIONS 12

/* The records that a conclusion rests on. */
struct citations {
    unsigned count;
    unsigned records[MAX_CITATIONS];
    const char *fields[MAX_CITATIONS]; /* the figure that was used, in each */
};

/* Ignores NULL and repeats. */
void cite(struct citations *citations, const struct finding *finding, const char *field);
