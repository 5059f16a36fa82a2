/*
 * A simulated machine with planted idle states, for one test program to include. Its timers and
 * sensors replace the kernel's.
 */
#pragma once

#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "apic/platform_timer.h"
#include "apic/timer.h"
#include "bench/advice/advice.h"
#include "bench/advice/audit.h"
#include "bench/experiments/depth/depth.h"

/* The signals' own delays, in ns. */
enum { IPI_NS = 400, STORE_NS = 100, TIMER_NS = 150, PLATFORM_NS = 3000 };
/* The CPU stays in C1 for a shorter sleep, as real ones do. */
#define DEMOTED_BELOW_NS 20000

/* In the order of the catalog. */
enum { SPIN, PAUSE, SPIN_HLT, HLT, C1, C3, C6, EXTRA, PLANTED_STATES };

static struct planted_state {
    double exit_ns, watts, wake_microjoules;
    double tail_ns;               /* added to one wake in 25 */
    double lead_ns;               /* by which its own timer wakes it early */
    double package_ns;            /* added when a device wakes it with every CPU asleep */
    double store_ns;              /* added to a wake by store */
    double efficiency_core_watts; /* added there */
    bool is_demoted, never_sleeps, loses_stores, loses_ipis, ignores_timer, hangs_on_store;
} planted[PLANTED_STATES];

static struct {
    const char *platform_timer;
    bool has_counters, blocks_package, reaches_c10;
    double efficiency_core_slowdown, power_noise_watts;
} board;

const char *timer_missing(void)
{
    return NULL;
}

const char *platform_timer_name(void)
{
    return board.platform_timer;
}

double platform_timer_step_ticks(void)
{
    return 140;
}

bool platform_timer_reaches(uint32_t apic_id, uint64_t ticks)
{
    (void)apic_id, (void)ticks;
    return true;
}

bool sensors_have(enum counter counter)
{
    (void)counter;
    return board.has_counters;
}

static void build_machine(unsigned packages, unsigned cores, unsigned threads)
{
    static const struct planted_state clean[PLANTED_STATES] = {
        [SPIN] = {.watts = 25},
        [PAUSE] = {.exit_ns = 20, .watts = 22},
        [SPIN_HLT] = {.exit_ns = 2000, .watts = 10, .wake_microjoules = 150},
        [HLT] = {.exit_ns = 2000, .watts = 10, .wake_microjoules = 2},
        [C1] = {.exit_ns = 1800, .watts = 10, .wake_microjoules = 2},
        [C3] = {.exit_ns = 20000, .watts = 6, .wake_microjoules = 302},
        [C6] = {.exit_ns = 70000, .watts = 2, .wake_microjoules = 3202, .package_ns = 50000},
        [EXTRA] = {.exit_ns = 90000, .watts = 1.5, .wake_microjoules = 5000},
    };
    simulation_reset(packages, cores, threads);
    simulation.options.samples = 100;
    simulation_add_mwait(0x00, "C1")->claimed_latency_us = 2;
    simulation_add_mwait(0x10, "C3")->claimed_latency_us = 40;
    simulation_add_mwait(0x20, "C6")->claimed_latency_us = 133;
    simulation.machine.firmware.comparison =
        (struct table_comparison){simulation.machine.cpu_count, packages, 0, 0, false};
    memcpy(planted, clean, sizeof planted);
    board.platform_timer = "hpet";
    board.has_counters = true;
    board.blocks_package = board.reaches_c10 = false;
    board.power_noise_watts = 0;
    board.efficiency_core_slowdown = 1;
}

static int clean_machine(void **state)
{
    (void)state;
    build_machine(1, 2, 2);
    return 0;
}

static double planted_latency(const struct planted_state *state, const struct wake_setup *setup)
{
    bool is_efficient =
        simulation.machine.cpus[setup->sleeper].identity.core_type == CORE_EFFICIENCY;
    double exit_ns = state->exit_ns * (is_efficient ? board.efficiency_core_slowdown : 1);
    if (setup->source == WAKE_TICK)
        return exit_ns + 0.5e9 / setup->hz;
    if (setup->source != WAKE_TIMER)
        return exit_ns + (setup->source == WAKE_IPI ? IPI_NS : STORE_NS + state->store_ns);
    return wake_uses_platform_timer(setup) ? exit_ns + PLATFORM_NS + state->package_ns
                                           : exit_ns + TIMER_NS - state->lead_ns;
}

