#include "bench/plan/plan.h"

#include <string.h>

#include "kernel/memory.h"

#define NORMAL_SHARE_NS (22 * NS_PER_S)

static void *copy_of(const void *original, size_t size)
{
    void *copy = size ? memory_allocate(size) : NULL;
    return copy ? memcpy(copy, original, size) : NULL;
}

struct cell *plan_add(struct plan *plan, const struct cell *cell, size_t setup_size)
{
    struct cell *added = copy_of(cell, sizeof *cell);
    if (added) {
        added->cpus = copy_of(cell->cpus, cell->cpu_count * sizeof *cell->cpus);
        added->setup = copy_of(cell->setup, setup_size);
    }
    if (!added || (cell->cpu_count && !added->cpus) || (setup_size && !added->setup)) {
        plan->out_of_memory = true;
        return NULL;
    }
    if (!added->block_count)
        added->block_count = USUAL_BLOCKS;
    if (added->samples)
        added->block_count = MIN(added->block_count, added->samples);
    for (unsigned i = 0; i < MAX_METRICS; i++)
        added->series[i].estimate = added->series[i].versus =
            (struct estimate){UNKNOWN, UNKNOWN, UNKNOWN};
    added->next = NULL;
    *(plan->last ? &plan->last->next : &plan->first) = added;
    plan->last = added;
    return added;
}

struct cell *plan_add_control(struct plan *plan, const struct cell *cell, size_t setup_size)
{
    struct cell twin = *cell;
    twin.baseline = cell;
    twin.is_control = true;
    cell_add_factor(&twin, "control", "twin");
    return plan_add(plan, &twin, setup_size);
}

const struct cell *plan_choose_baseline(struct plan *plan, const struct cell *before,
                                        const char *idle)
{
    struct cell *first = before ? before->next : plan->first;
    const struct cell *baseline = first;
    for (const struct cell *cell = first; cell; cell = cell->next)
        if (idle_method_is(cell->idle, idle))
            baseline = cell;
    for (struct cell *cell = first; cell; cell = cell->next)
        cell->baseline = cell == baseline ? NULL : baseline;
    return baseline;
}

void plan_skip_cell(struct plan *plan, struct cell cell, const char *reason)
{
    cell.skipped = reason;
    plan_add(plan, &cell, 0);
}

void plan_skip(struct plan *plan, const char *reason)
{
    plan_skip_cell(plan, (struct cell){0}, reason);
}

bool plan_was_skipped_for(const struct plan *plan, const char *reason)
{
    return plan->first && plan->first->skipped && strcmp(plan->first->skipped, reason) == 0;
}

void plan_skip_missing_methods(struct plan *plan)
{
    const struct options *options = plan->context->options;
    for (unsigned i = 0; i < options->idle.count; i++) {
        if (catalog_find(plan->context->catalog, options->idle.names[i]))
            continue;
        struct cell cell = {.skipped = options->safe ? "safe=on leaves this idle method out"
                                                     : "this CPU has no MONITOR and MWAIT, or "
                                                       "firmware has turned them off"};
        cell_add_factor(&cell, "idle", options->idle.names[i]);
        plan_add(plan, &cell, 0);
    }
}

bool plan_wants_idle(const struct plan *plan, const struct idle_method *method)
{
    const struct options *options = plan->context->options;
    return (!options->idle.count || idle_method_in(method, &options->idle)) &&
           !idle_method_in(method, &options->skip);
}

bool plan_wants_wake(const struct plan *plan, const char *name, bool by_default)
{
    const struct options *options = plan->context->options;
    return (options->wake.count ? name_list_has(&options->wake, name) : by_default) &&
           !name_list_has(&options->skip, name);
}

bool plan_contrasts_idle(const struct plan *plan, const struct idle_method *method,
                         const char *also)
{
    bool is_usual = idle_method_is(method, "spin") || idle_method_is(method, "hlt");
    bool is_further = idle_method_is(method, "pause") || idle_method_is(method, also);
    return plan_wants_idle(plan, method) && (plan->context->options->idle.count || is_usual ||
                                             (is_further && plan->context->length == LENGTH_LONG));
}

bool plan_can_use(const struct plan *plan, unsigned cpu)
{
    const struct options *options = plan->context->options;
    const struct cpu *candidate = &plan->context->machine->cpus[cpu];
    bool is_named = options->cpu_count == 0;
    for (unsigned i = 0; i < options->cpu_count && !is_named; i++)
        is_named = options->cpus[i] == candidate->apic_id;
    return candidate->online && is_named;
}

uint64_t plan_by_length(const struct plan *plan, uint64_t quick, uint64_t normal, uint64_t full)
{
    enum run_length length = plan->context->length;
    return length == LENGTH_QUICK ? quick : length == LENGTH_LONG ? full : normal;
}

uint64_t plan_block_ns(const struct plan *plan)
{
    uint64_t asked = plan->context->options->block_ns;
    return asked ? asked : plan_by_length(plan, 10, 50, 1000) * NS_PER_MS;
}

void plan_share_time(struct plan *plan)
{
    uint64_t taken_ns = 0, open_blocks = 0, block_ns = plan_block_ns(plan);
    FOR_EACH_CELL (cell, plan) {
        unsigned blocks = cell->skipped ? 0 : cell->block_count + 1;
        taken_ns += blocks * cell->block_ns;
        open_blocks += cell->block_ns ? 0 : blocks;
    }
    if (plan->context->length == LENGTH_NORMAL && !plan->context->options->block_ns &&
        open_blocks && taken_ns < NORMAL_SHARE_NS)
        block_ns = MAX(block_ns, (NORMAL_SHARE_NS - taken_ns) / open_blocks);
    FOR_EACH_CELL (cell, plan)
        if (!cell->block_ns)
            cell->block_ns = block_ns;
}
