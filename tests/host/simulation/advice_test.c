/* The advice, on machines where the right advice is known. */
#include "tests/host/simulation/simulation.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench/experiments/sibling/sibling.h"
#include "kernel/log/record.h"
#include "tests/host/simulation/sleeping_machine.h"

static const char *piece(const char *topic)
{
    char needle[64];
    snprintf(needle, sizeof needle, "\"topic\":\"%s\"", topic);
    return captured_record("advice", needle);
}

#define assert_choice(topic, choice, weak)                                                         \
    assert_holds(piece(topic), "\"choice\":\"" choice "\",\"weak\":" #weak)

static void assert_cited_last(const char *topic, const char *record)
{
    char cited[16];
    snprintf(cited, sizeof cited, ",%.0f]", captured_number(record, "seq"));
    assert_holds(piece(topic), cited);
}

static void the_deepest_state_is_advised_from_its_break_even(void **state)
{
    (void)state;
    run(&depth_experiment, 1);
    assert_choice("idle", "mwait-c6", false);
    assert_holds(piece("idle"), "For short waits use mwait-c1");
    assert_float_equal(strtod(strstr(piece("idle"), "waits over ") + 11, NULL), 400, 10);
    assert_holds(piece("idle"), "cx_lowest=C3");
    assert_holds(captured_summary(), "Advice: mwait-c6 for waits over ");
    assert_null(piece("budget"));
    assert_cited_last("idle", captured_record("state", "mwait-c6"));
}

static void without_energy_figures_the_deep_state_is_weak_advice(void **state)
{
    (void)state;
    run(&wake_experiment, 1);
    assert_choice("idle", "mwait-c6", true);
    assert_holds(piece("idle"), "run=depth");
}

static void states_that_are_demoted_lossy_or_no_cheaper_are_passed_over(void **state)
{
    (void)state;
    planted[C6].is_demoted = true;
    run(&depth_experiment, 1);
    assert_choice("idle", "mwait-c3", true);
    assert_holds(piece("idle"), "Linux: the default");

    planted[C6].is_demoted = false;
    planted[C6].loses_ipis = true;
    run(&depth_experiment, 1);
    assert_choice("idle", "mwait-c3", false);
    assert_holds(piece("idle"), "Avoid mwait-c6, which lost wake-ups");
    assert_holds(piece("idle"), "deeper than MWAIT 0x10");
    assert_holds(piece("idle"), "cx_lowest=C2");

    planted[C6].loses_ipis = false;
    planted[C6].watts = planted[C3].watts = planted[HLT].watts;
    run(&depth_experiment, 1);
    assert_choice("idle", "mwait-c1", false);
    assert_holds(piece("idle"), "No saving showed in mwait-c6");
}

static void a_budget_is_met_by_the_tail_of_the_slowest_kind_of_wake(void **state)
{
    (void)state;
    static const struct {
        uint64_t budget_ns;
        const char *choice, *setting;
    } cases[] = {
        {200000, "\"mwait-c6\",\"weak\":false", "Linux: the default"},
        {100000, "\"mwait-c3\",\"weak\":false", "MWAIT 0x10"},        /* the package takes 120 us */
        {30000, "\"mwait-c1\",\"weak\":false", "machdep.idle=mwait"}, /* C3's tail is 35 us */
        {4000, "\"pause\",\"weak\":false", "idle=poll"},
        {50, "\"none\"", "No method"},
    };
    planted[C3].tail_ns = 15000;
    planted[C6].lead_ns = 60000;
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        simulation.options.budget_ns = cases[i].budget_ns;
        run(&depth_experiment, 1);
        assert_holds(piece("budget"), cases[i].choice);
        assert_holds(piece("budget"), cases[i].setting);
        if (i < 3)
            assert_holds(piece("idle"), cases[i].choice);
        else
            assert_true(!piece("idle") && !piece("spin"));
    }
}

static void a_budget_met_on_thin_evidence_says_so(void **state)
{
    (void)state;
    simulation.options.budget_ns = 100 * NS_PER_US;
    run(&wake_experiment, 1);
    assert_choice("budget", "mwait-c6", true);
    assert_holds(piece("budget"), "every CPU asleep");
    simulation_name(&simulation.options.wake, "timer");
    run(&wake_experiment, 1);
    assert_holds(piece("budget"), "may wake it early");
    simulation.options.samples = 20;
    run(&wake_experiment, 1);
    assert_holds(piece("budget"), "fewer than 100 samples");
}

static void spin_for_as_long_as_a_sleep_would_add(void **state)
{
    (void)state;
    run(&wake_experiment, 1);
    assert_choice("spin", "spin", false);
    assert_holds(piece("spin"), "about 1.8");
    planted[C1].exit_ns = 300;
    run(&wake_experiment, 1);
    assert_choice("spin", "sleep", false);
}

