/*
 * Should a scheduler send an IPI to a halted CPU, or let it wait for the tick?
 *
 * Elischer (2003) built kernels on two CPUs in 262.7 s with HLT and 262.2 s with a wake-up IPI, and
 * saw 16% more user time with a spinning idle loop. Baldwin bounded the wait at one tick.
 *
 * Three parts: single wake-ups at every phase of the tick; a chain of jobs that two CPUs hand to
 * each other; and a worker beside a spinner that polls a private line, or one that the worker
 * writes. In the chain every job waits for a wake-up, so it shows the most that a kick can gain.
 */
#include "bench/experiments/kick/kick.h"

#include "bench/scheduler/scheduler.h"
#include "kernel/time/clock.h"

#define LONGEST_GAP_NS (10 * NS_PER_MS)
#define SLEEP_BEFORE_TICK_NS (10 * NS_PER_US)

static const uint32_t usual_rates[] = {100, 1000};

/* A pair of CPUs, and what tells its cells from those of other pairs. */
struct place {
    struct plan *plan;
    struct kick_setup setup;
    enum distance distance;
    enum core_type type;
    const uint32_t *rates;
    unsigned rate_count;
    uint32_t fastest_hz;
};

static bool is_long(const struct plan *plan)
{
    return plan->context->length == LENGTH_LONG;
}

/* Unless idle= says otherwise, the methods that a scheduler of 2003 or its heirs would choose from.
 */
static bool wants_method(const struct plan *plan, const struct idle_method *method)
{
    bool is_usual = idle_method_is(method, "hlt") || idle_method_is(method, "spin") ||
                    idle_method_is(method, "spin-hlt") || (method->is_mwait && !method->hint) ||
                    (idle_method_is(method, "pause") && is_long(plan));
    return plan_wants_idle(plan, method) && (is_usual || plan->context->options->idle.count);
}

static bool wants_policy(const struct plan *plan, const struct idle_method *method,
                         enum wake_source source)
{
    bool suits = method->wakes_on_store ? source == WAKE_STORE
                 : source == WAKE_TICK  ? !idle_method_is(method, "spin-hlt")
                                        : source == WAKE_IPI;
    return suits && wants_method(plan, method) &&
           plan_wants_wake(plan, wake_source_name(source), true);
}

static struct cell name_policy(const struct wake_setup *wake)
{
    struct cell cell = {.idle = wake->idle};
    cell_add_factor(&cell, "idle", wake->idle->name);
    cell_add_factor(&cell, "wake", wake_source_name(wake->source));
    if (wake->hz)
        cell_add_number(&cell, "hz", wake->hz);
    return cell;
}

/* Returns the cell if it will be measured. */
static const struct cell *add(const struct place *place, struct cell cell, struct kick_setup setup)
{
    const unsigned cpus[] = {setup.wake.waker, setup.wake.sleeper};
    if (!place->setup.is_main)
        cell_add_factor(&cell, "distance", distance_name(place->distance));
    cell_add_core_type(&cell, place->type);
    cell.cpus = cpus;
    cell.cpu_count = COUNT_OF(cpus);
    cell.setup = &setup;
    const struct cell *added = plan_add(place->plan, &cell, sizeof setup);
    return added && !added->skipped ? added : NULL;
}

/* A tick's sample lasts a period, so slow ticks get fewer. */
static unsigned choose_samples(const struct place *place, const struct wake_setup *wake)
{
    const struct plan *plan = place->plan;
    if (plan->context->options->samples)
        return plan->context->options->samples;
    uint64_t budget_ns = plan_by_length(plan, 800, 8000, 40000) * NS_PER_MS;
    uint64_t fitting = budget_ns / MAX(place->rate_count, 2) / wake_sample_ns(wake);
    uint64_t samples = MAX(2 * USUAL_BLOCKS, MIN(fitting, plan_by_length(plan, 100, 1000, 5000)));
    return samples / USUAL_BLOCKS * USUAL_BLOCKS;
}

/* `gap_ns`: how long the sleeper has been idle; 0 for the usual range. */
static const struct cell *add_latency(const struct place *place, struct kick_setup setup,
                                      uint64_t gap_ns, const struct cell *baseline)
{
    struct wake_setup *wake = &setup.wake;
    struct cell cell = name_policy(wake);
    wake_choose_sleep(place->plan, wake);
    /* The meter spreads its signals evenly over the period, which a random sleep would blur. */
    if (wake->source == WAKE_TICK && !place->plan->context->options->sleep_max_ns)
        wake->sleep_min_ns = wake->sleep_max_ns = SLEEP_BEFORE_TICK_NS;
    if (gap_ns) {
        wake->sleep_min_ns = wake->sleep_max_ns = gap_ns;
        cell_add_number(&cell, "gap_ns", gap_ns);
        setup.is_main = false;
    }
    setup.part = PART_LATENCY;
    cell.baseline = baseline;
    cell.samples = choose_samples(place, wake);
    cell.block_ns = wake_sample_ns(wake) * cell.samples / MIN(cell.samples, USUAL_BLOCKS);
    cell.skipped = wake_pair_problem(wake->idle, wake->source);
    return add(place, cell, setup);
}

