/* The matrix as text: a row for each sleeper, and a column for each waker. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bench/experiments/matrix/matrix.h"
#include "bench/output/figure.h"
#include "bench/output/flags.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/log/summary.h"
#include "kernel/time/clock.h"

#define LABEL_WIDTH 19
#define MOST_WITH_FIGURES 8
#define FIGURE_WIDTH 7
#define SHADE_WIDTH 2
#define BAND_COLUMNS 24
/* Shades span at least this share of the least value, or noise would look like structure. */
#define LEAST_SPAN 0.1

static const char shades[] = ".:-=+*#@";
#define SHADES (sizeof shades - 1)

/* The cells of one method and source, from `first` up to `end`. */
struct map {
    const struct cell *first, *end;
    const struct cell *fastest, *slowest; /* NULL if no pair was measured */
    unsigned flags;
    bool has_one_way;
};

static double latency_of(const struct cell *cell)
{
    return cell->series[WAKE_LATENCY].estimate.value;
}

static bool is_pair(const struct cell *cell)
{
    return cell && cell_factor(cell, "sleeper");
}

/* Round trips set the scale only where there is nothing else. */
static bool is_off_scale(const struct map *map, const struct cell *cell)
{
    return map->has_one_way && cell->flags & FLAG_ROUND_TRIP;
}

/* The first map at or after `cell`. Its `first` is NULL if there is none. */
static struct map find_map(const struct cell *cell)
{
    while (cell && !is_pair(cell))
        cell = cell->next;
    struct map map = {.first = cell};
    for (; is_pair(cell); cell = cell->next) {
        if (cell->skipped)
            continue;
        map.flags |= cell->flags;
        map.has_one_way |= !(cell->flags & FLAG_ROUND_TRIP);
    }
    map.end = cell;
    for (cell = map.first; cell != map.end; cell = cell->next) {
        if (cell->skipped || is_off_scale(&map, cell))
            continue;
        if (!map.fastest || latency_of(cell) < latency_of(map.fastest))
            map.fastest = cell;
        if (!map.slowest || latency_of(cell) > latency_of(map.slowest))
            map.slowest = cell;
    }
    return map;
}

static double shade_span(const struct map *map)
{
    double low = latency_of(map->fastest);
    return MAX(latency_of(map->slowest) - low, MAX(LEAST_SPAN * low, 1));
}

static void print_entry(const struct map *map, const struct cell *cell, bool with_figure)
{
    char figure[FIGURE_SIZE] = "", shade = 'x';
    if (cell && !cell->skipped) {
        double share = MAX(0, latency_of(cell) - latency_of(map->fastest)) / shade_span(map);
        shade = is_off_scale(map, cell) ? 'R' : shades[MIN((unsigned)(share * SHADES), SHADES - 1)];
        figure_text(latency_of(cell), figure);
    }
    if (with_figure)
        console_printf("%*s%c", FIGURE_WIDTH - 1, figure, shade);
    else
        console_printf("%*c", SHADE_WIDTH, shade);
}

static void print_group(uint32_t group, int width)
{
    if (group == NO_GROUP)
        console_printf("%*s ", width, "-");
    else
        console_printf("%*" PRIu32 " ", width, group);
}

/* Narrow columns have their APIC IDs written downwards. */
static void print_heading(const struct cpu *cpus, const uint16_t *wakers, unsigned count,
                          bool with_figures)
{
    uint32_t place = 1;
    for (unsigned i = 0; i < count && !with_figures; i++)
        while (cpus[wakers[i]].apic_id / place >= 10)
            place *= 10;
    for (; place; place /= 10) {
        console_printf("%-*s", LABEL_WIDTH, place == 1 ? "pkg llc core   CPU" : "");
        for (unsigned i = 0; i < count; i++) {
            uint32_t id = cpus[wakers[i]].apic_id;
            if (with_figures)
                console_printf("%*" PRIu32 " ", FIGURE_WIDTH - 1, id);
            else
                console_printf("%*c", SHADE_WIDTH,
                               id >= place || place == 1 ? (char)('0' + id / place % 10) : ' ');
        }
        console_printf("\n");
    }
}

