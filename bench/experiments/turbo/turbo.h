/* What the turbo experiment's plan, trial and judge share. */
#pragma once

#include "bench/meters/throughput.h"
#include "bench/meters/wake.h"

enum { TURBO_THROUGHPUT, TURBO_FREQUENCY, TURBO_LATENCY };

enum turbo_part { ONE_CORE, WITHOUT_TURBO, MORE_CORES };

/* Of the cells that work. */
struct turbo_setup {
    enum turbo_part part;
    bool is_deep; /* in the state that the verdict is about */
    const struct machine *machine;
};

void turbo_try_work(const struct cell *cell, struct block *block);
/* Warns if turbo was left off. */
void turbo_remark(const struct plan *plan, struct conclusions *conclusions);
struct verdict turbo_judge(const struct plan *plan);
