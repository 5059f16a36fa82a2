/* The kick experiment on a simulated machine, with each effect planted, absent and reversed. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "apic/timer.h"
#include "bench/experiments/kick/kick.h"
#include "kernel/time/clock.h"
#include "tests/host/simulation/outcomes.h"

#define TICK_CLAIM "tick-bounds-wait"
#define KICK_CLAIM "kick-helps-short-jobs"
#define SPINNER_CLAIM "spinner-costs-cycles"

extern const struct experiment kick_experiment;
static const struct experiment *const tested = &kick_experiment;

static struct {
    double longest_wait_periods; /* waits for the tick are uniform up to this */
    double stray_wait_periods;   /* one of them in a run, if set */
    double handoff_periods;      /* what a job loses by waiting for the tick */
    double ipi_ns, long_job_factor;
    double shared_factor, private_factor, control_factor;
    const char *timer_missing;
} planted;

const char *timer_missing(void)
{
    return planted.timer_missing;
}

static int reset(void **unused)
{
    (void)unused;
    simulation_reset(2, 1, 1);
    simulation.without_prepare = true;
    simulation.noise = 0.002;
    simulation.drift = 0.02;
    simulation.options.samples = 400;
    planted.longest_wait_periods = 1;
    planted.stray_wait_periods = 0;
    planted.handoff_periods = 0.5;
    planted.ipi_ns = 1000;
    planted.timer_missing = NULL;
    planted.shared_factor = 1.16;
    planted.private_factor = planted.control_factor = planted.long_job_factor = 1;
    return 0;
}

static void plant_waits(struct block *block, double period_ns)
{
    for (unsigned i = 0; i < block->samples; i++) {
        double phase = (i + random_between(block->random, 0, 999) / 1000.0) / block->samples;
        double periods = phase * planted.longest_wait_periods;
        if (period_ns && !block->is_warm_up && planted.stray_wait_periods) {
            periods = planted.stray_wait_periods;
            planted.stray_wait_periods = 0;
        }
        block_add_duration(block, WAKE_LATENCY,
                           clock_ticks_from_ns(periods * period_ns + planted.ipi_ns));
    }
}

static void trial(const struct cell *cell, struct block *block)
{
    bool ticks = level_is(cell, "wake", "tick");
    double period_ns = ticks ? 1e9 / level_number(cell, "hz") : 0;
    double job_ns = level_number(cell, "job_ns");
    double bias = cell->is_control ? planted.control_factor : 1;
    if (block->samples) {
        plant_waits(block, period_ns);
    } else if (job_ns > 0) {
        job_ns *= ticks && job_ns > 5e7 ? planted.long_job_factor : 1;
        double wait_ns = ticks ? planted.handoff_periods * period_ns + 1000 : planted.ipi_ns;
        block->values[KICK_THROUGHPUT] = simulated_noisy(bias * 1e9 / (job_ns + wait_ns));
    } else {
        double factor = level_is(cell, "idle", "hlt")      ? bias
                        : level_is(cell, "line", "shared") ? planted.shared_factor
                                                           : planted.private_factor;
        block->values[KICK_CYCLES] = simulated_noisy(9000 * factor);
    }
}

static void planted_effects_are_confirmed(void **unused)
{
    (void)unused;
    assert_recovered(TICK_CLAIM, 50);
    assert_recovered(KICK_CLAIM, 0.5);
    assert_recovered(SPINNER_CLAIM, 16);
}

static void absent_effects_are_refuted(void **unused)
{
    (void)unused;
    planted.longest_wait_periods = planted.handoff_periods = 0;
    planted.shared_factor = 1;
    assert_refuted(TICK_CLAIM);
    assert_refuted(KICK_CLAIM);
    assert_refuted(SPINNER_CLAIM);
}

static void opposite_effects_are_refuted(void **unused)
{
    (void)unused;
    planted.longest_wait_periods = 2;
    planted.ipi_ns = 900000;
    planted.shared_factor = planted.private_factor = 0.84;
    assert_refuted(TICK_CLAIM);
    assert_refuted(KICK_CLAIM);
    assert_refuted(SPINNER_CLAIM);
}

/* Half a millisecond is 1% of 50 ms. */
static void the_crossover_is_where_the_wait_is_one_percent(void **unused)
{
    (void)unused;
    simulation.noise = simulation.drift = 0;
    assert_run_gives(KICK_CLAIM, "confirmed", "under 1% from about 50 ms");
    simulation.options.hz[simulation.options.hz_count++] = 10000;
    assert_run_gives(KICK_CLAIM, "confirmed", "under 1% from about 5 ms");
    simulation.noise = 0.05;
    for (unsigned seed = 1; seed <= 5; seed++) {
        simulate(tested, trial, seed);
        struct captured_verdict verdict = captured_verdict(KICK_CLAIM);
        assert_int_equal(strstr(verdict.reason, "from about") != NULL, verdict.effect.high < 1);
    }
}

static void partial_evidence_is_inconclusive(void **unused)
{
    (void)unused;
    planted.stray_wait_periods = 1.5;
    planted.long_job_factor = 1.03;
    planted.shared_factor = 1.05;
    assert_run_gives(TICK_CLAIM, "inconclusive", "late or lost");
    assert_verdict_is(KICK_CLAIM, "inconclusive", "not shown to lie within 1%");
    assert_verdict_is(SPINNER_CLAIM, "inconclusive", "neither none nor near");

    simulation.options.samples = 30;
    simulation.options.hz[simulation.options.hz_count++] = 100;
    assert_run_gives(TICK_CLAIM, "inconclusive", "more samples=");
    assert_verdict_is(KICK_CLAIM, "inconclusive", "length=long");
}

