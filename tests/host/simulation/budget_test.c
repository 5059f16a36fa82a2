/* A default run is planned to take about as long on any machine. */
#include "tests/host/simulation/simulation.h"

#include "apic/timer.h"
#include "bench/experiments/heat/heat.h"
#include "bench/experiments/sibling/sibling.h"
#include "bench/experiments/turbo/turbo.h"
#include "kernel/time/clock.h"

static const struct experiment *const claims[] = {&sibling_experiment, &turbo_experiment,
                                                  &heat_experiment};

static const struct shape {
    unsigned packages, cores, threads, mwaits;
    double hz;
} shapes[] = {
    {2, 1, 1, 0, 400e6}, {2, 1, 2, 0, 2.8e9}, {1, 2, 2, 4, 3.2e9},
    {1, 8, 2, 8, 5e9},   {4, 128, 2, 4, 2e9},
};

const char *timer_missing(void)
{
    return NULL;
}

static void trial(const struct cell *cell, struct block *block)
{
    for (unsigned i = 0; i < cell->cpu_count; i++)
        for (unsigned j = 0; block->is_warm_up && j < i; j++)
            if (cell->cpus[i] == cell->cpus[j])
                fail_msg("CPU %u has two roles", cell->cpus[i]);
    if (simulation.context.length == LENGTH_NORMAL && !cell->samples)
        assert_in_range(cell->block_ns, 50 * NS_PER_MS, NS_PER_S);
}

static void build(const struct shape *shape)
{
    static const char *const states[] = {"C1", "C1E", "C3", "C6", "C7", "C8", "C9", "C10"};
    simulation_reset(shape->packages, shape->cores, shape->threads);
    for (unsigned i = 0; i < shape->mwaits; i++)
        simulation_add_mwait(i < 2 ? i : (i - 1) << 4, states[i]);
    simulation.machine.cpus[0].identity.has.invariant_tsc = shape->mwaits;
    simulation.without_prepare = true;
    clock_set_rate(shape->hz);
}

static void normal_takes_about_24_s_each(void **state)
{
    (void)state;
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        for (unsigned i = shape->threads == 1; i < COUNT_OF(claims); i++) {
            build(shape);
            simulate(claims[i], trial, 1);
            assert_in_range(simulation.expected_ns / NS_PER_S, 20, 24);
        }
    }
}

static void quick_takes_at_most_2_s_each(void **state)
{
    (void)state;
    for (unsigned i = 0; i < COUNT_OF(claims); i++) {
        build(&(struct shape){1, 2, 2, 1, 2e9});
        simulation.machine.is_guest = simulation.machine.is_emulated = true;
        simulation.machine.fakes_idle = true;
        simulation.context.length = LENGTH_QUICK;
        simulate(claims[i], trial, 1);
        assert_in_range(simulation.expected_ns, NS_PER_S / 2, 2 * NS_PER_S);
    }
}

static void one_cpu_or_no_clock_gives_a_skip_and_a_verdict(void **state)
{
    (void)state;
    static const struct shape poor[] = {{1, 1, 1, 0, 2e9}, {1, 2, 2, 4, UNKNOWN}};
    for (unsigned i = 0; i < 2 * COUNT_OF(claims); i++) {
        build(&poor[i % 2]);
        simulate(claims[i / 2], trial, 1);
        assert_int_equal(captured_count("skip", ""), 1);
        assert_non_null(captured_record("verdict", ""));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normal_takes_about_24_s_each),
        cmocka_unit_test(quick_takes_at_most_2_s_each),
        cmocka_unit_test(one_cpu_or_no_clock_gives_a_skip_and_a_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
