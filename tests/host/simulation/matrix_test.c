/* Which pairs the matrix chooses, and how it shows them. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "bench/experiments/matrix/matrix.h"
#include "kernel/memory.h"

#define SLOW_SLEEPER 5

extern const struct experiment matrix_experiment;

static void slow_sleeper(const struct cell *cell, struct block *block)
{
    unsigned metric = cell_factor(cell, "send") ? WAKE_ALL_AWAKE : WAKE_LATENCY;
    for (unsigned i = 0; i < block->samples; i++) {
        block_add_duration(block, metric,
                           level_number(cell, "sleeper") == SLOW_SLEEPER ? 9000 : 2000);
        block_add_duration(block, metric + 1, 30000);
    }
    if (cell->idle->stops_tsc)
        block->flags |= FLAG_ROUND_TRIP;
}

static const struct plan *simulate_briefly(void)
{
    simulation.options.samples = 2;
    return simulate(&matrix_experiment, slow_sleeper, 1);
}

static unsigned pair_count(const struct plan *plan)
{
    unsigned count = 0;
    FOR_EACH_CELL (cell, plan)
        count += cell_factor(cell, "sleeper") && !cell->skipped;
    return count;
}

static void a_small_machine_gets_every_pair_and_one_record_for_each(void **state)
{
    (void)state;
    simulation_reset(2, 3, 2);
    assert_int_equal(pair_count(simulate_briefly()), 12 * 11);
    assert_int_equal(captured_count("result", "\"sleeper\""), 12 * 11);
    assert_int_equal(captured_count("note", "sample"), 0);
    assert_non_null(strstr(captured_text(), "  0   0    2     5  @ @ @ @ @   @ @ @ @ @ @\n"
                                            "  1   1    3     6  . . . . . .   . . . . .\n"));
    assert_non_null(strstr(captured_summary(), "1000 (1 wakes 0) to 4500 (0 wakes 5)"));
}

static void a_large_machine_gets_a_stated_sample_of_every_part(void **state)
{
    (void)state;
    simulation_reset(4, 128, 2);
    simulation_add_core(CORE_EFFICIENCY, 1);
    const struct plan *plan = simulate_briefly();
    assert_int_equal(pair_count(plan), 16 * 15);
    assert_int_equal(captured_count("note", "16 of the 1025 CPUs"), 1);
    assert_int_equal(cell_labelled(plan, "idle=hlt wake=ipi send=broadcast")->cpu_count, 1025);
    cell_labelled(plan, "idle=hlt wake=ipi waker=0 sleeper=1 distance=sibling");
    cell_labelled(plan, "idle=hlt wake=ipi waker=0 sleeper=1024 distance=package");

    unsigned in_package[4] = {0};
    FOR_EACH_CELL (cell, plan)
        if (cell_factor(cell, "sleeper"))
            in_package[simulation.machine.cpus[level_number(cell, "sleeper")].package]++;
    for (unsigned i = 0; i < COUNT_OF(in_package); i++)
        assert_int_equal(in_package[i], 4 * 15);
}

static void all_pairs_come_on_request_as_far_as_memory_goes(void **state)
{
    (void)state;
    simulation_reset(1, 13, 2);
    simulation.options.all_pairs = true;
    assert_int_equal(pair_count(simulate_briefly()), 26 * 25);
    assert_non_null(strstr(captured_text(), "                    2 2\npkg llc core   CPU  4 5\n"));

    simulation.memory_bytes = 1 << 20;
    assert_in_range(pair_count(simulate_briefly()), 2, 26 * 25 - 1);
    assert_int_equal(captured_count("note", "memory holds the pairs of only"), 1);
    assert_int_equal(captured_count("skip", ""), 0);
    assert_true(memory_largest() > simulation.memory_bytes / 3);
}

static void a_stopping_tsc_gives_round_trips(void **state)
{
    (void)state;
    simulation_reset(1, 2, 1);
    simulation_add_mwait(0x20, "C6")->stops_tsc = true;
    simulation_name(&simulation.options.idle, "mwait");
    simulate_briefly();
    assert_int_equal(captured_count("result", "round-trip"), 4);
    assert_int_equal(captured_count("result", "\"value\":15000,"), 4);
}

static void what_makes_no_map_is_skipped(void **state)
{
    (void)state;
    simulation_reset(1, 1, 1);
    assert_int_equal(pair_count(simulate_briefly()), 0);
    assert_int_equal(captured_count("skip", "two usable CPUs"), 1);

    simulation_reset(1, 2, 1);
    simulation_name(&simulation.options.wake, "timer");
    simulation_name(&simulation.options.wake, "store");
    cell_labelled(simulate_briefly(), "idle=pause wake=store waker=0 sleeper=1 distance=core");
    assert_int_equal(captured_count("skip", "no waker"), 1);
    assert_int_equal(captured_count("skip", "broadcast"), 1);
}

static void drifting_sleepers(const struct cell *cell, struct block *block)
{
    slow_sleeper(cell, block);
    if (level_number(cell, "sleeper") == 0 || level_number(cell, "sleeper") == 2)
        block->flags |= FLAG_ROUND_TRIP;
}

static void round_trips_among_one_way_times_are_marked_and_set_no_scale(void **state)
{
    (void)state;
    simulation_reset(2, 3, 2);
    simulation.options.samples = 2;
    simulate(&matrix_experiment, drifting_sleepers, 1);
    assert_non_null(strstr(captured_text(), "  0   0    1     2  R R   R R R R R R R R R\n"));
    assert_non_null(strstr(captured_summary(), "1000 (0 wakes 1) to 4500 (0 wakes 5)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_machine_gets_every_pair_and_one_record_for_each),
        cmocka_unit_test(a_large_machine_gets_a_stated_sample_of_every_part),
        cmocka_unit_test(all_pairs_come_on_request_as_far_as_memory_goes),
        cmocka_unit_test(a_stopping_tsc_gives_round_trips),
        cmocka_unit_test(what_makes_no_map_is_skipped),
        cmocka_unit_test(round_trips_among_one_way_times_are_marked_and_set_no_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
