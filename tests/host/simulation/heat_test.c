/* The heat experiment, with its real trial, over a model of Boers's two Celerons. */
#include "tests/host/simulation/simulation.h"

#include <math.h>
#include <string.h>

#include "apic/timer.h"
#include "bench/experiments/heat/heat.h"
#include "kernel/time/clock.h"

#define SEEDS 100
#define LONG_SEEDS 30
#define COST "hlt-costs-time"
#define COOLING "hlt-cools"
#define NS_PER_CUBE 100

static struct {
    double cost, cost_in_cache; /* HLT's, in percent */
    double drop;                /* of the steady temperature, while the other CPU halts */
    double lag_s, room_per_hour, twin_warmth;
    bool has_thermometer;
    unsigned wrong_order;
    double celsius, seconds;
} model;

const char *timer_missing(void)
{
    return NULL;
}

/* The thermometer lags, jitters and counts half degrees. */
static void warm(const struct cell *cell, struct block *block, double seconds)
{
    bool halts = cell->idle->depth != DEPTH_SPIN;
    if (block->is_warm_up)
        model.seconds = 0;
    model.seconds += seconds;
    double steady = 50 - halts * model.drop + cell->is_control * model.twin_warmth +
                    model.room_per_hour * model.seconds / 3600;
    model.celsius = steady + (model.celsius - steady) * exp(-seconds / model.lag_s);
    if (model.has_thermometer)
        simulated_celsius(block, round(2 * model.celsius + 0.4 * simulated_normal()) / 2);
    simulated_evidence(block, COUNTER_PACKAGE_ENERGY, halts ? 25 : 40);
}

struct spell heat_spell(const struct cell *cell, struct block *block, uint64_t ns)
{
    const struct heat_setup *setup = cell->setup;
    struct spell spell = {.seconds = ns / 1e9, .irq7 = level_is(cell, "idle", "hlt")};
    if (setup->order) {
        double cost = setup->order > 64 ? model.cost : model.cost_in_cache;
        double each_s = simulated_noisy(pow(setup->order, 3) * NS_PER_CUBE / 1e9) *
                        (1 + (cell->idle->depth == DEPTH_SPIN ? 0 : cost / 100));
        spell.solutions = ceil(spell.seconds / each_s);
        spell.seconds = spell.solutions * each_s;
        spell.residual = 1e-13;
        block->wrong_answer = setup->order == model.wrong_order;
    }
    warm(cell, block, spell.seconds);
    return spell;
}

/* Allocating is tested once: clearing 138 MB on every run would be slow. */
static bool really_allocates;

static void prepare(struct plan *plan)
{
    static struct heat_curve curves[16];
    unsigned used = 0;
    if (really_allocates) {
        heat_experiment.prepare(plan);
        return;
    }
    FOR_EACH_CELL (cell, plan) {
        struct heat_setup *setup = cell->setup;
        if (!cell->skipped && setup->may_settle && cell->block_ns >= THERMAL_BLOCK_NS)
            setup->curve = &curves[used++];
    }
}

static struct experiment heat;

static int reset(void **state)
{
    (void)state;
    simulation_reset(2, 1, 1);
    for (unsigned i = 0; i < 2; i++)
        simulation.machine.cpus[i].identity.has.invariant_tsc = false;
    clock_set_rate(400e6);
    memset(&model, 0, sizeof model);
    model.cost = model.cost_in_cache = 4.7;
    model.drop = 5;
    model.lag_s = 40;
    model.room_per_hour = 0.5;
    model.has_thermometer = true;
    model.celsius = 30;
    really_allocates = false;
    heat = heat_experiment;
    heat.prepare = prepare;
    return 0;
}

/* Blocks of minutes scatter less than those of a fraction of a second. */
static void make_long(void)
{
    simulation.context.length = LENGTH_LONG;
    simulation.noise = 0.001;
}

static const struct plan *expect(const char *claim, const char *outcome, const char *reason)
{
    const struct plan *plan = simulate(&heat, heat_trial, 1);
    assert_verdict_is(claim, outcome, reason);
    return plan;
}

static void boers_cost_is_recovered_and_confirmed(void **state)
{
    (void)state;
    struct verdict_counts counts = simulate_seeds(&heat, heat_trial, SEEDS, COST, model.cost);
    assert_in_range(counts.confirmed, SEEDS * 9 / 10, SEEDS);
    assert_in_range(counts.covered, SEEDS * 85 / 100, SEEDS);
    assert_verdict_is(COOLING, "inconclusive", "length=long");
    make_long();
    counts = simulate_seeds(&heat, heat_trial, LONG_SEEDS, COST, model.cost);
    assert_in_range(counts.confirmed, LONG_SEEDS * 9 / 10, LONG_SEEDS);
}

static void no_cost_and_passes_gain_are_refuted(void **state)
{
    (void)state;
    model.cost = model.cost_in_cache = 0;
    struct verdict_counts counts = simulate_seeds(&heat, heat_trial, SEEDS, COST, 0);
    assert_in_range(counts.confirmed, 0, SEEDS / 20);
    assert_in_range(counts.refuted, SEEDS * 2 / 3, SEEDS);
    model.cost = model.cost_in_cache = -4.65;
    assert_int_equal(simulate_seeds(&heat, heat_trial, SEEDS, COST, 0).refuted, SEEDS);
}

static void another_cost_than_his_is_inconclusive(void **state)
{
    (void)state;
    model.cost_in_cache = 0;
    expect(COST, "inconclusive", "of 2 orders, 1 are");
    model.cost = model.cost_in_cache = 20;
    expect(COST, "inconclusive", "and 0 of those");
}

