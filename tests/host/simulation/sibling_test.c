/* The sibling experiment on machines where Wemm's effect, or another, is planted. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "bench/experiments/sibling/sibling.h"

#define SEEDS 100
#define CLAIM "spin-robs-sibling"

/* In percent. */
static struct {
    double beside_sibling, elsewhere; /* extra cycles for work beside a spinner */
    double clock_loss;                /* while any CPU spins */
    double twin_gap;
    double among_many;                  /* what any spinner costs each of several workers */
    double shared_speed, crowded_speed; /* of each of two siblings; and with the cache overfull */
    bool counts_cycles;
} planted;

static const struct cpu *cpu_of(const struct cell *cell, unsigned index)
{
    return &simulation.machine.cpus[cell->cpus[index]];
}

/* Goes by the CPUs that the plan chose, not by what it says of them. */
static double speed_of(const struct cell *cell, unsigned worker)
{
    const struct shift *shift = cell->setup;
    double speed = 1;
    for (unsigned i = 0; i < cell->cpu_count; i++) {
        bool is_sibling = i != worker && cpu_of(cell, i)->core == cpu_of(cell, worker)->core;
        bool is_crowded = 2 * shift->bytes > cpu_of(cell, i)->identity.l2_bytes;
        if (i < shift->workers && is_sibling)
            speed *= (is_crowded ? planted.crowded_speed : planted.shared_speed) / 100;
        else if (i >= shift->workers && level_is(cell, "idle", "spin"))
            speed /= 1 + (is_sibling ? planted.beside_sibling : planted.elsewhere) / 100;
    }
    return speed;
}

static void trial(const struct cell *cell, struct block *block)
{
    unsigned workers = level_number(cell, "workers");
    double speed = 0;
    for (unsigned i = 0; i < workers; i++)
        speed += speed_of(cell, i);
    speed = simulated_noisy(speed) * (1 + (cell->is_control ? planted.twin_gap / 100 : 0));
    bool spins = workers < cell->cpu_count && level_is(cell, "idle", "spin");
    speed /= 1 + (spins && workers > 1 ? planted.among_many / 100 : 0);
    double mhz = 2800 * (1 - (spins ? planted.clock_loss / 100 : 0));
    block->values[SIBLING_THROUGHPUT] = speed * mhz;
    if (planted.counts_cycles)
        block->values[SIBLING_CYCLES] = workers * 1e6 / speed;
}

static int reset(void **state)
{
    (void)state;
    simulation_reset(2, 1, 2);
    simulation.without_prepare = true;
    memset(&planted, 0, sizeof planted);
    planted.beside_sibling = 31;
    planted.shared_speed = 60;
    planted.crowded_speed = 40;
    return 0;
}

static struct verdict_counts over_seeds(const char *claim, double effect)
{
    return simulate_seeds(&sibling_experiment, trial, SEEDS, claim, effect);
}

static void assert_verdict(const char *outcome, const char *reason)
{
    simulate(&sibling_experiment, trial, 1);
    assert_verdict_is(CLAIM, outcome, reason);
}

static void wemms_effect_is_recovered_and_confirmed(void **state)
{
    (void)state;
    struct verdict_counts counts = over_seeds(CLAIM, 31);
    assert_in_range(counts.confirmed, SEEDS * 9 / 10, SEEDS);
    assert_in_range(counts.covered, SEEDS * 85 / 100, SEEDS);
}

static void no_effect_and_the_opposite_are_refuted(void **state)
{
    (void)state;
    planted.beside_sibling = 0;
    struct verdict_counts counts = over_seeds(CLAIM, 0);
    assert_in_range(counts.confirmed, 0, SEEDS / 20);
    assert_in_range(counts.refuted, SEEDS * 9 / 10, SEEDS);
    planted.beside_sibling = -24;
    assert_int_equal(over_seeds(CLAIM, -24).refuted, SEEDS);
}

static void lost_turbo_is_not_taken_for_robbery(void **state)
{
    (void)state;
    planted.beside_sibling = 0;
    planted.clock_loss = 20;
    planted.counts_cycles = true;
    assert_verdict("refuted", "core cycles");
}

static void doubts_leave_it_inconclusive(void **state)
{
    planted.elsewhere = 10;
    assert_verdict("inconclusive", "another core slows");
    reset(state);
    planted.among_many = 25;
    assert_verdict("inconclusive", "shrink as workers fill");
    reset(state);
    planted.twin_gap = 5;
    assert_verdict("inconclusive", "control");
    reset(state);
    planted.beside_sibling = 0;
    simulation.noise = 0.1;
    assert_verdict("inconclusive", "includes 2%");
    reset(state);
    simulation_name(&simulation.options.skip, "hlt");
    assert_verdict("inconclusive", "left out");
}