/* By default only HLT: `wake` has the other methods. */
static void add_latencies(const struct place *place, uint64_t gap_ns)
{
    const struct plan *plan = place->plan;
    const struct catalog *catalog = plan->context->catalog;
    struct kick_setup setup = place->setup;
    for (unsigned i = 0; i < catalog->count; i++) {
        const struct idle_method *method = setup.wake.idle = &catalog->methods[i];
        const struct cell *kicked = NULL;
        if (!idle_method_is(method, "hlt") && !is_long(plan) && !plan->context->options->idle.count)
            continue;
        setup.wake.source = method->wakes_on_store ? WAKE_STORE : WAKE_IPI;
        setup.wake.hz = 0;
        if (wants_policy(plan, method, setup.wake.source))
            kicked = add_latency(place, setup, gap_ns, NULL);
        if (gap_ns || !setup.is_main || !wants_policy(plan, method, WAKE_TICK))
            continue;
        setup.wake.source = WAKE_TICK;
        for (unsigned rate = 0; rate < place->rate_count; rate++) {
            setup.wake.hz = place->rates[rate];
            add_latency(place, setup, 0, kicked);
        }
    }
}

static const struct cell *add_handoff(const struct place *place, struct kick_setup setup,
                                      const struct cell *baseline)
{
    const struct wake_setup *wake = &setup.wake;
    uint64_t period_ns = wake->source == WAKE_TICK ? NS_PER_S / wake->hz : 0;
    struct cell cell = name_policy(wake);
    cell_add_number(&cell, "job_ns", setup.job_ns);
    cell.baseline = baseline;
    setup.least_ns = plan_block_ns(place->plan);
    cell.block_ns = MAX(setup.least_ns, 2 * setup.job_ns + period_ns);
    cell.skipped = scheduler_problem(wake->idle);
    return add(place, cell, setup);
}

/* Each policy at one length of job, against waiting for the tick. The deepest method is first. */
static void add_policies(const struct place *place, uint32_t hz, uint64_t job_ns, bool has_control)
{
    static const enum wake_source sources[] = {WAKE_TICK, WAKE_IPI, WAKE_STORE};
    const struct plan *plan = place->plan;
    const struct catalog *catalog = plan->context->catalog;
    const struct cell *baseline = NULL;
    bool wants_all = job_ns == SHORT_JOB_NS || (is_long(plan) && job_ns <= LONGEST_GAP_NS);
    struct kick_setup setup = place->setup;
    setup.part = PART_HANDOFF;
    setup.job_ns = job_ns;
    setup.wake.hz = hz;
    for (const enum wake_source *source = sources; source < sources + COUNT_OF(sources); source++) {
        for (unsigned i = catalog->count; i-- > 0;) {
            setup.wake.idle = &catalog->methods[i];
            setup.wake.source = *source;
            bool is_hlt = idle_method_is(setup.wake.idle, "hlt");
            if (!wants_policy(plan, setup.wake.idle, *source) || !(is_hlt || wants_all))
                continue;
            const struct cell *added = add_handoff(place, setup, baseline);
            baseline = baseline ? baseline : added;
            if (added && has_control && is_hlt && *source == WAKE_IPI)
                plan_add_control(place->plan, added, sizeof setup);
        }
    }
}

/* In decades: a short job, and from one period up to a long job or what length= has time for. */
static void add_job_lengths(const struct place *place, uint32_t hz)
{
    const struct plan *plan = place->plan;
    uint64_t period_ns = NS_PER_S / hz, limit_ns = plan_by_length(plan, 10, 100, 1000) * NS_PER_MS;
    uint64_t longest_ns = is_long(plan) ? LONGEST_GAP_NS : NS_PER_MS;
    while (longest_ns < PERIODS_PER_LONG_JOB * period_ns && longest_ns < limit_ns)
        longest_ns *= 10;
    for (uint64_t ns = SHORT_JOB_NS; ns <= longest_ns; ns *= 10)
        if (is_long(plan) || ns == SHORT_JOB_NS || ns >= MIN(period_ns, NS_PER_MS))
            add_policies(place, hz, ns, ns == NS_PER_MS && hz == place->fastest_hz);
}

