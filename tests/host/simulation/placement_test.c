/* The placement experiment on a simulated machine, with each effect planted, absent and reversed.
 */
#include "tests/host/simulation/simulation.h"

#include "apic/timer.h"
#include "bench/experiments/placement/placement.h"
#include "tests/host/simulation/outcomes.h"

#define PREMISE_CLAIM "idle-core-wins"
#define LOOKUPS_CLAIM "policy-speeds-lookups"
#define COMPRESSION_CLAIM "policy-speeds-compression"
#define NO_LOSS_CLAIM "policy-loses-nothing"

extern const struct experiment placement_experiment;
static const struct experiment *const tested = &placement_experiment;

/* Factors of throughput. */
static struct {
    double move, partial_load, full_load, control;
    double short_move_beyond_l1;
} planted;

const char *timer_missing(void)
{
    return NULL;
}

static void use_machine(unsigned packages, unsigned cores, unsigned threads)
{
    simulation_reset(packages, cores, threads);
    simulation.without_prepare = true;
    simulation.noise = 0.01;
}

static int reset(void **unused)
{
    (void)unused;
    use_machine(1, 4, 2);
    planted.move = planted.short_move_beyond_l1 = 1.3;
    planted.partial_load = 1.12;
    planted.full_load = planted.control = 1;
    return 0;
}

static void trial(const struct cell *cell, struct block *block)
{
    double factor = cell->is_control ? planted.control : 1;
    if (level_is(cell, "policy", "motin"))
        factor = level_number(cell, "threads") < cell->cpu_count ? planted.partial_load
                                                                 : planted.full_load;
    if (level_is(cell, "destination", "near-core") || level_is(cell, "destination", "far-core"))
        factor = level_number(cell, "burst_ns") < 100000 &&
                         level_number(cell, "working_set_bytes") > 32768
                     ? planted.short_move_beyond_l1
                     : planted.move;
    block->values[PLACEMENT_THROUGHPUT] = simulated_noisy(1e6 * factor);
}

static void planted_effects_are_confirmed(void **unused)
{
    (void)unused;
    assert_recovered(PREMISE_CLAIM, 30);
    assert_recovered(LOOKUPS_CLAIM, 12);
    assert_recovered(COMPRESSION_CLAIM, 12);
    assert_recovered(NO_LOSS_CLAIM, 0);
}

static void absent_effects_are_not_confirmed(void **unused)
{
    (void)unused;
    planted.move = planted.short_move_beyond_l1 = planted.partial_load = 1;
    assert_not_confirmed(PREMISE_CLAIM);
    assert_not_confirmed(LOOKUPS_CLAIM);
    assert_not_confirmed(COMPRESSION_CLAIM);
}

static void opposite_effects_are_refuted(void **unused)
{
    (void)unused;
    planted.move = planted.short_move_beyond_l1 = planted.partial_load = planted.full_load = 0.88;
    assert_refuted(PREMISE_CLAIM);
    assert_refuted(LOOKUPS_CLAIM);
    assert_refuted(COMPRESSION_CLAIM);
    assert_refuted(NO_LOSS_CLAIM);
}

static void the_verdict_says_where_the_winner_changes(void **unused)
{
    (void)unused;
    planted.short_move_beyond_l1 = 0.8;
    assert_run_gives(PREMISE_CLAIM, "confirmed",
                     "bursts of 10 us: move, stay from 128 KiB; bursts of 1000 us: move");
    planted.move = 0.8;
    planted.short_move_beyond_l1 = 1.3;
    assert_run_gives(PREMISE_CLAIM, "inconclusive", "stay, move from 128 KiB");
}

static void a_loss_at_full_load_or_a_bad_control_withholds_the_premise(void **unused)
{
    (void)unused;
    planted.full_load = 0.9;
    assert_run_gives(PREMISE_CLAIM, "inconclusive", "loss at full load");
    planted.full_load = 1;
    planted.control = 1.1;
    assert_run_gives(PREMISE_CLAIM, "inconclusive", "control");
    assert_verdict_is(LOOKUPS_CLAIM, "inconclusive", "control");
    assert_verdict_is(NO_LOSS_CLAIM, "inconclusive", "control");
}

static void without_smt_only_a_loss_at_any_load_is_judged(void **unused)
{
    (void)unused;
    use_machine(2, 4, 1);
    planted.partial_load = 1;
    assert_run_gives(NO_LOSS_CLAIM, "confirmed", "without SMT");
    assert_verdict_is(PREMISE_CLAIM, "not-applicable", "share a core");
    assert_verdict_is(LOOKUPS_CLAIM, "not-applicable", "share a core");
    assert_non_null(captured_record("result", "\"destination\":\"stay-idle\""));
    planted.partial_load = 0.9;
    assert_run_gives(NO_LOSS_CLAIM, "refuted", "threads=4");
    use_machine(1, 1, 2);
    assert_run_gives(NO_LOSS_CLAIM, "not-applicable", "two usable cores");
}