static void plant_counters(struct block *block, const struct planted_state *state,
                           const struct wake_setup *setup, double period_ns)
{
    double idle = 100 * (1 - state->exit_ns / (period_ns + 1));
    bool is_deep = state >= &planted[C6], all_asleep = setup->source == WAKE_TIMER;
    bool is_efficient =
        simulation.machine.cpus[setup->sleeper].identity.core_type == CORE_EFFICIENCY;
    double watts = state->watts + (is_efficient ? state->efficiency_core_watts : 0);
    simulated_evidence(block, COUNTER_MPERF, state <= &planted[PAUSE] ? 100 : 100 - idle);
    simulated_evidence(block, COUNTER_CORE_C3, state == &planted[C3] ? idle : 0);
    simulated_evidence(block, COUNTER_CORE_C6, is_deep ? idle : 0);
    simulated_evidence(block, COUNTER_PACKAGE_C6,
                       is_deep && all_asleep && !board.blocks_package ? 80 : 0);
    simulated_evidence(block, COUNTER_PACKAGE_C10,
                       board.reaches_c10 && all_asleep && state == &planted[EXTRA] ? idle : 0);
    simulated_evidence(
        block, COUNTER_PACKAGE_ENERGY,
        simulated_noisy(watts + 1000 * state->wake_microjoules / period_ns) +
            (board.power_noise_watts ? board.power_noise_watts * simulated_normal() : 0));
    if (block->cell_evidence)
        block->cell_evidence->all_core_states = true;
}

/* Takes the wake meter's place, so that the experiments' own trials run. */
void wake_trial(const struct cell *cell, struct block *block)
{
    const struct wake_setup *setup = cell->setup;
    const struct planted_state *state = &planted[cell->idle - simulation.catalog.methods];
    double sleep_ns = (double)(setup->sleep_min_ns + setup->sleep_max_ns) / 2;
    bool is_held_up = sleep_ns < DEMOTED_BELOW_NS || level_is(cell, "distance", "sibling");
    block->lost = setup->source == WAKE_STORE ? state->loses_stores
                                              : setup->source == WAKE_IPI && state->loses_ipis;
    if (setup->source == WAKE_TIMER && state->ignores_timer) {
        block->lost = 8;
        block->failure = "every wake-up was lost";
        return;
    }
    if (setup->source == WAKE_STORE && state->hangs_on_store) {
        block_lose_sleeper(block);
        return;
    }
    block->flags |= state->never_sleeps ? FLAG_NO_SLEEP : 0;
    block->flags |= wake_uses_platform_timer(setup) ? FLAG_PLATFORM_TIMER : 0;
    block->flags |= cell->idle->stops_tsc && setup->source != WAKE_TIMER ? FLAG_ROUND_TRIP : 0;
    if (state->never_sleeps)
        state = &planted[SPIN];
    else if (state >= &planted[C3] && (state->is_demoted || is_held_up))
        state = &planted[C1];

    double latency_ns = planted_latency(state, setup), median_ns = simulated_noisy(latency_ns);
    for (unsigned i = 0; i < block->samples; i++) {
        double ns = median_ns + (random_between(block->random, 1, 25) == 1 ? state->tail_ns : 0);
        block_add_duration(block, WAKE_LATENCY, (int64_t)(ns * SIMULATED_TSC_HZ / 1e9));
        if (setup->source != WAKE_TIMER)
            block_add_duration(block, WAKE_ROUND_TRIP,
                               (int64_t)((ns + STORE_NS) * SIMULATED_TSC_HZ / 1e9));
    }
    if (board.has_counters)
        plant_counters(block, state, setup, sleep_ns + latency_ns);
}

extern const struct experiment depth_experiment, wake_experiment;

/* The experiment, and then the end of the run. */
static const struct plan *run(const struct experiment *experiment, uint64_t seed)
{
    const struct plan *plan = simulate(experiment, experiment->trial, seed);
    audit_firmware(&simulation.context, findings_so_far());
    advise(&simulation.context, findings_so_far());
    return plan;
}

#define assert_holds(text, words)                                                                  \
    do {                                                                                           \
        const char *whole = (text);                                                                \
        if (!whole || !strstr(whole, words))                                                       \
            fail_msg("no '%s' in %s", words, whole ? whole : "a missing record");                  \
    } while (0)
