/* Plans with a duration, on soak: time, totals, heartbeats and memory. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "bench/experiments/soak/soak.h"
#include "kernel/hw.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#define HOUR_NS (3600 * NS_PER_S)

extern const struct experiment soak_experiment;

static unsigned blocks, last_block;
static bool tsc_stands_still;

uint64_t hw_ticks(void)
{
    return tsc_stands_still ? 1 : clock_ticks_from_ns(simulation.elapsed_ns);
}

static void lose_one_in_ten(const struct cell *cell, struct block *block)
{
    ((struct soak_setup *)cell->setup)->visits++;
    bool is_lost = ++blocks % 10 == 0;
    block->values[SOAK_WAKES] = 1;
    block->values[SOAK_LOST_WAKES] = is_lost;
    block->values[SOAK_LONGEST_WAKE] = blocks == 7 ? 5000 : 100;
    block->incident = is_lost ? "planted" : NULL;
    block->is_last = blocks == last_block;
}

/* One cell, whose blocks take a second and 30 us. */
static int reset(void **state)
{
    (void)state;
    simulation_reset(1, 4, 1);
    simulation_name(&simulation.options.idle, "hlt");
    simulation_name(&simulation.options.wake, "ipi");
    simulation.options.sleep_min_ns = simulation.options.sleep_max_ns = NS_PER_S;
    tsc_stands_still = false;
    last_block = 0;
    return 0;
}

static void soak_for(uint64_t ns)
{
    blocks = 0;
    simulation.options.duration_ns = ns;
    simulate(&soak_experiment, lose_one_in_ten, 1);
}

static double total(const char *metric)
{
    return captured_number(captured_record("result", metric), "value");
}

static void totals_are_exact_and_partial_results_come_on_the_way(void **state)
{
    (void)state;
    soak_for(100 * NS_PER_S);
    assert_int_equal(blocks, 100);
    assert_true(total("\"wakes\"") == 100 && total("lost_wakes") == 10);
    assert_true(total("longest_wake") == 5000);
    assert_non_null(captured_record("result", "\"blocks\":[1,1,1,1,1,1,1,1,1,1]"));
    assert_int_equal(captured_count("heartbeat", "\"cells\""), 9);
    assert_non_null(captured_record("heartbeat", "\"wake\":\"ipi\"},\"totals\":{\"wakes\":50,"
                                                 "\"lost_wakes\":5,\"stopped_timers\":null"));
    assert_int_equal(captured_count("note", "faults in 100 wake-ups: lost_wakes 10"), 1);
}

static void memory_and_records_do_not_grow_with_the_duration(void **state)
{
    (void)state;
    soak_for(10 * NS_PER_S);
    size_t left = memory_largest();
    soak_for(12 * HOUR_NS);
    assert_in_range(blocks, 43190, 43200);
    assert_int_equal(memory_largest(), left);
    assert_in_range(captured_count("heartbeat", ""), 150, 211);
    assert_int_equal(captured_count("note", "planted"), 10);
    assert_non_null(strstr(captured_text(), "at 0:01:00, wakes 60, lost_wakes 6\n"));
}

static void the_default_duration_follows_the_length(void **state)
{
    (void)state;
    soak_for(0);
    assert_int_equal(blocks, 600);
    assert_int_equal(simulation.expected_ns, 600 * NS_PER_S);
    simulation.context.length = LENGTH_QUICK;
    soak_for(0);
    assert_int_equal(blocks, 10);
}

static void a_short_run_says_what_it_left_out(void **state)
{
    (void)state;
    soak_for(NS_PER_MS);
    assert_int_equal(captured_count("note", "time for 1 of the 4"), 1);
}

static void it_ends_although_the_tsc_stops_or_no_cpu_is_left(void **state)
{
    (void)state;
    tsc_stands_still = true;
    soak_for(20 * NS_PER_S);
    assert_int_equal(blocks, 20);
    last_block = 12;
    soak_for(HOUR_NS);
    assert_true(total("\"wakes\"") == 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(totals_are_exact_and_partial_results_come_on_the_way, reset),
        cmocka_unit_test_setup(memory_and_records_do_not_grow_with_the_duration, reset),
        cmocka_unit_test_setup(the_default_duration_follows_the_length, reset),
        cmocka_unit_test_setup(a_short_run_says_what_it_left_out, reset),
        cmocka_unit_test_setup(it_ends_although_the_tsc_stops_or_no_cpu_is_left, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
