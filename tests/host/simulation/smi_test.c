/* The smi experiment's own trial, on a TSC that jumps where the test says. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "bench/meters/gaps.h"
#include "bench/run/block.h"
#include "kernel/hw.h"
#include "kernel/time/clock.h"

#define TICKS_PER_US ((int64_t)(SIMULATED_TSC_HZ / 1e6))
#define READINGS_BETWEEN_JUMPS 500

extern const struct experiment smi_experiment;

struct jump {
    int64_t us; /* 0 ends the list */
    bool is_smi;
};

static const struct jump *next_jump;
static uint64_t tsc, pass_ticks;
static uint32_t smi_count, readings;

uint64_t hw_ticks(void)
{
    if (next_jump->us && ++readings % READINGS_BETWEEN_JUMPS == 0) {
        smi_count += next_jump->is_smi;
        return tsc += next_jump++->us * TICKS_PER_US;
    }
    return tsc += pass_ticks;
}

bool sensors_have(enum counter counter)
{
    return counter == COUNTER_SMI;
}

uint32_t sensors_smi_count(void)
{
    return smi_count;
}

bool block_play(struct block *block, const struct role *roles, unsigned count, uint64_t expected_ns)
{
    (void)block, (void)count, (void)expected_ns;
    roles->play(roles->argument);
    return true;
}

static int reset(void **state)
{
    (void)state;
    simulation_reset(1, 2, 1);
    simulation.options.duration_ns = 20 * NS_PER_MS;
    pass_ticks = 400;
    return 0;
}

static const char *watch(const struct jump *jumps)
{
    next_jump = jumps;
    readings = 0;
    tsc = BIT(40);
    smi_count = UINT32_MAX;
    simulate(&smi_experiment, smi_experiment.trial, 1);
    return captured_record("gaps", "");
}

static double total(const char *metric)
{
    return captured_number(captured_record("result", metric), "value");
}

static void gaps_are_told_from_smis_and_held_against_the_limit(void **state)
{
    (void)state;
    const char *gaps =
        watch((const struct jump[]){{20, true}, {150, true}, {-100, false}, {151, false}, {0}});
    assert_true(total("\"gaps\"") == 3 && total("long_gaps") == 1 && total("gap_time") == 321000);
    assert_true(total("\"smis\"") == 2 && total("smi_gaps") == 2);
    assert_true(total("longest_gap") == 151000 && total("longest_smi") == 150000);
    assert_non_null(strstr(gaps, "\"outcome\":\"fail\""));
    assert_non_null(strstr(gaps, "\"edges\":[16384,24576,"));
    assert_non_null(strstr(gaps, "\"counts\":[1,0,0,0,0,0,2]"));

    assert_non_null(strstr(watch((const struct jump[]){{150, true}, {0}}), "\"outcome\":\"pass\""));
    assert_int_equal(captured_count("note", "warning"), 0);
}

static void nothing_passes_a_limit_that_cannot_be_applied(void **state)
{
    (void)state;
    pass_ticks = 3 * TICKS_PER_US;
    simulation.options.gap_ns = 5 * NS_PER_US;
    assert_non_null(strstr(watch((const struct jump[]){{0}}), "\"outcome\":null"));
    assert_true(total("\"gaps\"") == 0);

    reset(NULL);
    clock_set_rate(UNKNOWN);
    assert_non_null(strstr(watch((const struct jump[]){{900, true}, {0}}), "\"outcome\":null"));
    assert_null(captured_record("result", "long_gaps"));
    assert_true(total("longest_gap") == 900 * TICKS_PER_US);
}

static void any_gap_lies_between_the_edges_of_its_bin(void **state)
{
    (void)state;
    struct random random = {1};
    for (unsigned i = 0; i < 10000; i++) {
        uint64_t ticks = random_next(&random) >> (1 + i % 63);
        assert_in_range(ticks, gap_bin_edge(gap_bin(ticks)), gap_bin_edge(gap_bin(ticks) + 1) - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(gaps_are_told_from_smis_and_held_against_the_limit, reset),
        cmocka_unit_test_setup(nothing_passes_a_limit_that_cannot_be_applied, reset),
        cmocka_unit_test(any_gap_lies_between_the_edges_of_its_bin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