static void a_store_is_advised_unless_it_is_slow_or_lost_or_mwait_is_sleepless(void **state)
{
    (void)state;
    run(&wake_experiment, 1);
    assert_choice("wake", "store", false);
    planted[C1].store_ns = 1000;
    run(&wake_experiment, 1);
    assert_choice("wake", "store", true);
    planted[C1].store_ns = 2000;
    run(&wake_experiment, 1);
    assert_choice("wake", "ipi", false);

    build_machine(1, 2, 2);
    planted[C6].loses_stores = true;
    run(&wake_experiment, 1);
    assert_choice("wake", "ipi", false);
    assert_holds(piece("wake"), "mwait-c6 slept through 11 stores");

    build_machine(1, 2, 2);
    planted[C1].never_sleeps = planted[C3].never_sleeps = planted[C6].never_sleeps = true;
    run(&wake_experiment, 1);
    assert_choice("wake", "ipi", false);
    assert_holds(piece("idle"), "Idle in hlt");
    assert_holds(piece("idle"), "Linux: idle=halt. FreeBSD: machdep.idle=hlt");
}

static void a_kick_is_set_against_the_fastest_tick(void **state)
{
    (void)state;
    simulation_name(&simulation.options.wake, "ipi");
    simulation_name(&simulation.options.wake, "tick");
    simulation.options.hz[0] = 100;
    simulation.options.hz[1] = 1000;
    simulation.options.hz_count = 2;
    run(&wake_experiment, 1);
    assert_choice("kick", "kick", false);
    assert_holds(piece("kick"), "us by a tick of 1000 Hz");
}

static void a_virtual_machine_is_named_and_a_failed_check_silences(void **state)
{
    (void)state;
    simulation.options.budget_ns = 20 * NS_PER_US;
    simulation.context.flags = FLAG_VIRTUAL;
    run(&wake_experiment, 1);
    assert_int_equal(captured_count("advice", ""), 4);
    assert_int_equal(captured_count("advice", "this virtual machine only"), 4);
    assert_int_equal(captured_count("advice", "\"evidence\":[]"), 0);

    simulation.context.flags = FLAG_CHECK_FAILED;
    planted[C1].never_sleeps = true;
    run(&wake_experiment, 1);
    assert_int_equal(captured_count("advice", ""), 1);
    assert_holds(piece("budget"), "cannot be judged");
}

/* The work of two threads on one core, where one alone does 1. */
static double pair_throughput;

static void try_siblings(const struct cell *cell, struct block *block)
{
    double work = (double)level_number(cell, "workers");
    if (level_is(cell, "distance", "sibling"))
        work = work == 2 ? pair_throughput : level_is(cell, "idle", "pause") ? 0.9 : 1;
    block->values[SIBLING_THROUGHPUT] = simulated_noisy(1000 * work);
}

/* As a default run: `wake`, then `sibling`. */
static void run_with_siblings(double throughput)
{
    static struct finding all[256];
    struct findings both = {.all = all};
    pair_throughput = throughput;
    simulation.without_prepare = true;
    for (unsigned i = 0; i < 2; i++) {
        simulate(i ? &sibling_experiment : &wake_experiment, i ? try_siblings : wake_trial, 1);
        FOR_EACH_FINDING (each, findings_so_far())
            all[both.count++] = *each;
    }
    advise(&simulation.context, &both);
}

static void siblings_are_avoided_when_sharing_a_core_costs(void **state)
{
    (void)state;
    run_with_siblings(1.2);
    assert_choice("sibling", "avoid", false);
    assert_holds(piece("sibling"), "40% less work");
    assert_holds(piece("spin"), "slows it by 10%");
    run_with_siblings(1.98);
    assert_choice("sibling", "share", false);
    run_with_siblings(1.9);
    assert_holds(piece("sibling"), "\"weak\":true");
    run_with_siblings(0.8);
    assert_choice("sibling", "smt-off", false);
    assert_holds(piece("sibling"), "Linux: nosmt");

    build_machine(1, 4, 1);
    run_with_siblings(1.2);
    assert_null(piece("sibling"));
}

static void an_early_timer_does_not_bring_a_package_state_within_budget(void **state)
{
    (void)state;
    simulation_add_mwait(0x60, "C10")->claimed_latency_us = 50;
    board.reaches_c10 = true;
    planted[EXTRA].lead_ns = 80000;
    simulation.options.budget_ns = 30 * NS_PER_US;
    run(&wake_experiment, 1);
    assert_holds(piece("budget"), "\"choice\":\"mwait-c3\"");
    assert_holds(captured_record("audit", "latency\",\"idle\":\"mwait-c10\""), "\"fail\"");
}

static void a_state_that_loses_every_wake_up_is_avoided_whatever_lies_below_it(void **state)
{
    (void)state;
    simulation_add_mwait(0x60, "C10");
    planted[C6].ignores_timer = true;
    run(&wake_experiment, 1);
    assert_holds(piece("idle"), "Avoid mwait-c6, which lost wake-ups");
    assert_holds(piece("idle"), "deeper than MWAIT 0x10");
    assert_cited_last("idle", captured_record("skip", "was lost"));
}

