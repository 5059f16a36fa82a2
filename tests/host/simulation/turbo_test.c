/* The turbo experiment, with its real trial, over a model of Motin's Core i5 650. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "apic/timer.h"
#include "bench/experiments/turbo/turbo.h"
#include "bench/meters/wake_block.h"
#include "idle/dispatch/dispatch.h"
#include "kernel/settings/settings.h"
#include "kernel/settings/turbo.h"

#define SEEDS 100
#define CLAIM "deep-sleep-buys-turbo"
#define MOTINS_GAIN 2.7
#define NEVER UINT32_MAX

static struct {
    double gain; /* in percent, while the other cores sleep deeply without a tick */
    double halving_hz;
    double residency;
    bool gain_is_cache, gain_survives_switch; /* so that it is not turbo's */
    bool is_held_back;                        /* at the base clock, by heat */
    enum turbo_state state;
    const char *obstacle;
    unsigned refuses_off, refuses_on, stalls_in_block; /* a CPU, a CPU, a count of blocks */
    bool is_off[MAX_CPUS];
    unsigned running_cpu, blocks_while_off;
} model;

const char *timer_missing(void)
{
    return NULL;
}

enum turbo_state settings_turbo_state(void)
{
    return model.state;
}

const char *settings_turbo_obstacle(void)
{
    return model.obstacle;
}

bool settings_switch_turbo(bool on)
{
    if (model.running_cpu == (on ? model.refuses_on : model.refuses_off))
        return false;
    model.is_off[model.running_cpu] = !on;
    return true;
}

const char *team_run(const struct role *roles, unsigned count, uint64_t expected_ns)
{
    (void)expected_ns;
    assert_int_equal(count, 1);
    model.running_cpu = roles->cpu;
    roles->play(roles->argument);
    return NULL;
}

static unsigned cpus_without_turbo(void)
{
    unsigned count = 0;
    for (unsigned i = 0; i < simulation.machine.cpu_count; i++)
        count += model.is_off[i];
    return count;
}

double shift_throughput(const struct cell *cell, struct block *block)
{
    const struct shift *shift = cell->setup;
    bool is_off = level_is(cell, "turbo", "off"), is_deep = cell->idle->depth >= DEPTH_PORT;
    assert_int_equal(cpus_without_turbo(), is_off ? simulation.machine.cpu_count : 0);
    if (is_off && ++model.blocks_while_off == model.stalls_in_block)
        block->failure = "a CPU stalled";

    double gain = is_deep && (!is_off || model.gain_survives_switch)
                      ? model.gain / 100 / (1 + shift->hz / model.halving_hz)
                      : 0;
    double mhz = simulated_noisy(is_off || model.is_held_back ? 3200 : 3333) *
                 (model.gain_is_cache ? 1 : 1 + gain);
    simulated_evidence(block, COUNTER_APERF, mhz);
    block->evidence.near_limit = model.is_held_back;
    if (block->cell_evidence)
        block->cell_evidence->near_limit = model.is_held_back;
    if (is_known(model.residency))
        simulated_evidence(block, COUNTER_CORE_C6, is_deep ? model.residency : 0);
    return shift->workers * mhz * (model.gain_is_cache ? 1 + gain : 1);
}

void wake_block_by_waker(struct wake_block *run)
{
    int64_t ns = run->setup->idle->depth >= DEPTH_PORT ? 80000 : 1000;
    for (; run->timed < run->block->samples; run->timed++)
        for (unsigned metric = 0; metric < WAKE_METRIC_COUNT; metric++)
            block_add_duration(run->block, metric, (ns + metric) * SIMULATED_TSC_HZ / NS_PER_S);
}

static void build(unsigned packages, unsigned cores, unsigned threads)
{
    simulation_reset(packages, cores, threads);
    simulation_add_mwait(0x00, "C1");
    simulation_add_mwait(0x10, "C3");
    simulation_add_mwait(0x20, "C6");
    simulation.without_prepare = true;
    simulation.noise = 0.002; /* three times the scatter of Motin's own timings */
}

static int reset(void **state)
{
    (void)state;
    build(1, 2, 2);
    memset(&model, 0, sizeof model);
    model.gain = MOTINS_GAIN;
    model.halving_hz = 1700; /* he had 1.7% left at 1000 Hz */
    model.residency = 98;
    model.state = TURBO_ON;
    model.refuses_off = model.refuses_on = NEVER;
    return 0;
}

static struct verdict_counts over_seeds(void)
{
    return simulate_seeds(&turbo_experiment, turbo_trial, SEEDS, CLAIM, model.gain);
}

static const struct plan *expect(const char *outcome, const char *reason)
{
    const struct plan *plan = simulate(&turbo_experiment, turbo_trial, 1);
    assert_verdict_is(CLAIM, outcome, reason);
    return plan;
}

static void motins_effect_is_recovered_and_confirmed(void **state)
{
    (void)state;
    struct verdict_counts counts = over_seeds();
    assert_in_range(counts.confirmed, SEEDS * 9 / 10, SEEDS);
    assert_in_range(counts.covered, SEEDS * 85 / 100, SEEDS);
    expect("confirmed", "a wake-up of 80 us");
    assert_true(captured_number(captured_record("result", "\"latency\""), "value") == 1000);
}