static void a_control_that_differs_blocks_the_verdicts(void **unused)
{
    (void)unused;
    planted.control_factor = 1.05;
    assert_run_gives(KICK_CLAIM, "inconclusive", "control");
    assert_verdict_is(SPINNER_CLAIM, "inconclusive", "control");
}

static void what_the_machine_lacks_is_not_applicable(void **unused)
{
    (void)unused;
    simulation_reset(1, 1, 1);
    simulation.without_prepare = true;
    assert_run_gives(KICK_CLAIM, "not-applicable", "two usable CPUs");
    simulation_add_core(CORE_UNIFORM, 1);
    simulation.machine.cpus[1].core = 0;
    assert_run_gives(SPINNER_CLAIM, "not-applicable", "two usable cores");

    simulation.machine.cpus[1].core = 1;
    planted.timer_missing = "the APIC timer never interrupts";
    assert_run_gives(TICK_CLAIM, "not-applicable", "never interrupts");
    assert_verdict_is(KICK_CLAIM, "not-applicable", "never interrupts");
    assert_non_null(captured_record("result", "\"wake\":\"store\""));

    clock_set_rate(UNKNOWN);
    assert_run_gives(TICK_CLAIM, "not-applicable", "reference clock");
}

static void options_choose_the_cells(void **unused)
{
    (void)unused;
    simulation_reset(2, 2, 2);
    simulation.without_prepare = true;
    simulation.options.cpus[simulation.options.cpu_count++] = 3;
    simulation.options.cpus[simulation.options.cpu_count++] = 6;
    simulation.options.hz[simulation.options.hz_count++] = 250;
    simulation_name(&simulation.options.wake, "tick");
    simulation_name(&simulation.options.skip, "spin");
    const struct plan *plan = simulate(tested, trial, 1);

    cell_labelled(plan, "idle=hlt wake=tick hz=250");
    FOR_EACH_CELL (cell, plan) {
        assert_true(level_is(cell, "idle", "hlt"));
        assert_true(level_is(cell, "wake", "tick"));
        assert_true(cell->cpus[0] == 3 && cell->cpus[1] == 6);
    }
    assert_verdict_is(KICK_CLAIM, "inconclusive", "options");
}

static void a_long_run_has_every_factor_and_keeps_core_types_apart(void **unused)
{
    (void)unused;
    simulation_reset(2, 2, 2);
    for (unsigned i = 0; i < simulation.machine.cpu_count; i++)
        simulation.machine.cpus[i].identity.core_type = CORE_PERFORMANCE;
    simulation_add_core(CORE_EFFICIENCY, 1);
    simulation_add_core(CORE_EFFICIENCY, 1);
    simulation_add_mwait(0, "C1");
    simulation.without_prepare = true;
    simulation.options.samples = 20;
    simulation.context.length = LENGTH_LONG;
    const struct plan *plan = simulate(tested, trial, 1);

    cell_labelled(plan, "idle=mwait-c1 wake=store gap_ns=1000 core_type=performance");
    cell_labelled(plan, "idle=pause wake=store hz=100 job_ns=1000 core_type=performance");
    cell_labelled(plan, "idle=hlt wake=tick hz=100 job_ns=1000000000 core_type=performance");
    cell_labelled(plan, "idle=hlt wake=ipi distance=sibling core_type=performance");
    cell_labelled(plan, "idle=spin line=shared distance=package core_type=performance");
    const struct cell *efficient = cell_labelled(
        plan, "idle=spin-hlt wake=ipi hz=1000 job_ns=1000 distance=core core_type=efficiency");
    assert_true(efficient->cpus[0] == 8 && efficient->cpus[1] == 9);
}

static void a_normal_run_fits_its_share_on_any_machine(void **unused)
{
    (void)unused;
    for (unsigned cores = 1; cores <= 256; cores *= 16) {
        simulation_reset(2, cores, cores == 1 ? 1 : 2);
        simulation_add_mwait(0, "C1");
        simulation.without_prepare = true;
        simulation.noise = 0.002;
        assert_run_gives(TICK_CLAIM, "confirmed", "");
        assert_in_range(simulation.expected_ns, 15 * NS_PER_S, 25 * NS_PER_S);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(planted_effects_are_confirmed, reset),
        cmocka_unit_test_setup(absent_effects_are_refuted, reset),
        cmocka_unit_test_setup(opposite_effects_are_refuted, reset),
        cmocka_unit_test_setup(the_crossover_is_where_the_wait_is_one_percent, reset),
        cmocka_unit_test_setup(partial_evidence_is_inconclusive, reset),
        cmocka_unit_test_setup(a_control_that_differs_blocks_the_verdicts, reset),
        cmocka_unit_test_setup(what_the_machine_lacks_is_not_applicable, reset),
        cmocka_unit_test_setup(options_choose_the_cells, reset),
        cmocka_unit_test_setup(a_long_run_has_every_factor_and_keeps_core_types_apart, reset),
        cmocka_unit_test_setup(a_normal_run_fits_its_share_on_any_machine, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
