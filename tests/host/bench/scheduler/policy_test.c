/* The placement policies, rule by rule on known machines and by their properties on random ones. */
#include <string.h>

#include "bench/scheduler/policy.h"
#include "tests/host/support/cmocka.h"
#include "tests/host/support/topology.h"

static struct machine machine;

#define MOST_CPUS 64
#define DRAWS 400

static struct leaf leaves[MOST_CPUS];
static struct load loads[MOST_CPUS];
static struct cpu_tree tree;
static struct random chance = {1};

static void lay_out(void)
{
    unsigned cpus[MOST_CPUS];
    for (unsigned i = 0; i < machine.cpu_count; i++)
        cpus[i] = i;
    tree = tree_build(&machine, cpus, machine.cpu_count, leaves);
}

static void use_i7_870(void)
{
    machine_make_up(&machine, 1, 4, 2);
    lay_out();
}

/* Each core has an L2 of its own, and there is no L3. */
static void use_atom_d525(void)
{
    machine_make_up(&machine, 1, 2, 2);
    for (unsigned i = 0; i < 4; i++)
        machine.cpus[i].llc = i / 2;
    lay_out();
}

static void use_two_sockets(unsigned cores, unsigned threads)
{
    machine_make_up(&machine, 2, cores, threads);
    lay_out();
}

/* A digit for each leaf. Spaces and bars only mark cores and packages for the reader. */
static void set_loads(const char *picture)
{
    unsigned leaf = 0;
    for (; *picture; picture++)
        if (!strchr(" |", *picture))
            loads[leaf++].jobs = *picture - '0';
    assert_int_equal(leaf, tree.count);
}

/* Over many draws, exactly the leaves marked `x` are chosen. */
static void assert_chooses(placement_policy *policy, unsigned previous, const char *picture,
                           const char *expected)
{
    char chosen[2 * MOST_CPUS] = "";
    bool was_chosen[MOST_CPUS] = {false};
    set_loads(picture);
    for (unsigned i = 0; i < DRAWS; i++)
        was_chosen[policy(&tree, loads, previous, &chance)] = true;
    for (unsigned i = 0, leaf = 0; picture[i]; i++)
        chosen[i] = strchr(" |", picture[i]) ? picture[i] : was_chosen[leaf++] ? 'x' : '.';
    assert_string_equal(chosen, expected);
}

static unsigned busiest(const struct cpu_tree *whole, const struct load *all, unsigned previous,
                        struct random *random)
{
    (void)previous;
    return busiest_leaf(whole, all, random);
}

static void rule_1_keeps_the_previous_cpu_only_on_an_idle_core(void **unused)
{
    (void)unused;
    use_i7_870();
    assert_chooses(place_motin, 3, "10 00 00 00", ".. .x .. ..");
    assert_chooses(place_motin, 3, "10 10 11 00", ".. .. .. xx");
    use_atom_d525();
    assert_chooses(place_motin, 1, "00 00", ".x ..");
    assert_chooses(place_motin, 1, "10 00", ".. xx");
    use_two_sockets(2, 2);
    assert_chooses(place_motin, 0, "00 11|00 00", "x. ..|.. ..");
    use_two_sockets(2, 1);
    assert_chooses(place_motin, 0, "0 1|0 0", "x .|. .");
}

static void rule_2_takes_an_idle_core_on_the_same_cache(void **unused)
{
    (void)unused;
    use_i7_870();
    assert_chooses(place_motin, 0, "01 00 10 00", ".. xx .. xx");
    use_atom_d525();
    assert_chooses(place_motin, 0, "01 01", "x. x.");
    use_two_sockets(2, 2);
    assert_chooses(place_motin, 0, "01 00|00 00", ".. xx|.. ..");
    use_two_sockets(2, 1);
    assert_chooses(place_motin, 2, "0 0|1 0", ". .|. x");
}

static void rule_2_prefers_the_nearer_cache(void **unused)
{
    (void)unused;
    machine_make_up(&machine, 1, 6, 1);
    for (unsigned i = 0; i < 6; i++)
        machine.cpus[i].identity.position = (struct cpu_position){.apic_id = i, .l2_bits = 1};
    lay_out();
    assert_chooses(place_motin, 2, "00 10 00", ".. .x ..");
    assert_chooses(place_motin, 2, "10 11 00", ".x .. xx");
}

