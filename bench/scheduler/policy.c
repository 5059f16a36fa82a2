#include "bench/scheduler/policy.h"

enum direction { LEAST = 1, MOST = -1 };

struct search {
    const struct cpu_tree *tree;
    const struct load *loads;
    struct random *random;
    enum direction direction;
    bool weighs_cores;
};

/* A group's best leaf. Loads are multiplied by the direction, so that less is always better. */
struct candidate {
    unsigned leaf;
    int cpu_load, total_load, core_load;
};

/* The leaf's own load comes first: no job queues while a CPU of a heavier group stands idle. */
static int compare(const struct search *search, struct candidate a, struct candidate b)
{
    if (a.cpu_load != b.cpu_load)
        return a.cpu_load - b.cpu_load;
    if (a.total_load != b.total_load)
        return a.total_load - b.total_load;
    return search->weighs_cores ? a.core_load - b.core_load : 0;
}

/* True once in `ties`, which gives each of the ties seen so far the same chance. */
static bool wins_draw(struct random *random, unsigned ties)
{
    return random_between(random, 1, ties) == 1;
}

/* Searches the group at `level` that holds `leaf`. */
static struct candidate search_group(const struct search *search, enum level level, unsigned leaf)
{
    const struct leaf *leaves = search->tree->leaves;
    if (level == LEVEL_CPU) {
        int load = search->direction * (int)search->loads[leaf].jobs;
        return (struct candidate){leaf, load, load, load};
    }
    struct group group = leaves[leaf].groups[level];
    struct candidate best = search_group(search, level - 1, group.first);
    int total_load = best.total_load, core_load = best.core_load;
    unsigned ties = 1;
    for (unsigned part = leaves[group.first].groups[level - 1].end; part < group.end;
         part = leaves[part].groups[level - 1].end) {
        struct candidate other = search_group(search, level - 1, part);
        int order = compare(search, other, best);
        total_load += other.total_load;
        core_load = MIN(core_load, other.core_load);
        ties = order < 0 ? 1 : ties + (order == 0);
        if (order < 0 || (order == 0 && wins_draw(search->random, ties)))
            best = other;
    }
    return (struct candidate){best.leaf, best.cpu_load, total_load,
                              level == LEVEL_CORE ? total_load : core_load};
}

/* A leaf on a wholly idle core of the group, or `group.end`. */
static unsigned idle_core_in(const struct search *search, struct group group)
{
    const struct leaf *leaves = search->tree->leaves;
    unsigned chosen = group.end, ties = 0;
    for (unsigned core = group.first; core < group.end;
         core = leaves[core].groups[LEVEL_CORE].end) {
        struct candidate found = search_group(search, LEVEL_CORE, core);
        if (!found.total_load && wins_draw(search->random, ++ties))
            chosen = found.leaf;
    }
    return chosen;
}

unsigned place_motin(const struct cpu_tree *tree, const struct load *loads, unsigned previous,
                     struct random *random)
{
    const struct search search = {tree, loads, random, LEAST, true};
    if (!search_group(&search, LEVEL_CORE, previous).total_load)
        return previous;
    for (enum level level = LEVEL_CLUSTER; level <= LEVEL_LLC; level++) {
        struct group group = tree->leaves[previous].groups[level];
        unsigned leaf = idle_core_in(&search, group);
        if (leaf != group.end)
            return leaf;
    }
    return search_group(&search, LEVEL_ALL, previous).leaf;
}

unsigned place_old(const struct cpu_tree *tree, const struct load *loads, unsigned previous,
                   struct random *random)
{
    const struct search search = {tree, loads, random, LEAST, false};
    if (!loads[previous].jobs)
        return previous;
    struct candidate near = search_group(&search, LEVEL_LLC, previous);
    return near.cpu_load ? search_group(&search, LEVEL_ALL, previous).leaf : near.leaf;
}

unsigned place_randomly(const struct cpu_tree *tree, const struct load *loads, unsigned previous,
                        struct random *random)
{
    unsigned chosen = previous, ties = 0;
    uint32_t least = UINT32_MAX;
    for (unsigned leaf = 0; leaf < tree->count; leaf++) {
        uint32_t jobs = loads[leaf].jobs;
        if (jobs < least) {
            least = jobs;
            ties = 0;
        }
        if (jobs == least && wins_draw(random, ++ties))
            chosen = leaf;
    }
    return chosen;
}

unsigned busiest_leaf(const struct cpu_tree *tree, const struct load *loads, struct random *random)
{
    const struct search search = {tree, loads, random, MOST, true};
    return search_group(&search, LEVEL_ALL, 0).leaf;
}