static void a_second_worker_pays_until_the_cache_overflows(void **state)
{
    (void)state;
    simulate(&sibling_experiment, trial, 1);
    assert_verdict_is("smt-pays", "confirmed", "second worker");
    assert_float_equal(captured_verdict("smt-pays").effect.value, 20, 1);
    assert_verdict_is("shared-cache-limits-smt", "confirmed", "overflow");
    assert_float_equal(captured_verdict("shared-cache-limits-smt").effect.value, 40, 1.5);

    planted.shared_speed = planted.crowded_speed = 45;
    simulate(&sibling_experiment, trial, 1);
    assert_verdict_is("smt-pays", "refuted", "below");
    assert_verdict_is("shared-cache-limits-smt", "refuted", "below");
}

static void the_penalty_shrinks_as_workers_fill_the_cores(void **state)
{
    (void)state;
    simulation_reset(2, 2, 2);
    simulation.context.length = LENGTH_LONG;
    simulation.noise = simulation.drift = 0;
    const struct plan *plan = simulate(&sibling_experiment, trial, 1);
    const struct cell *four = cell_labelled(plan, "idle=spin workload=compiler workers=4");
    const struct cell *six = cell_labelled(plan, "idle=spin workload=compiler workers=6");
    const struct cell *eight = cell_labelled(plan, "idle=spin workload=compiler workers=8");
    assert_float_equal(four->series[0].versus.value, 100 / 1.31 - 100, 1e-3);
    assert_float_equal(six->series[0].versus.value, 100 * (2.4 + 2 / 1.31) / 4.4 - 100, 1e-3);
    assert_float_equal(eight->series[0].versus.value, 0, 1e-3);
    cell_labelled(plan, "idle=pause workload=arithmetic distance=core workers=1");
    cell_labelled(plan, "idle=spin workload=chase distance=package workers=1");
}

static void the_main_contrast_comes_first_and_the_control_is_no_throughput(void **state)
{
    (void)state;
    const struct cell *cell = simulate(&sibling_experiment, trial, 1)->first;
    for (unsigned i = 0; i < simulation.catalog.count; i++, cell = cell->next) {
        assert_true(level_is(cell, "idle", simulation.catalog.methods[i].name));
        assert_true(level_is(cell, "workload", "compiler") &&
                    level_is(cell, "distance", "sibling"));
    }
    assert_int_equal(captured_count("result", "\"twin\""), 1);
    assert_non_null(strstr(captured_record("result", "\"twin\""), "throughput_change"));
}

static void other_kinds_of_core_and_unnamed_cpus_stay_out(void **state)
{
    (void)state;
    simulation_reset(1, 0, 0);
    for (unsigned i = 0; i < 7; i++)
        simulation_add_core(i < 3 ? CORE_PERFORMANCE : CORE_EFFICIENCY, i < 3 ? 2 : 1);
    for (uint32_t id = 2; id < 10; id++)
        simulation.options.cpus[simulation.options.cpu_count++] = id;
    FOR_EACH_CELL (cell, simulate(&sibling_experiment, trial, 1))
        for (unsigned i = 0; i < cell->cpu_count; i++)
            assert_in_range(cell->cpus[i], 2, 5);
    assert_verdict_is(CLAIM, "confirmed", "");
}

static void without_smt_it_does_not_apply(void **state)
{
    (void)state;
    simulation_reset(2, 1, 1);
    assert_verdict("not-applicable", "share a core");
}

static void workers_that_do_not_fit_memory_are_skipped(void **state)
{
    (void)state;
    simulation_reset(2, 32, 2);
    simulation.memory_bytes = 2 << 20;
    const struct plan *plan = simulate(&sibling_experiment, trial, 1);
    assert_non_null(cell_labelled(plan, "idle=hlt workload=compiler workers=128")->skipped);
    assert_verdict_is(CLAIM, "inconclusive", "full machine was not measured");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(wemms_effect_is_recovered_and_confirmed, reset),
        cmocka_unit_test_setup(no_effect_and_the_opposite_are_refuted, reset),
        cmocka_unit_test_setup(lost_turbo_is_not_taken_for_robbery, reset),
        cmocka_unit_test_setup(doubts_leave_it_inconclusive, reset),
        cmocka_unit_test_setup(a_second_worker_pays_until_the_cache_overflows, reset),
        cmocka_unit_test_setup(the_penalty_shrinks_as_workers_fill_the_cores, reset),
        cmocka_unit_test_setup(the_main_contrast_comes_first_and_the_control_is_no_throughput,
                               reset),
        cmocka_unit_test_setup(other_kinds_of_core_and_unnamed_cpus_stay_out, reset),
        cmocka_unit_test_setup(without_smt_it_does_not_apply, reset),
        cmocka_unit_test_setup(workers_that_do_not_fit_memory_are_skipped, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