static void boers_cooling_is_recovered_and_confirmed(void **state)
{
    (void)state;
    make_long();
    struct verdict_counts counts = simulate_seeds(&heat, heat_trial, LONG_SEEDS, COOLING, 5);
    assert_in_range(counts.confirmed, LONG_SEEDS * 9 / 10, LONG_SEEDS);
    assert_in_range(counts.covered, LONG_SEEDS * 8 / 10, LONG_SEEDS);
}

static void no_cooling_and_warming_are_refuted(void **state)
{
    (void)state;
    make_long();
    model.drop = 0;
    struct verdict_counts counts = simulate_seeds(&heat, heat_trial, LONG_SEEDS, COOLING, 0);
    assert_in_range(counts.confirmed, 0, LONG_SEEDS / 20);
    assert_in_range(counts.refuted, LONG_SEEDS * 9 / 10, LONG_SEEDS);
    model.drop = -5;
    expect(COOLING, "refuted", "below 1 C");
}

static void drift_and_lag_leave_cooling_inconclusive(void **state)
{
    make_long();
    model.twin_warmth = 6;
    expect(COOLING, "inconclusive", "control's drift");
    reset(state);
    make_long();
    model.drop = 0;
    simulation_name(&simulation.options.idle, "spin");
    simulation_name(&simulation.options.idle, "hlt");
    simulation.options.block_ns = THERMAL_BLOCK_NS;
    model.lag_s = 100;
    model.room_per_hour = 120;
    const struct plan *plan = simulate(&heat, heat_trial, 1);
    assert_true(plan->first->flags & FLAG_UNSETTLED);
    assert_string_equal(captured_verdict(COOLING).outcome, "inconclusive");
}

static void a_block_lasts_until_it_has_settled(void **state)
{
    (void)state;
    make_long();
    model.lag_s = 100;
    model.room_per_hour = 0;
    const struct plan *plan = simulate(&heat, heat_trial, 1);
    const struct cell *halt = cell_labelled(plan, "idle=hlt worker=pinned order=64 hz=100");
    assert_float_equal(halt->series[HEAT_TEMPERATURE].estimate.value, 45, 0.5);
    assert_float_equal(halt->series[HEAT_TEMPERATURE].versus.value, -5, 0.7);
    assert_non_null(captured_record("series", "\"idle\":\"hlt\",\"worker\":\"none\""));
}

static void the_figures_are_per_cube_and_per_solution(void **state)
{
    (void)state;
    simulation.noise = simulation.drift = 0;
    const struct plan *plan = simulate(&heat, heat_trial, 1);
    const struct series *series =
        cell_labelled(plan, "idle=hlt worker=pinned order=130 hz=100")->series;
    assert_float_equal(series[HEAT_TIME].estimate.value, 104.7, 1e-4);
    assert_float_equal(series[HEAT_POWER].estimate.value, 25, 1e-4);
    assert_float_equal(series[HEAT_ENERGY].estimate.value, 25 * 104.7e-9 * pow(130, 3), 1e-4);
    assert_true(series[HEAT_IRQ7].estimate.value == USUAL_BLOCKS);
    assert_non_null(strstr(captured_text(), "1e-13"));
}

static void his_sizes_fit_his_memory_and_larger_ones_are_skipped(void **state)
{
    (void)state;
    make_long();
    really_allocates = true;
    simulation.memory_bytes = 250 << 20;
    const struct plan *plan = expect(COST, "confirmed", "up to 2400");
    assert_int_equal(cell_labelled(plan, "idle=hlt worker=pinned order=1500 hz=100")->block_count,
                     3);
    assert_verdict_is(COOLING, "confirmed", "reverses");
    simulation.memory_bytes = 12 << 20;
    expect(COST, "confirmed", "up to 500");
    assert_int_equal(captured_count("skip", "too little memory"), 4);
}

static void a_wrong_answer_is_an_error_and_no_sample(void **state)
{
    (void)state;
    model.wrong_order = 130;
    simulate(&heat, heat_trial, 1);
    assert_int_equal(captured_count("error", "wrong answer"), 2);
    assert_null(captured_record("result", "\"order\":130"));
}

static void machines_without_the_means_are_told_so(void **state)
{
    (void)state;
    model.has_thermometer = false;
    expect(COOLING, "not-applicable", "no thermometer");
    simulation_reset(1, 1, 2);
    expect(COST, "not-applicable", "no second usable core");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(boers_cost_is_recovered_and_confirmed, reset),
        cmocka_unit_test_setup(no_cost_and_passes_gain_are_refuted, reset),
        cmocka_unit_test_setup(another_cost_than_his_is_inconclusive, reset),
        cmocka_unit_test_setup(boers_cooling_is_recovered_and_confirmed, reset),
        cmocka_unit_test_setup(no_cooling_and_warming_are_refuted, reset),
        cmocka_unit_test_setup(drift_and_lag_leave_cooling_inconclusive, reset),
        cmocka_unit_test_setup(a_block_lasts_until_it_has_settled, reset),
        cmocka_unit_test_setup(the_figures_are_per_cube_and_per_solution, reset),
        cmocka_unit_test_setup(his_sizes_fit_his_memory_and_larger_ones_are_skipped, reset),
        cmocka_unit_test_setup(a_wrong_answer_is_an_error_and_no_sample, reset),
        cmocka_unit_test_setup(machines_without_the_means_are_told_so, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
