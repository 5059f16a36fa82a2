/* What the sibling experiment's plan and judge share. */
#pragma once

#include "bench/meters/throughput.h"
#include "bench/plan/experiment.h"

enum { SIBLING_THROUGHPUT, SIBLING_CYCLES };

/* The question that a cell helps to answer. */
enum sibling_part {
    /* One worker, and one CPU that waits at a distance. */
    BESIDE_SIBLING,
    BESIDE_CORE,
    BESIDE_PACKAGE,
    /* Some workers while every other CPU waits; and all of them. */
    PARTLY_FILLED,
    FILLED,
    /* Two workers. */
    TWO_SIBLINGS,
    TWO_CORES,
};

enum sibling_work { WORK_COMPILER, WORK_ARITHMETIC, WORK_CHASE, WORK_CHASE_BIG, SIBLING_WORKS };

struct sibling_setup {
    enum sibling_part part;
    enum sibling_work work;
};

struct verdict sibling_judge_robbery(const struct plan *plan);
struct verdict sibling_judge_smt(const struct plan *plan);
struct verdict sibling_judge_cache(const struct plan *plan);