static const struct cell *add_spinner(const struct place *place, struct kick_setup setup,
                                      const char *idle, const struct cell *baseline)
{
    setup.part = PART_SPINNER;
    setup.wake.idle = catalog_find(place->plan->context->catalog, idle);
    if (!plan_wants_idle(place->plan, setup.wake.idle))
        return NULL;
    struct cell cell = {
        .idle = setup.wake.idle, .baseline = baseline, .block_ns = plan_block_ns(place->plan)};
    cell_add_factor(&cell, "idle", idle);
    cell_add_factor(&cell, "line", setup.shares_line ? "shared" : "private");
    return add(place, cell, setup);
}

static void add_spinners(const struct place *place)
{
    struct kick_setup setup = place->setup;
    const struct cell *halted = add_spinner(place, setup, "hlt", NULL);
    add_spinner(place, setup, "spin", halted);
    setup.shares_line = true;
    add_spinner(place, setup, "spin", halted);
    if (halted && setup.is_main)
        plan_add_control(place->plan, halted, sizeof setup);
}

static void add_place(const struct place *place)
{
    const struct plan *plan = place->plan;
    bool is_main = place->setup.is_main;
    if (is_main || is_long(plan))
        add_latencies(place, 0);
    for (uint64_t ns = NS_PER_US; is_main && is_long(plan) && ns <= LONGEST_GAP_NS; ns *= 10)
        add_latencies(place, ns);

    if (!is_main)
        add_policies(place, place->fastest_hz, SHORT_JOB_NS, false);
    for (unsigned i = 0; is_main && i < place->rate_count; i++)
        if (is_long(plan) || place->rates[i] == place->fastest_hz)
            add_job_lengths(place, place->rates[i]);

    /* A spinner's effect on its sibling is the question of `sibling`; and nothing here is woken. */
    if (place->distance != DISTANCE_SIBLING && !plan->context->options->wake.count &&
        (is_main || is_long(plan)))
        add_spinners(place);
}

/* One distance for each type of core, or with length=long all of them. */
static void add_distances(struct place *place, const struct layout *layout)
{
    static const struct {
        enum distance distance;
        enum level inner, outer;
    } choices[] = {{DISTANCE_CORE, LEVEL_CORE, LEVEL_PACKAGE},
                   {DISTANCE_PACKAGE, LEVEL_PACKAGE, LEVEL_ALL},
                   {DISTANCE_SIBLING, LEVEL_CPU, LEVEL_CORE}};
    place->setup.wake.waker = layout->seats[0].cpu;
    for (unsigned i = 0; i < COUNT_OF(choices); i++) {
        place->distance = choices[i].distance;
        place->setup.wake.sleeper =
            layout_nearest_cpu(layout, 0, choices[i].inner, choices[i].outer);
        if (place->setup.wake.sleeper == NO_CPU)
            continue;
        add_place(place);
        place->setup.is_main = false;
        if (!is_long(place->plan))
            return;
    }
}

static void plan_kick(struct plan *plan)
{
    const struct options *options = plan->context->options;
    struct place place = {
        .plan = plan,
        .setup = {.machine = plan->context->machine, .is_main = true},
        .rates = options->hz_count ? options->hz : usual_rates,
        .rate_count = options->hz_count ? options->hz_count : COUNT_OF(usual_rates),
    };
    if (!is_known(clock_rate_hz())) {
        plan_skip(plan, "tick rates and job lengths need a reference clock");
        return;
    }
    for (unsigned i = 0; i < place.rate_count; i++)
        place.fastest_hz = MAX(place.fastest_hz, place.rates[i]);
    for (place.type = 0; place.type < CORE_TYPES; place.type++) {
        struct layout layout = layout_of_type(plan, place.type);
        if (layout.count)
            add_distances(&place, &layout);
    }
    if (place.setup.is_main)
        plan_skip(plan, "it takes two usable CPUs of one type");
    else
        plan_skip_missing_methods(plan);
}

const struct experiment kick_experiment = {
    .name = "kick",
    .title = "should a scheduler kick a halted CPU, or let it wait for the tick?",
    .metrics = {WAKE_METRICS,
                [KICK_THROUGHPUT] = {.name = "throughput",
                                     .unit = "jobs/s",
                                     .better = BETTER_HIGHER,
                                     .comparison = COMPARE_PERCENT},
                [KICK_IPI_SHARE] = {.name = "ipi_share", .heading = "IPIs", .unit = "%"},
                [KICK_CYCLES] = {.name = "job_cycles",
                                 .heading = "job",
                                 .unit = "cycles",
                                 .better = BETTER_LOWER,
                                 .comparison = COMPARE_PERCENT}},
    .plan = plan_kick,
    .prepare = kick_prepare,
    .trial = kick_trial,
    .judge = kick_judge,
};