static void rule_3_searches_every_cpu(void **unused)
{
    (void)unused;
    use_i7_870();
    assert_chooses(place_motin, 0, "11 11 10 11", ".. .. .x ..");
    use_atom_d525();
    assert_chooses(place_motin, 0, "11 01", ".. x.");
    use_two_sockets(2, 2);
    assert_chooses(place_motin, 0, "01 10|00 00", ".. ..|xx xx");
    use_two_sockets(2, 1);
    assert_chooses(place_motin, 0, "1 1|1 0", ". .|. x");
}

static void rule_4_compares_totals_first(void **unused)
{
    (void)unused;
    use_i7_870();
    assert_chooses(place_motin, 0, "20 30 10 20", ".. .. .x ..");
    assert_chooses(busiest, 0, "20 21 10 11", ".. x. .. ..");
    use_atom_d525();
    assert_chooses(place_motin, 0, "02 01", ".. x.");
    use_two_sockets(3, 2);
    assert_chooses(place_motin, 0, "11 10 10|10 10 10", ".. .. ..|.x .x .x");
}

/* 2+0 has both the least loaded core and the most loaded one. */
static void rule_4_tells_two_and_none_from_one_and_one(void **unused)
{
    (void)unused;
    use_two_sockets(2, 2);
    assert_chooses(busiest, 0, "10 01|11 00", ".. ..|xx ..");
    assert_chooses(place_motin, 0, "10 01|11 00", ".. ..|.. xx");
    use_two_sockets(2, 1);
    assert_chooses(busiest, 0, "1 1|2 0", ". .|x .");
    assert_chooses(place_motin, 0, "1 1|2 0", ". .|. x");
    use_i7_870();
    assert_chooses(busiest, 0, "11 20 11 11", ".. x. .. ..");
    assert_chooses(place_motin, 0, "11 20 11 11", ".. .x .. ..");
    use_atom_d525();
    assert_chooses(busiest, 0, "11 02", ".. .x");
    assert_chooses(place_motin, 0, "11 02", ".. x.");
}

static void assert_is_fair(const char *picture)
{
    unsigned counts[MOST_CPUS] = {0}, share = 1000, idle = 0;
    set_loads(picture);
    for (unsigned leaf = 0; leaf < tree.count; leaf++)
        idle += !loads[leaf].jobs;
    for (unsigned i = 0; i < share * idle; i++)
        counts[place_motin(&tree, loads, 0, &chance)]++;
    for (unsigned leaf = 0; leaf < tree.count; leaf++)
        assert_in_range(counts[leaf], loads[leaf].jobs ? 0 : 880, loads[leaf].jobs ? 0 : 1120);
}

static void rule_5_breaks_ties_evenly(void **unused)
{
    (void)unused;
    use_i7_870();
    assert_is_fair("10 01 10 01");
    assert_is_fair("11 00 00 00");
    use_atom_d525();
    assert_is_fair("10 10");
    use_two_sockets(2, 2);
    assert_is_fair("10 10|10 01");
}

static void the_old_policy_crowds_a_core_while_a_socket_is_idle(void **unused)
{
    (void)unused;
    use_i7_870();
    assert_chooses(place_old, 1, "10 00 00 00", ".x .. .. ..");
    use_two_sockets(2, 2);
    assert_chooses(place_old, 0, "10 10|00 00", ".x .x|.. ..");
    assert_chooses(place_old, 0, "11 11|11 01", ".. ..|.. x.");
}

static void the_random_policy_takes_any_least_loaded_cpu(void **unused)
{
    (void)unused;
    use_two_sockets(2, 2);
    assert_chooses(place_randomly, 1, "10 00|11 01", ".x xx|.. x.");
    assert_chooses(place_randomly, 0, "21 22|12 22", ".x ..|x. ..");
}

/* Uneven cores, some caches shared or unknown, and a shuffled subset of the CPUs. */
static void use_random_machine(void)
{
    unsigned cpus[MOST_CPUS];
    machine.cpu_count = machine.core_count = 0;
    machine.package_count = 1;
    for (unsigned cores = random_between(&chance, 1, 16), llc = 0; cores; cores--) {
        unsigned first = machine.cpu_count, kind = random_between(&chance, 0, 7);
        machine.package_count += kind == 0;
        llc += kind <= 1;
        machine_add_core(&machine, random_between(&chance, 1, 4));
        for (unsigned i = first; i < machine.cpu_count; i++) {
            machine.cpus[i].llc = kind == 2 ? NO_GROUP : llc;
            cpus[i] = i;
        }
    }
    random_shuffle(&chance, cpus, machine.cpu_count);
    tree = tree_build(&machine, cpus, random_between(&chance, 1, machine.cpu_count), leaves);
    assert_int_equal(leaves[0].cpu, cpus[0]);
    for (unsigned leaf = 0, most = random_between(&chance, 1, 3); leaf < tree.count; leaf++)
        loads[leaf].jobs = random_between(&chance, 0, most) * random_between(&chance, 0, most);
}

