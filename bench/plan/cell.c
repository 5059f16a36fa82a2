#include "bench/plan/cell.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void block_add_duration(struct block *block, unsigned metric, int64_t ticks)
{
    if (block->duration_count[metric] < block->samples)
        block->durations[metric][block->duration_count[metric]++] =
            MAX(INT32_MIN, MIN(ticks, INT32_MAX));
}

static void add(struct cell *cell, struct factor factor)
{
    if (cell->factor_count == MAX_FACTORS)
        __builtin_trap();
    cell->factors[cell->factor_count++] = factor;
}

void block_lose_sleeper(struct block *block)
{
    block->failure = NEVER_WOKE;
    block->lost++;
}

void block_judge_sleep(struct block *block, const struct idle_method *method,
                       const struct idle_tally *tally, uint64_t ns)
{
    if (idle_never_slept(method, tally, ns))
        block->flags |= FLAG_NO_SLEEP;
    if (tally->demoted)
        block->flags |= FLAG_NOT_REACHED;
}

void cell_add_factor(struct cell *cell, const char *name, const char *text)
{
    add(cell, (struct factor){name, text, 0});
}

void cell_add_number(struct cell *cell, const char *name, int64_t number)
{
    add(cell, (struct factor){name, NULL, number});
}

const struct factor *cell_factor(const struct cell *cell, const char *name)
{
    for (unsigned i = 0; i < cell->factor_count; i++)
        if (strcmp(cell->factors[i].name, name) == 0)
            return &cell->factors[i];
    return NULL;
}

void factor_level(const struct factor *factor, char *text, size_t size)
{
    if (factor->text)
        snprintf(text, size, "%s", factor->text);
    else
        snprintf(text, size, "%" PRId64, factor->number);
}

void cell_label(const struct cell *cell, char *text, size_t size)
{
    text[0] = '\0';
    for (unsigned i = 0; i < cell->factor_count; i++) {
        char level[MAX_NAME];
        size_t used = strlen(text);
        factor_level(&cell->factors[i], level, sizeof level);
        snprintf(text + used, size - used, "%s%s=%s", i ? " " : "", cell->factors[i].name, level);
    }
}
