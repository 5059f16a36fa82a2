#include "bench/meters/wake.h"

#include "apic/platform_timer.h"
#include "apic/timer.h"
#include "bench/meters/wake_block.h"
#include "kernel/time/clock.h"

/* The handshakes around a sample, on hardware. */
#define SAMPLE_OVERHEAD_NS (30 * NS_PER_US)
#define LONGEST_DEFAULT_LEAST_SLEEP_NS (10 * NS_PER_MS)

uint64_t wake_sample_ns(const struct wake_setup *setup)
{
    uint64_t tick_wait_ns = setup->source == WAKE_TICK ? NS_PER_S / setup->hz : 0;
    return (setup->sleep_min_ns + setup->sleep_max_ns) / 2 + tick_wait_ns + SAMPLE_OVERHEAD_NS;
}

void wake_choose_sleep(const struct plan *plan, struct wake_setup *setup)
{
    const struct context *context = plan->context;
    setup->sleep_min_ns = context->options->sleep_min_ns;
    setup->sleep_max_ns = context->options->sleep_max_ns;
    if (setup->sleep_max_ns)
        return;
    setup->sleep_min_ns = 100 * NS_PER_US;
    setup->sleep_max_ns = 300 * NS_PER_US;
    if (context->machine->fakes_idle)
        return;

    for (unsigned i = 0; i < context->catalog->count; i++) {
        const struct idle_method *method = &context->catalog->methods[i];
        double least_ns = is_known(method->claimed_latency_us)
                              ? method->claimed_latency_us * NS_PER_US * LATENCIES_PER_SLEEP
                          : method->depth >= DEPTH_PORT ? NS_PER_MS
                                                        : 0;
        setup->sleep_min_ns =
            MAX(setup->sleep_min_ns, (uint64_t)MIN(least_ns, LONGEST_DEFAULT_LEAST_SLEEP_NS));
    }
    setup->sleep_max_ns = MAX(4 * NS_PER_MS, setup->sleep_min_ns + NS_PER_MS);
}

bool wake_uses_platform_timer(const struct wake_setup *setup)
{
    /* With a waker, that one stays awake and so keeps the machine out of C1E. */
    bool enters_c1e =
        timer_stops_in_halt() && setup->waker == NO_CPU && setup->idle->depth >= DEPTH_C1;
    return setup->source == WAKE_TIMER &&
           (setup->from_platform || enters_c1e || wake_needs_platform_timer(setup->idle));
}

struct cell *wake_plan_add(struct plan *plan, struct cell cell, const struct wake_setup *setup)
{
    struct wake_setup copy = *setup;
    const unsigned cpus[] = {setup->waker, setup->sleeper};
    bool is_timer = setup->source == WAKE_TIMER;
    const struct cpu *all = plan->context->machine->cpus;
    copy.waker_stays_busy |= !is_timer && all[setup->waker].core != all[setup->sleeper].core;
    cell.idle = setup->idle;
    cell.setup = &copy;
    cell.cpus = cpus + is_timer;
    cell.cpu_count = 2 - is_timer;
    cell.block_ns = wake_sample_ns(setup) * cell.samples / USUAL_BLOCKS;
    cell.skipped = wake_pair_problem(setup->idle, setup->source);
    if (!cell.skipped && wake_uses_platform_timer(setup) &&
        !platform_timer_reaches(plan->context->machine->cpus[setup->sleeper].apic_id,
                                clock_ticks_from_ns(setup->sleep_max_ns)))
        cell.skipped = "the HPET or PIT cannot count so long, or cannot reach this APIC ID";
    return plan_add(plan, &cell, sizeof copy);
}

void wake_measure(const struct wake_setup *setup, struct block *block)
{
    struct wake_block run = {.setup = setup, .block = block};
    if (setup->source == WAKE_TIMER)
        wake_block_by_timer(&run);
    else
        wake_block_by_waker(&run);
    block_judge_sleep(block, setup->idle, &run.tally, run.slept_ns);
}

void wake_trial(const struct cell *cell, struct block *block)
{
    wake_measure(cell->setup, block);
    if (!block->failure && !block->too_hot && !block->duration_count[WAKE_LATENCY])
        block->failure = block->lost ? "every wake-up was lost" : "every sample was disturbed";
}

bool wake_block_wants_more(const struct wake_block *run)
{
    const struct block *block = run->block;
    if (block->failure || block->lost >= MOST_LOST_PER_BLOCK)
        return false;
    if (run->least_end_tsc && !clock_passed(run->least_end_tsc))
        return true;
    return run->timed < block->samples &&
           block->discarded + block->smi_samples < 4 * block->samples + MOST_LOST_PER_BLOCK;
}

uint64_t wake_block_next_sleep_ns(struct wake_block *run)
{
    const struct wake_setup *setup = run->setup;
    struct random *random = run->block->random;
    uint64_t ns = random_between(random, setup->sleep_min_ns, setup->sleep_max_ns);
    /* Each sample starts at a tick, so spread the signals evenly over the period that follows. */
    if (setup->source == WAKE_TICK) {
        uint64_t period_ns = NS_PER_S / setup->hz;
        ns += (run->timed * period_ns + random_between(random, 0, period_ns - 1)) /
              run->block->samples;
    }
    run->slept_ns += ns;
    return ns;
}

void wake_block_time_delay(struct wake_block *run)
{
    uint32_t rounds = run->setup->delay_rounds;
    if (rounds)
        block_add_duration(run->block, WAKE_PLANTED_DELAY, stamp_time_delay(rounds));
}

uint64_t wake_block_expected_ns(const struct wake_block *run)
{
    return run->block->samples * wake_sample_ns(run->setup) + run->setup->least_block_ns +
           MOST_LOST_PER_BLOCK * LOST_AFTER_NS;
}