static void print_band(const struct cpu *cpus, const struct matrix_cpus *chosen,
                       const struct map *map, unsigned first, unsigned end)
{
    bool with_figures = chosen->count <= MOST_WITH_FIGURES;
    const struct cell *next = map->first;
    print_heading(cpus, chosen->cpus + first, end - first, with_figures);
    for (unsigned row = 0; row < chosen->count; row++) {
        const struct cpu *sleeper = &cpus[chosen->cpus[row]];
        print_group(sleeper->package, 3);
        print_group(sleeper->llc, 3);
        print_group(sleeper->core, 4);
        print_group(sleeper->apic_id, 5);
        for (unsigned column = 0; column < chosen->count; column++) {
            const struct cell *cell = column != row && next != map->end ? next : NULL;
            next = cell ? cell->next : next;
            if (column < first || column >= end)
                continue;
            if (column == row)
                console_printf("%*s", with_figures ? FIGURE_WIDTH : SHADE_WIDTH, "");
            else
                print_entry(map, cell, with_figures);
        }
        const char *type = core_type_name(sleeper->identity.core_type);
        if (type)
            console_printf(" %.4s", type);
        console_printf("\n");
    }
}

static void print_map(const struct cpu *cpus, const struct matrix_cpus *chosen,
                      const struct map *map)
{
    char low[FIGURE_SIZE], high[FIGURE_SIZE], letters[FLAG_LETTERS_SIZE];
    flags_letters(map->flags, letters);
    console_printf("\nMedian latency in %s of %s by %s%s%s. Rows sleep, columns wake.\n",
                   clock_unit(), map->first->idle->name, cell_factor(map->first, "wake")->text,
                   *letters ? ", flags " : "", letters);
    for (unsigned first = 0; first < chosen->count; first += BAND_COLUMNS)
        print_band(cpus, chosen, map, first, MIN(first + BAND_COLUMNS, chosen->count));
    console_printf("  Shades %s run from %s to %s; x was skipped. CPUs are APIC IDs.\n", shades,
                   figure_text(latency_of(map->fastest), low),
                   figure_text(latency_of(map->fastest) + shade_span(map), high));
    if (map->has_one_way && map->flags & FLAG_ROUND_TRIP)
        console_printf("  R is a round trip, which the shades leave out.\n");
}

static void print_everyone(const struct cell *cell)
{
    const struct series *awake = &cell->series[WAKE_ALL_AWAKE];
    char median[FIGURE_SIZE], p99[FIGURE_SIZE], sent[FIGURE_SIZE], letters[FLAG_LETTERS_SIZE];
    flags_letters(cell->flags, letters);
    console_printf("Waking all (%u), %-10s: awake in %s %s (p99 %s), sent in %s  %s\n",
                   cell->cpu_count - 1, cell_factor(cell, "send")->text,
                   figure_text(awake->estimate.value, median), clock_unit(),
                   figure_text(series_describe(awake).p99, p99),
                   figure_text(cell->series[WAKE_ALL_SENT].estimate.value, sent), letters);
}

void matrix_print(const struct plan *plan, const struct matrix_cpus *chosen)
{
    for (struct map map = find_map(plan->first); map.first; map = find_map(map.end)) {
        if (map.fastest)
            print_map(plan->context->machine->cpus, chosen, &map);
        for (const struct cell *cell = map.end; cell && !is_pair(cell); cell = cell->next)
            if (!cell->skipped)
                print_everyone(cell);
    }
}

static const char *pair_text(const struct cell *cell, char text[CONSOLE_COLUMNS])
{
    char figure[FIGURE_SIZE];
    snprintf(text, CONSOLE_COLUMNS, "%s (%" PRId64 " wakes %" PRId64 ")",
             figure_text(latency_of(cell), figure), cell_factor(cell, "waker")->number,
             cell_factor(cell, "sleeper")->number);
    return text;
}

void matrix_summarise(const struct plan *plan)
{
    for (struct map map = find_map(plan->first); map.first; map = find_map(map.end)) {
        char fastest[CONSOLE_COLUMNS], slowest[CONSOLE_COLUMNS], letters[FLAG_LETTERS_SIZE];
        flags_letters(map.flags, letters);
        if (map.fastest)
            summary_add(SUMMARY_RESULTS, "matrix, %s by %s, in %s: %s to %s %s",
                        map.first->idle->name, cell_factor(map.first, "wake")->text, clock_unit(),
                        pair_text(map.fastest, fastest), pair_text(map.slowest, slowest), letters);
    }
}
