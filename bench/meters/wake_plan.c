/* How cells of the wake meter are named, how long they sleep and how many samples they take. */
#include "bench/meters/wake.h"

#include "kernel/time/clock.h"

/* The handshakes around a sample, on hardware. */
#define SAMPLE_OVERHEAD_NS (30 * NS_PER_US)
#define LONGEST_DEFAULT_LEAST_SLEEP_NS (10 * NS_PER_MS)

struct cell wake_cell(const struct wake_setup *setup)
{
    struct cell cell = setup->idle ? cell_of(setup->idle) : (struct cell){0};
    cell_add_factor(&cell, "wake", wake_source_name(setup->source));
    if (setup->hz)
        cell_add_number(&cell, "hz", setup->hz);
    return cell;
}

struct rates wake_rates(const struct plan *plan, enum wake_source source)
{
    static const uint32_t usual = USUAL_HZ, none = 0;
    return source == WAKE_TICK ? plan_rates(plan, &usual, 1) : (struct rates){1, &none};
}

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

    FOR_EACH_METHOD (method, context->catalog) {
        double least_ns = is_known(method->claimed_latency_us)
                              ? method->claimed_latency_us * NS_PER_US * LATENCIES_PER_SLEEP
                          : idle_is_deep(method) ? NS_PER_MS
                                                 : 0;
        setup->sleep_min_ns =
            MAX(setup->sleep_min_ns, (uint64_t)MIN(least_ns, LONGEST_DEFAULT_LEAST_SLEEP_NS));
    }
    setup->sleep_max_ns = MAX(4 * NS_PER_MS, setup->sleep_min_ns + NS_PER_MS);
}

bool wake_uses_platform_timer(const struct wake_setup *setup)
{
    /* With a waker, that one stays awake and so keeps the machine out of C1E. */
    bool enters_c1e = backend_traits()->timer_stops_in_halt && setup->waker == NO_CPU &&
                      setup->idle->kind >= IDLE_HALT;
    return setup->source == WAKE_PLATFORM ||
           (setup->source == WAKE_TIMER && (enters_c1e || wake_needs_platform_timer(setup->idle)));
}

const char *wake_setup_problem(const struct plan *plan, const struct wake_setup *setup)
{
    const struct backend_traits *traits = backend_traits();
    const char *problem = wake_problem(setup->idle, setup->source);
    if (!problem && setup->source == WAKE_TICK)
        problem = wake_timer_problem(setup->idle, setup->hz);
    if (!problem && wake_uses_platform_timer(setup) &&
        (plan->context->machine->cpus[setup->sleeper].apic_id > traits->platform_last_apic ||
         clock_ticks_from_ns(setup->sleep_max_ns) >= traits->platform_longest))
        problem = "the HPET or PIT cannot count so long, or cannot reach this APIC ID";
    return problem;
}

/* samples=, or else as many as fit a cell's share of the time, within what it needs. */
static unsigned choose_samples(const struct plan *plan, const struct wake_setup *setup,
                               enum wake_need need)
{
    static const struct {
        uint32_t least[3], most[3], ms[3]; /* by length= */
    } needs[] = {
        [NEED_ROUGH_MEDIAN] = {{50, 100, 500}, {50, 100, 500}, {0}},
        [NEED_MEDIAN] = {{20, 20, 20}, {100, 1000, 5000}, {400, 4000, 20000}},
        [NEED_TAIL] = {{10, 200, 2000}, {50, 1000, 10000}, {50, 500, 20000}},
        [NEED_MAIN_TAIL] = {{50, 100, 1000}, {200, 2000, 10000}, {200, 800, 12000}},
    };
    unsigned length = plan->context->length - LENGTH_QUICK;
    if (plan->context->options->samples)
        return plan->context->options->samples;
    uint64_t fitting = needs[need].ms[length] * NS_PER_MS / wake_sample_ns(setup);
    return MAX(needs[need].least[length], MIN(fitting, needs[need].most[length])) / USUAL_BLOCKS *
           USUAL_BLOCKS;
}

const struct cell *wake_plan_add(struct plan *plan, struct cell cell, struct wake_setup setup,
                                 enum wake_need need)
{
    const unsigned pair[] = {setup.waker, setup.sleeper};
    if (!cell.cpus) {
        cell.cpus = pair + wake_is_by_timer(setup.source);
        cell.cpu_count = 2 - wake_is_by_timer(setup.source);
    }
    if (!setup.sleep_max_ns)
        wake_choose_sleep(plan, &setup);
    cell.idle = setup.idle;
    cell.wake = PLAN_COPY(plan, setup);
    cell.trial = cell.trial ? cell.trial : wake_trial;
    cell.skipped = cell.skipped ? cell.skipped : wake_setup_problem(plan, &setup);
    cell.samples = cell.samples ? cell.samples : choose_samples(plan, &setup, need);
    cell.block_ns = MAX(setup.least_block_ns,
                        wake_sample_ns(&setup) * cell.samples / MIN(cell.samples, USUAL_BLOCKS));
    const struct cell *added = plan_add(plan, cell);
    return added && !added->skipped ? added : NULL;
}
