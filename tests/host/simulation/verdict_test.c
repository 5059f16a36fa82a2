/* The rules that every verdict follows, on the smallest experiment that has one. */
#include "tests/host/simulation/simulation.h"

#include <string.h>

#include "bench/output/verdict.h"

#define MARGIN 2
#define SEEDS 100

static const struct claim claim = {"b-is-faster", "B is faster", "Anon 1999", "%", 4, 6, false};
static double gain;

static void plan_pair(struct plan *plan)
{
    struct cell cell = {.block_ns = plan_block_ns(plan)};
    cell_add_factor(&cell, "variant", "a");
    cell.baseline = plan_add(plan, &cell, 0);
    cell.factors[0].text = "b";
    plan_add(plan, &cell, 0);
}

static void judge_pair(const struct plan *plan)
{
    struct estimate effect = percent_above(plan->last, plan->first, 0);
    verdict_give(plan, &claim, outcome_against(effect, MARGIN), effect, "the margin is %d%%",
                 MARGIN);
}

static const struct experiment pair = {
    .name = "pair",
    .metrics = {{.name = "throughput", .unit = "work/s"}},
    .plan = plan_pair,
    .judge = judge_pair,
};

static void trial(const struct cell *cell, struct block *block)
{
    block->values[0] = simulated_noisy(1000 + (level_is(cell, "variant", "b") ? 10 * gain : 0));
}

static int reset(void **state)
{
    (void)state;
    simulation_reset(1, 2, 1);
    gain = 5;
    return 0;
}

static void outcomes_follow_the_margin(void **state)
{
    (void)state;
    struct verdict_counts counts = simulate_seeds(&pair, trial, SEEDS, claim.name, gain);
    assert_in_range(counts.confirmed, 95, SEEDS);
    assert_in_range(counts.covered, 88, SEEDS - 1);
    gain = MARGIN;
    assert_in_range(simulate_seeds(&pair, trial, SEEDS, claim.name, gain).inconclusive, 88, SEEDS);
    gain = 0;
    assert_in_range(simulate_seeds(&pair, trial, SEEDS, claim.name, gain).refuted, 90, SEEDS);
}

static void the_sentence_holds_effect_interval_and_published_figure(void **state)
{
    (void)state;
    const struct plan *plan = simulate(&pair, trial, 1);
    captured_clear();
    verdict_give(plan, &claim, CONFIRMED, (struct estimate){5.25, 4.5, 6}, "it is %s", "so");
    assert_string_equal(captured_text(), "\nB is faster (Anon 1999 found 4 to 6%): confirmed, "
                                         "5.25% (4.5 to 6). Reason: it is so.\n");
    assert_string_equal(captured_summary(), "B is faster: confirmed, 5.25% (4.5 to 6)\n");
    assert_true(captured_number(captured_record("verdict", ""), "published_high") == 6);
}

static void virtual_machines_and_failed_checks_settle_nothing(void **state)
{
    (void)state;
    static const struct {
        unsigned flag;
        const char *reason;
    } cases[] = {{FLAG_VIRTUAL, "virtual machine"}, {FLAG_CHECK_FAILED, "self-check"}};
    for (unsigned i = 0; i < 2 * COUNT_OF(cases); i++) {
        simulation.context.flags = cases[i / 2].flag;
        simulation.machine.is_guest = cases[i / 2].flag == FLAG_VIRTUAL;
        gain = i % 2 ? 20 : -20;
        const struct plan *plan = simulate(&pair, trial, 1);
        struct captured_verdict verdict = captured_verdict(claim.name);
        assert_string_equal(verdict.outcome, "inconclusive");
        assert_non_null(strstr(verdict.reason, cases[i / 2].reason));
        assert_float_equal(verdict.effect.value, gain, 2);

        captured_clear();
        verdict_not_applicable(plan, &claim, "there is no B");
        verdict = captured_verdict(claim.name);
        assert_string_equal(verdict.outcome, "not-applicable");
        assert_string_equal(verdict.reason, "there is no B");
        assert_false(is_known(verdict.effect.value));
    }
}

static void no_effect_needs_the_whole_interval_inside_the_margin(void **state)
{
    (void)state;
    assert_true(lies_within((struct estimate){0, -0.9, 0.9}, 1));
    assert_false(lies_within((struct estimate){0, -1.1, 0.9}, 1));
    assert_false(lies_within((struct estimate){0, -0.9, 1.1}, 1));
    struct estimate one_block = {0, UNKNOWN, UNKNOWN};
    assert_false(lies_within(one_block, 1) || overlaps(one_block, -1, 1));
    assert_int_equal(outcome_against(one_block, 1), INCONCLUSIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(outcomes_follow_the_margin, reset),
        cmocka_unit_test_setup(the_sentence_holds_effect_interval_and_published_figure, reset),
        cmocka_unit_test_setup(virtual_machines_and_failed_checks_settle_nothing, reset),
        cmocka_unit_test(no_effect_needs_the_whole_interval_inside_the_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