static const struct cpu *cpu_at(unsigned leaf)
{
    assert_true(leaf < tree.count);
    return &machine.cpus[leaves[leaf].cpu];
}

static bool share_cache(unsigned a, unsigned b)
{
    return cpu_at(a)->core == cpu_at(b)->core ||
           (cpu_at(a)->llc == cpu_at(b)->llc && cpu_at(a)->llc != NO_GROUP);
}

static bool is_on_idle_core(unsigned leaf)
{
    for (unsigned other = 0; other < tree.count; other++)
        if (cpu_at(other)->core == cpu_at(leaf)->core && loads[other].jobs)
            return false;
    return true;
}

static bool is_in(enum level level, unsigned leaf, unsigned other)
{
    return leaves[leaf].groups[level].first <= other && other < leaves[leaf].groups[level].end;
}

static void groups_hold_exactly_the_cpus_that_share(void **unused)
{
    (void)unused;
    for (unsigned round = 0; round < 300; round++) {
        use_random_machine();
        for (unsigned a = 0; a < tree.count; a++) {
            for (unsigned b = 0; b < tree.count; b++) {
                assert_int_equal(is_in(LEVEL_CPU, a, b), leaves[a].cpu == leaves[b].cpu);
                assert_int_equal(is_in(LEVEL_CORE, a, b), cpu_at(a)->core == cpu_at(b)->core);
                assert_int_equal(is_in(LEVEL_LLC, a, b), share_cache(a, b));
                assert_int_equal(is_in(LEVEL_PACKAGE, a, b),
                                 cpu_at(a)->package == cpu_at(b)->package);
            }
        }
    }
}

static void no_policy_queues_behind_more_than_it_must(void **unused)
{
    (void)unused;
    placement_policy *const policies[] = {place_motin, place_old, place_randomly};
    for (unsigned round = 0; round < 2000; round++) {
        use_random_machine();
        unsigned previous = random_between(&chance, 0, tree.count - 1);
        uint32_t least = UINT32_MAX, most = 0;
        for (unsigned leaf = 0; leaf < tree.count; leaf++) {
            least = MIN(least, loads[leaf].jobs);
            most = MAX(most, loads[leaf].jobs);
        }
        for (unsigned i = 0; i < COUNT_OF(policies); i++) {
            unsigned leaf = policies[i](&tree, loads, previous, &chance);
            assert_true(leaf < tree.count);
            assert_int_equal(loads[leaf].jobs, least);
        }
        assert_int_equal(loads[busiest_leaf(&tree, loads, &chance)].jobs, most);
    }
}

static void motin_never_passes_over_a_near_idle_core(void **unused)
{
    (void)unused;
    unsigned moves = 0;
    for (unsigned round = 0; round < 2000; round++) {
        use_random_machine();
        unsigned previous = random_between(&chance, 0, tree.count - 1);
        unsigned chosen = place_motin(&tree, loads, previous, &chance);
        bool has_near_core = false;
        for (unsigned leaf = 0; leaf < tree.count; leaf++)
            has_near_core |= share_cache(leaf, previous) && is_on_idle_core(leaf);
        if (is_on_idle_core(previous))
            assert_int_equal(chosen, previous);
        if (has_near_core)
            assert_true(is_on_idle_core(chosen) && share_cache(chosen, previous));
        moves += has_near_core && chosen != previous;
    }
    assert_true(moves > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rule_1_keeps_the_previous_cpu_only_on_an_idle_core),
        cmocka_unit_test(rule_2_takes_an_idle_core_on_the_same_cache),
        cmocka_unit_test(rule_2_prefers_the_nearer_cache),
        cmocka_unit_test(rule_3_searches_every_cpu),
        cmocka_unit_test(rule_4_compares_totals_first),
        cmocka_unit_test(rule_4_tells_two_and_none_from_one_and_one),
        cmocka_unit_test(rule_5_breaks_ties_evenly),
        cmocka_unit_test(the_old_policy_crowds_a_core_while_a_socket_is_idle),
        cmocka_unit_test(the_random_policy_takes_any_least_loaded_cpu),
        cmocka_unit_test(groups_hold_exactly_the_cpus_that_share),
        cmocka_unit_test(no_policy_queues_behind_more_than_it_must),
        cmocka_unit_test(motin_never_passes_over_a_near_idle_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
