/* One block of the heat experiment, as one spell or as many. */
#include "bench/experiments/heat/heat.h"

/* The temperature has settled when two windows in a row agree this well. A third measures it. */
#define SETTLED_CELSIUS 0.25
#define WINDOW (SPELLS_PER_BLOCK / 3)

struct totals {
    struct spell spell;
    double joules;
};

/* Returns whether the block is still good. Its evidence is then that of this spell alone. */
static bool add_spell(const struct cell *cell, struct block *block, uint64_t ns,
                      struct totals *totals)
{
    block->evidence = (struct evidence){0};
    struct spell spell = heat_spell(cell, block, ns);
    totals->spell.seconds += spell.seconds;
    totals->spell.solutions += spell.solutions;
    totals->spell.irq7 += spell.irq7;
    totals->spell.residual = MAX(totals->spell.residual, spell.residual);
    totals->joules += evidence_watts(&block->evidence) * spell.seconds;
    return !block->failure && !block->too_hot && !block->wrong_answer;
}

/* Of the latest window, or one before it. UNKNOWN if it has no readings. */
static double window_mean(const struct heat_curve *curve, unsigned windows_ago)
{
    const double *readings = curve->celsius + curve->count - (windows_ago + 1) * WINDOW;
    double sum = 0;
    unsigned known = 0;
    for (unsigned i = 0; i < WINDOW; i++) {
        sum += is_known(readings[i]) ? readings[i] : 0;
        known += is_known(readings[i]);
    }
    return known ? sum / known : UNKNOWN;
}

static bool is_moving(const struct heat_curve *curve)
{
    return __builtin_fabs(window_mean(curve, 0) - window_mean(curve, 1)) > SETTLED_CELSIUS;
}

static void settle(const struct cell *cell, struct block *block, struct heat_curve *curve,
                   struct totals *totals)
{
    unsigned end = SPELLS_PER_BLOCK;
    for (curve->count = 0; curve->count < end;) {
        if (!add_spell(cell, block, cell->block_ns / SPELLS_PER_BLOCK, totals) || block->is_warm_up)
            return;
        curve->seconds[curve->count] = totals->spell.seconds;
        curve->celsius[curve->count++] = evidence_celsius(&block->evidence);
        if (curve->count + WINDOW != end || !is_moving(curve))
            continue;
        if (end < MOST_SPELLS)
            end++;
        else
            block->flags |= FLAG_UNSETTLED;
    }
    block->values[HEAT_TEMPERATURE] = window_mean(curve, 0);
}

void heat_trial(const struct cell *cell, struct block *block)
{
    const struct heat_setup *setup = cell->setup;
    struct totals totals = {0};
    /* A solution that outlasts the caches, and may take half an hour, has nothing to warm. */
    if (block->is_warm_up && setup->order && !setup->curve && cell->block_count < USUAL_BLOCKS)
        return;
    if (setup->curve)
        settle(cell, block, setup->curve, &totals);
    else
        add_spell(cell, block, setup->least_ns ? setup->least_ns : cell->block_ns, &totals);

    const struct spell *all = &totals.spell;
    block->values[HEAT_POWER] = totals.joules / all->seconds;
    if (!all->solutions)
        return;
    double cube = (double)setup->order * setup->order * setup->order;
    block->values[HEAT_TIME] = all->seconds * NS_PER_S / all->solutions / cube;
    block->values[HEAT_ENERGY] = totals.joules / all->solutions;
    if (setup->is_primary) {
        block->values[HEAT_RESIDUAL] = all->residual;
        block->values[HEAT_IRQ7] = all->irq7;
    }
}
