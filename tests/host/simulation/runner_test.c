/* The runner and the `wake` plan, on simulated machines. */
#include "tests/host/simulation/simulation.h"

#include <math.h>
#include <string.h>

#include "apic/timer.h"
#include "bench/meters/wake_block.h"
#include "bench/output/figure.h"

#define TICKS_PER_NS 2

extern const struct experiment wake_experiment;

static const struct cell *order[1000];
static unsigned trial_count;

const char *timer_missing(void)
{
    return NULL;
}

/* HLT costs 500 ns more than a spin. The machine slows steadily, and is absurd when cold. */
static void drifting(const struct cell *cell, struct block *block)
{
    double ns =
        block->is_warm_up ? 1e6 : 100 + 10.0 * trial_count + 500 * level_is(cell, "idle", "hlt");
    order[trial_count++ % COUNT_OF(order)] = cell;
    for (unsigned i = 0; i < block->samples; i++) {
        block_add_duration(block, WAKE_LATENCY, (int64_t)ns * TICKS_PER_NS);
        block_add_duration(block, WAKE_ROUND_TRIP, 3 * (int64_t)ns * TICKS_PER_NS);
    }
}

static void choose(const char *first, const char *second, unsigned samples)
{
    simulation_reset(1, 2, 1);
    simulation_name(&simulation.options.idle, first);
    simulation_name(&simulation.options.idle, second);
    simulation_name(&simulation.options.wake, "ipi");
    simulation.options.samples = samples;
    trial_count = 0;
}

static void rounds_are_shuffled_and_pairing_removes_drift(void **state)
{
    (void)state;
    choose("spin", "hlt", 1003);
    const struct plan *plan = simulate(&wake_experiment, drifting, 1);
    const struct cell *hlt = cell_labelled(plan, "idle=hlt wake=ipi distance=core");
    unsigned hlt_first = 0;
    assert_int_equal(trial_count, 22);
    for (unsigned i = 2; i < trial_count; i += 2) {
        assert_ptr_not_equal(order[i], order[i + 1]);
        hlt_first += order[i] == hlt;
    }
    assert_in_range(hlt_first, 1, 9);

    const struct series *latency = &hlt->series[WAKE_LATENCY];
    const char *record = captured_record("result", "\"hlt\"");
    assert_true(captured_number(record, "n") == 1003 && captured_number(record, "max") < 1000);
    assert_true(latency->versus.low < 500 && 500 < latency->versus.high);
    assert_true(latency->versus.high - latency->versus.low < 30);
    assert_true(latency->estimate.high - latency->estimate.low > 80);
}

static void one_sample_gives_no_interval(void **state)
{
    (void)state;
    choose("spin", "hlt", 1);
    simulate(&wake_experiment, drifting, 1);
    assert_non_null(captured_record("result", "\"low\":null,\"high\":null"));
}

static void tsc_drifts_once(const struct cell *cell, struct block *block)
{
    drifting(cell, block);
    if (trial_count > 20 && level_is(cell, "idle", "hlt"))
        block->flags |= FLAG_ROUND_TRIP;
}

static void one_doubtful_block_makes_the_whole_latency_a_round_trip(void **state)
{
    (void)state;
    choose("spin", "hlt", 100);
    const struct cell *hlt = cell_labelled(simulate(&wake_experiment, tsc_drifts_once, 1),
                                           "idle=hlt wake=ipi distance=core");
    assert_true(hlt->series[WAKE_LATENCY].estimate.value > 1800);
    assert_non_null(captured_record("result", "round-trip"));
    assert_null(captured_record("result", "latency_difference"));
}

static void hybrid_cores_are_kept_apart(void **state)
{
    (void)state;
    simulation_reset(1, 0, 0);
    for (unsigned i = 0; i < 4; i++)
        simulation_add_core(i < 2 ? CORE_PERFORMANCE : CORE_EFFICIENCY, i < 2 ? 2 : 1);
    const struct plan *plan = simulate(&wake_experiment, drifting, 1);
    unsigned efficient = 0;
    FOR_EACH_CELL (cell, plan) {
        if (cell->skipped)
            continue;
        enum core_type type =
            simulation.machine.cpus[cell->cpus[cell->cpu_count - 1]].identity.core_type;
        assert_true(level_is(cell, "core_type", core_type_name(type)));
        assert_true(!cell->baseline || level_is(cell->baseline, "core_type", core_type_name(type)));
        efficient += type == CORE_EFFICIENCY;
    }
    assert_int_equal(efficient, 4 + 2 + 4); /* by IPI, store and timer; they have no siblings */
}

static void the_plan_suits_a_large_machine_with_deep_states(void **state)
{
    (void)state;
    simulation_reset(8, 128, 2);
    simulation_add_mwait(0x60, "C10")->claimed_latency_us = 890;
    const struct plan *plan = simulate(&wake_experiment, drifting, 1);
    const struct cell *far = cell_labelled(plan, "idle=mwait-c10 wake=store distance=package");
    const struct wake_setup *setup = far->setup;
    assert_int_equal(simulation.machine.cpus[setup->sleeper].package, 1);
    assert_true(setup->sleep_min_ns >= 3 * 890 * NS_PER_US && setup->sleep_max_ns >= 4 * NS_PER_MS);
    assert_in_range(simulation.expected_ns, 50 * NS_PER_S, 70 * NS_PER_S);
}

static void figures_are_short_and_keep_three_digits(void **state)
{
    (void)state;
    char text[FIGURE_SIZE];
    assert_string_equal(figure_text(9999.4, text), "9999");
    assert_string_equal(figure_text(-12345, text), "-12.3k");
    assert_string_equal(figure_text(999600, text), "1M");
    assert_string_equal(figure_text(0.25, text), "0.25");
    assert_string_equal(figure_text(UNKNOWN, text), "-");
    for (unsigned step = 0; step < 500; step++)
        assert_in_range(strlen(figure_text(0.011 * pow(1.07, step), text)), 1, 6);
}

static void sleeps_are_spread_over_their_range(void **state)
{
    (void)state;
    struct wake_setup setup = {.source = WAKE_IPI, .sleep_min_ns = 1000, .sleep_max_ns = 4999};
    struct block block = {.random = &(struct random){1}};
    struct wake_block run = {.setup = &setup, .block = &block};
    unsigned by_microsecond[5] = {0};
    for (unsigned i = 0; i < 1000; i++)
        by_microsecond[wake_block_next_sleep_ns(&run) / 1000]++;
    for (unsigned i = 1; i < COUNT_OF(by_microsecond); i++)
        assert_in_range(by_microsecond[i], 200, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_are_shuffled_and_pairing_removes_drift),
        cmocka_unit_test(one_sample_gives_no_interval),
        cmocka_unit_test(one_doubtful_block_makes_the_whole_latency_a_round_trip),
        cmocka_unit_test(hybrid_cores_are_kept_apart),
        cmocka_unit_test(the_plan_suits_a_large_machine_with_deep_states),
        cmocka_unit_test(sleeps_are_spread_over_their_range),
        cmocka_unit_test(figures_are_short_and_keep_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
