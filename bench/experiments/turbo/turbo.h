/* What the turbo experiment's plan, trial and judge share. */
#pragma once

#include "bench/meters/throughput.h"
#include "bench/meters/wake.h"

/* The wake meter's metrics follow from TURBO_WAKE on. */
enum { TURBO_THROUGHPUT, TURBO_FREQUENCY, TURBO_WAKE };

enum turbo_part { ONE_CORE, WITHOUT_TURBO, MORE_CORES };

/* Of every cell but those that time wake-ups, which have samples. */
struct turbo_setup {
    struct shift shift;
    enum turbo_part part;
    bool is_deep; /* in the state that the verdict is about */
    const struct machine *machine;
};

extern const struct experiment turbo_experiment;

void turbo_trial(const struct cell *cell, struct block *block);
bool turbo_may_be_off(void);
void turbo_judge(const struct plan *plan);