static void assert_roles(const struct plan *plan, const char *destination, const unsigned *cpus,
                         unsigned cpu_count)
{
    unsigned cells = 0;
    FOR_EACH_CELL (cell, plan) {
        if (!level_is(cell, "destination", destination) || cell->is_control)
            continue;
        assert_int_equal(cell->cpu_count, cpu_count);
        assert_memory_equal(cell->cpus, cpus, cpu_count * sizeof *cpus);
        cells++;
    }
    assert_int_equal(cells, 4 * 4);
}

static void a_long_run_has_every_destination_and_load(void **unused)
{
    (void)unused;
    use_machine(2, 3, 2);
    simulation.context.length = LENGTH_LONG;
    const struct plan *plan = simulate(tested, trial, 1);
    assert_roles(plan, "stay-idle", (unsigned[]){10}, 1);
    assert_roles(plan, "stay-busy", (unsigned[]){10, 11}, 2);
    assert_roles(plan, "near-core", (unsigned[]){10, 9, 11}, 3);
    assert_roles(plan, "far-core", (unsigned[]){10, 5, 11}, 3);
    cell_labelled(plan, "policy=random workload=compression threads=1");
    cell_labelled(plan, "policy=motin workload=lookups threads=3");
    cell_labelled(plan, "policy=old workload=lookups threads=12");
}

static void core_types_stay_apart_and_options_are_kept(void **unused)
{
    (void)unused;
    for (unsigned i = 0; i < 8; i++)
        simulation.machine.cpus[i].identity.core_type = CORE_PERFORMANCE;
    for (unsigned i = 0; i < 4; i++)
        simulation_add_core(CORE_EFFICIENCY, 1);
    for (uint32_t id = 1; id < 11; id++)
        simulation.options.cpus[simulation.options.cpu_count++] = id;
    simulation_name(&simulation.options.idle, "pause");
    const struct plan *plan = simulate(tested, trial, 1);

    cell_labelled(plan, "policy=motin workload=lookups threads=1 idle=pause core_type=efficiency");
    FOR_EACH_CELL (cell, plan) {
        bool is_efficient = level_is(cell, "core_type", "efficiency");
        for (unsigned i = 0; i < cell->cpu_count; i++)
            assert_in_range(cell->cpus[i], is_efficient ? 8 : 1, is_efficient ? 10 : 7);
    }
    assert_verdict_is(PREMISE_CLAIM, "confirmed", "");
}

static void a_normal_run_fits_its_share_on_any_machine(void **unused)
{
    (void)unused;
    for (unsigned cores = 1; cores <= 256; cores *= 16) {
        use_machine(2, cores, cores == 1 ? 1 : 2);
        assert_run_gives(NO_LOSS_CLAIM, "confirmed", "");
        assert_in_range(simulation.expected_ns, 15 * NS_PER_S, 25 * NS_PER_S);
    }
}

static void little_memory_costs_only_the_cells_that_need_more(void **unused)
{
    (void)unused;
    use_machine(1, 8, 2);
    simulation.without_prepare = false;
    simulation.memory_bytes = 4 << 20;
    const struct plan *plan = simulate(tested, trial, 1);
    assert_null(cell_labelled(plan, "policy=motin workload=lookups threads=8")->skipped);
    assert_non_null(cell_labelled(plan, "policy=motin workload=compression threads=16")->skipped);
    assert_verdict_is(NO_LOSS_CLAIM, "inconclusive", "too little memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(planted_effects_are_confirmed, reset),
        cmocka_unit_test_setup(absent_effects_are_not_confirmed, reset),
        cmocka_unit_test_setup(opposite_effects_are_refuted, reset),
        cmocka_unit_test_setup(the_verdict_says_where_the_winner_changes, reset),
        cmocka_unit_test_setup(a_loss_at_full_load_or_a_bad_control_withholds_the_premise, reset),
        cmocka_unit_test_setup(without_smt_only_a_loss_at_any_load_is_judged, reset),
        cmocka_unit_test_setup(a_long_run_has_every_destination_and_load, reset),
        cmocka_unit_test_setup(core_types_stay_apart_and_options_are_kept, reset),
        cmocka_unit_test_setup(a_normal_run_fits_its_share_on_any_machine, reset),
        cmocka_unit_test_setup(little_memory_costs_only_the_cells_that_need_more, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