static void no_effect_and_the_opposite_are_refuted(void **state)
{
    (void)state;
    model.gain = 0;
    struct verdict_counts counts = over_seeds();
    assert_in_range(counts.confirmed, 0, SEEDS / 20);
    assert_in_range(counts.refuted, SEEDS * 8 / 10, SEEDS);
    model.gain = -MOTINS_GAIN;
    assert_int_equal(over_seeds().refuted, SEEDS);
}

static void a_gain_with_another_cause_is_inconclusive(void **state)
{
    model.gain_is_cache = true;
    expect("inconclusive", "clock is not clearly faster");
    reset(state);
    model.gain_survives_switch = true;
    expect("inconclusive", "vanish with turbo off");
    reset(state);
    model.halving_hz = 1e12;
    expect("inconclusive", "do not clearly shrink");
}

static void without_evidence_nothing_is_settled(void **state)
{
    for (unsigned i = 0; i < 2; i++) {
        reset(state);
        model.gain = i * MOTINS_GAIN;
        model.residency = UNKNOWN;
        expect("inconclusive", "no counter");
        model.residency = 10;
        expect("inconclusive", "less than half");
        model.residency = 98;
        model.obstacle = "pstate=firmware leaves the clock alone";
        expect("inconclusive", model.obstacle);
    }
}

static void machines_without_the_means_are_told_so(void **state)
{
    model.state = TURBO_ABSENT;
    model.obstacle = "this CPU has no turbo that we can switch";
    expect("not-applicable", model.obstacle);
    assert_int_equal(captured_count("skip", model.obstacle), 2);
    reset(state);
    build(1, 1, 2);
    expect("not-applicable", "no second usable core");
    simulation_reset(1, 2, 1);
    expect("not-applicable", "deeper than C1");
}

static void ticks_are_skipped_in_states_that_stop_the_timer(void **state)
{
    (void)state;
    struct idle_method *c6 = &simulation.catalog.methods[simulation.catalog.count - 1];
    c6->stops_timer = true;
    expect("confirmed", "mwait-c3");
    c6[-1].stops_timer = true;
    const struct plan *plan = expect("inconclusive", "no higher tick rate");
    assert_non_null(cell_labelled(plan, "idle=mwait-c6 hz=100 workers=1")->skipped);
}

static void turbo_is_restored_after_a_stall_or_a_refusal(void **state)
{
    model.stalls_in_block = 5;
    expect("inconclusive", "not measured with turbo off");
    assert_int_equal(cpus_without_turbo(), 0);
    reset(state);
    model.refuses_off = 2;
    expect("inconclusive", "not measured with turbo off");
    assert_int_equal(cpus_without_turbo(), 0);
    assert_int_equal(captured_count("skip", "could not be switched off"), 2);
}

/* shift_throughput() above fails if a block runs with turbo not as its cell says. */
static void no_block_is_measured_while_turbo_is_stuck_off(void **state)
{
    (void)state;
    model.refuses_on = 1;
    expect("inconclusive", "could not be switched back on");
    assert_int_equal(cpus_without_turbo(), 1);
    assert_int_equal(captured_count("note", "later results may lack it"), 1);
    model.refuses_on = NEVER;
    expect("confirmed", "");
}

static void workers_have_their_cores_to_themselves(void **state)
{
    (void)state;
    build(2, 6, 2);
    simulation.context.length = LENGTH_LONG;
    model.obstacle = "safe=on leaves the clock alone";
    const struct plan *plan = simulate(&turbo_experiment, turbo_trial, 1);
    static const unsigned two_of_six[] = {0, 2, 4, 5, 6, 7, 8, 9, 10, 11};
    const struct cell *cell = cell_labelled(plan, "idle=mwait-c6 hz=0 workers=2");
    assert_int_equal(cell->cpu_count, COUNT_OF(two_of_six));
    assert_memory_equal(cell->cpus, two_of_six, sizeof two_of_six);
    assert_int_equal(cell_labelled(plan, "idle=hlt hz=0 workers=6")->cpu_count, 6);
    assert_int_equal(cell_labelled(plan, "idle=mwait-c3 hz=10000 workers=1")->block_ns,
                     3 * NS_PER_S);
}

static void a_throttled_machine_refutes_nothing_and_is_flagged(void **state)
{
    (void)state;
    model.gain = 0;
    model.is_held_back = true;
    expect("inconclusive", "turbo engaged");
    assert_verdict_is(CLAIM, "inconclusive", "may have throttled");
    assert_non_null(strstr(captured_record("result", "\"throughput\""), "[\"hot\"]"));
    assert_int_equal(captured_count("note", "pauses to cool"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(motins_effect_is_recovered_and_confirmed, reset),
        cmocka_unit_test_setup(no_effect_and_the_opposite_are_refuted, reset),
        cmocka_unit_test_setup(a_gain_with_another_cause_is_inconclusive, reset),
        cmocka_unit_test_setup(without_evidence_nothing_is_settled, reset),
        cmocka_unit_test_setup(machines_without_the_means_are_told_so, reset),
        cmocka_unit_test_setup(ticks_are_skipped_in_states_that_stop_the_timer, reset),
        cmocka_unit_test_setup(turbo_is_restored_after_a_stall_or_a_refusal, reset),
        cmocka_unit_test_setup(no_block_is_measured_while_turbo_is_stuck_off, reset),
        cmocka_unit_test_setup(workers_have_their_cores_to_themselves, reset),
        cmocka_unit_test_setup(a_throttled_machine_refutes_nothing_and_is_flagged, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