static void noisy_power_readings_rule_no_state_out(void **state)
{
    (void)state;
    planted[C3].watts = planted[C6].watts = planted[HLT].watts - 0.5;
    board.power_noise_watts = 4;
    unsigned ruled_out = 0; /* a 95% interval errs now and then */
    for (unsigned seed = 1; seed <= 10; seed++) {
        run(&depth_experiment, seed);
        ruled_out += !strstr(piece("idle"), "Linux: the default");
    }
    assert_in_range(ruled_out, 0, 2);
}

static void a_demoted_state_without_a_name_is_passed_over(void **state)
{
    (void)state;
    simulation.catalog.methods[C6].state = NULL;
    run(&wake_experiment, 1);
    assert_choice("idle", "mwait-c6", true);
    planted[C6].is_demoted = true;
    run(&wake_experiment, 1);
    assert_choice("idle", "mwait-c3", true);
    assert_holds(captured_record("audit", "state\",\"idle\":\"mwait-c6\""), "\"fail\"");
}

static void nothing_is_advised_below_a_state_that_hangs_or_breaks_the_budget(void **state)
{
    planted[C3].hangs_on_store = true;
    run(&wake_experiment, 1);
    assert_holds(piece("idle"), "Avoid mwait-c3");
    assert_holds(piece("idle"), "deeper than MWAIT 0x00");

    clean_machine(state);
    planted[C3].tail_ns = 200000;
    simulation.options.budget_ns = 150 * NS_PER_US;
    run(&depth_experiment, 1);
    assert_choice("budget", "mwait-c1", false);
    assert_holds(piece("idle"), "The budget rules out mwait-c3");
}

static void a_bus_that_loses_ipis_weakens_the_advice(void **state)
{
    (void)state;
    for (unsigned i = 0; i < PLANTED_STATES; i++)
        planted[i].loses_ipis = true;
    run(&wake_experiment, 1);
    assert_choice("idle", "hlt", true);
    assert_holds(piece("idle"), "shallowest sleep lost");
}

static void mwait_wins_a_tie_with_hlt(void **state)
{
    (void)state;
    planted[C1].exit_ns = planted[HLT].exit_ns;
    planted[C1].store_ns = IPI_NS - STORE_NS;
    run(&wake_experiment, 1);
    assert_holds(piece("idle"), "For short waits use mwait-c1");
}

static void neither_short_sleeps_nor_one_kind_of_core_rule_a_state_out(void **state)
{
    simulation.options.sleep_min_ns = 30 * NS_PER_US;
    simulation.options.sleep_max_ns = 100 * NS_PER_US;
    run(&depth_experiment, 1);
    assert_choice("idle", "mwait-c6", true);

    clean_machine(state);
    for (unsigned i = 0; i < simulation.machine.cpu_count; i++)
        simulation.machine.cpus[i].identity.core_type = CORE_PERFORMANCE;
    simulation_add_core(CORE_EFFICIENCY, 1);
    planted[C6].efficiency_core_watts = 9;
    run(&depth_experiment, 1);
    assert_choice("idle", "mwait-c6", false);
}

static void the_advice_is_the_same_without_records(void **state)
{
    (void)state;
    record_only_status(); /* for good, so this test comes last */
    run_with_siblings(1.2);
    assert_holds(captured_text(), "40% less work");
    assert_holds(captured_text(), "slows it by 10%");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup(name, clean_machine)
    const struct CMUnitTest tests[] = {
        TEST(the_deepest_state_is_advised_from_its_break_even),
        TEST(without_energy_figures_the_deep_state_is_weak_advice),
        TEST(states_that_are_demoted_lossy_or_no_cheaper_are_passed_over),
        TEST(a_budget_is_met_by_the_tail_of_the_slowest_kind_of_wake),
        TEST(a_budget_met_on_thin_evidence_says_so),
        TEST(spin_for_as_long_as_a_sleep_would_add),
        TEST(a_store_is_advised_unless_it_is_slow_or_lost_or_mwait_is_sleepless),
        TEST(siblings_are_avoided_when_sharing_a_core_costs),
        TEST(a_kick_is_set_against_the_fastest_tick),
        TEST(a_virtual_machine_is_named_and_a_failed_check_silences),
        TEST(an_early_timer_does_not_bring_a_package_state_within_budget),
        TEST(a_state_that_loses_every_wake_up_is_avoided_whatever_lies_below_it),
        TEST(noisy_power_readings_rule_no_state_out),
        TEST(a_demoted_state_without_a_name_is_passed_over),
        TEST(nothing_is_advised_below_a_state_that_hangs_or_breaks_the_budget),
        TEST(a_bus_that_loses_ipis_weakens_the_advice),
        TEST(mwait_wins_a_tie_with_hlt),
        TEST(neither_short_sleeps_nor_one_kind_of_core_rule_a_state_out),
        TEST(the_advice_is_the_same_without_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
