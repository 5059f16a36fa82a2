/*
 * Does firmware take the CPU away, and for how long?
 *
 * One CPU reads the TSC in a loop with interrupts off, while the others are parked. A long step
 * between two readings is a gap, and the SMI counter, where there is one, says whether an SMI made
 * it. Intel's BIOS Implementation Test Suite accepts gaps up to 150 us, and so does gap= by
 * default. Firmware that raises SMIs for devices in use raises none for devices without a driver.
 */
#include <inttypes.h>
#include <stdio.h>

#include "bench/meters/block.h"
#include "bench/meters/gaps.h"
#include "bench/output/figure.h"
#include "bench/plan/experiment.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/log/summary.h"
#include "kernel/time/clock.h"

#define USUAL_LIMIT_NS (150 * NS_PER_US)
#define LONGEST_BLOCK_NS NS_PER_S
#define BAR_WIDTH 40
#define SENTENCE_SIZE 200

enum { WATCHED, SMIS, GAPS, LONG_GAPS, LONGEST_GAP, GAP_TIME, SMI_GAPS, LONGEST_SMI };

struct smi_setup {
    uint64_t limit_ns;
    uint64_t floor; /* the highest of any block, in ticks */
    struct gap_histogram histogram;
};

static uint64_t usual_duration_ns(const struct plan *plan)
{
    uint64_t quick_ms = plan->context->machine->is_guest ? 200 : 2000;
    return plan_by_length(plan, quick_ms, 15000, 300000) * NS_PER_MS;
}

/* The boot CPU if it may, because some chipsets send their SMIs to it alone. */
static void plan_smi(struct plan *plan)
{
    const struct options *options = plan->context->options;
    unsigned cpu = 0;
    while (cpu < plan->context->machine->cpu_count && !plan_can_use(plan, cpu))
        cpu++;
    if (cpu == plan->context->machine->cpu_count) {
        plan_skip(plan, "no CPU that cpus= names is online");
        return;
    }
    plan->duration_ns = options->duration_ns ? options->duration_ns : usual_duration_ns(plan);
    struct smi_setup setup = {.limit_ns = options->gap_ns ? options->gap_ns : USUAL_LIMIT_NS};
    struct cell cell = {.cpus = &cpu,
                        .cpu_count = 1,
                        .setup = &setup,
                        .block_ns = MIN(plan->duration_ns / USUAL_BLOCKS, LONGEST_BLOCK_NS)};
    cell_add_number(&cell, "cpu", plan->context->machine->cpus[cpu].apic_id);
    plan_add(plan, &cell, sizeof setup);
}

static void watch_for_gaps(void *watch)
{
    gaps_watch(watch);
}

static double in_units(uint64_t ticks)
{
    return (double)ticks * clock_units_per_tick();
}

static double longest_of(struct gap_tally tally)
{
    return tally.count ? in_units(tally.longest) : UNKNOWN;
}

static void try_smi(const struct cell *cell, struct block *block)
{
    struct smi_setup *setup = cell->setup;
    struct gap_watch watch = {.length = clock_ticks_from_ns(cell->block_ns),
                              .limit = clock_ticks_from_ns(setup->limit_ns),
                              .histogram = &setup->histogram};
    const struct role role = {cell->cpus[0], watch_for_gaps, &watch, SPAN_CLOCK};
    if (!block_play(block, &role, 1, cell->block_ns))
        return;

    setup->floor = MAX(setup->floor, watch.floor);
    block->values[WATCHED] = in_units(watch.watched);
    block->values[GAPS] = watch.all.count;
    block->values[LONGEST_GAP] = longest_of(watch.all);
    block->values[GAP_TIME] = in_units(watch.all.total);
    if (is_known(clock_rate_hz()))
        block->values[LONG_GAPS] = watch.over_limit.count;
    if (sensors_have(COUNTER_SMI)) {
        block->values[SMIS] = watch.smis;
        block->values[SMI_GAPS] = watch.with_smi.count;
        block->values[LONGEST_SMI] = longest_of(watch.with_smi);
    }
}

/* The bins from `*first` up to the one returned hold every gap. */
static unsigned filled_bins(const struct gap_histogram *histogram, unsigned *first)
{
    unsigned end = GAP_BINS;
    while (end && !histogram->counts[end - 1])
        end--;
    for (*first = 0; *first < end && !histogram->counts[*first];)
        ++*first;
    return end;
}

static void print_histogram(const struct gap_histogram *histogram)
{
    static const char bar[BAR_WIDTH + 1] = "########################################";
    unsigned first, end = filled_bins(histogram, &first);
    uint64_t most = 1;
    for (unsigned bin = first; bin < end; bin++)
        most = MAX(most, histogram->counts[bin]);
    if (end)
        console_printf("\n    gap, in %-5s     count\n", clock_unit());
    for (unsigned bin = first; bin < end; bin++) {
        char low[FIGURE_SIZE], high[FIGURE_SIZE];
        uint64_t count = histogram->counts[bin];
        if (count)
            console_printf("%6s to %-6s %10" PRIu64 " %.*s\n",
                           figure_text(in_units(gap_bin_edge(bin)), low),
                           figure_text(in_units(gap_bin_edge(bin + 1)), high), count,
                           (int)((count * BAR_WIDTH + most - 1) / most), bar);
    }
}

static void print_smi(const struct plan *plan)
{
    const struct smi_setup *setup = plan->first->setup;
    char figure[FIGURE_SIZE];
    console_printf("\n");
    for (unsigned i = 0; i < metric_count(plan->experiment); i++) {
        const struct metric *metric = &plan->experiment->metrics[i];
        double total = plan_total(plan, i);
        console_printf("%-26s %6s %s\n", metric->heading, figure_text(total, figure),
                       metric->unit || !is_known(total) ? "" : clock_unit());
    }
    console_printf("%-26s %6s %s\n", "a gap is longer than",
                   figure_text(in_units(setup->floor), figure), clock_unit());
    print_histogram(&setup->histogram);
}

static void record_gaps(const struct plan *plan, const char *outcome, const char *sentence)
{
    const struct smi_setup *setup = plan->first->setup;
    unsigned first, end = filled_bins(&setup->histogram, &first);
    record_begin("gaps");
    record_text("experiment", plan->experiment->name);
    record_text("outcome", outcome);
    record_text("text", sentence);
    record_integer("limit_ns", setup->limit_ns);
    record_text("unit", clock_unit());
    record_number("floor", in_units(setup->floor));
    record_object("histogram");
    record_array("edges");
    for (unsigned bin = first; end && bin <= end; bin++)
        record_number(NULL, in_units(gap_bin_edge(bin)));
    record_close();
    record_array("counts");
    for (unsigned bin = first; bin < end; bin++)
        record_integer(NULL, setup->histogram.counts[bin]);
    record_close();
    record_close();
    record_end();
}

/* Returns "pass" or "fail", or NULL where the limit cannot be applied. */
static const char *conclude(const struct plan *plan, char *text, size_t size)
{
    const struct smi_setup *setup = plan->first->setup;
    double long_gaps = plan_total(plan, LONG_GAPS), limit_us = (double)setup->limit_ns / NS_PER_US,
           seconds = plan_total(plan, WATCHED) / NS_PER_S;
    if (long_gaps > 0) {
        snprintf(text, size, "gaps over %g us in %.3g s: %.0f, the longest %.1f us", limit_us,
                 seconds, long_gaps, plan_total(plan, LONGEST_GAP) / NS_PER_US);
        return "fail";
    }
    if (!is_known(long_gaps) || setup->floor > clock_ticks_from_ns(setup->limit_ns)) {
        snprintf(text, size, "no gap could be held against %g us, as %s", limit_us,
                 is_known(long_gaps) ? "the TSC is read too slowly" : "the TSC's rate is unknown");
        return NULL;
    }
    snprintf(text, size, "no gap over %g us in %.3g s", limit_us, seconds);
    return "pass";
}

static void judge_smi(const struct plan *plan)
{
    if (!plan->first || plan->first->skipped)
        return;
    char finding[SENTENCE_SIZE], counted[SENTENCE_SIZE] = "this CPU does not count SMIs",
                                 sentence[3 * SENTENCE_SIZE];
    const char *outcome = conclude(plan, finding, sizeof finding);
    if (is_known(plan_total(plan, SMIS)))
        snprintf(counted, sizeof counted, "SMIs counted: %.0f", plan_total(plan, SMIS));
    bool may_be_host = plan->context->machine->is_guest && plan_total(plan, GAPS) > 0;
    snprintf(sentence, sizeof sentence, "%s; %s%s", finding, counted,
             may_be_host ? "; on a virtual machine the host makes gaps too" : "");

    if (plan_total(plan, LONG_GAPS) > 0) {
        log_warning("smi", "smi: %s", sentence);
    } else {
        console_printf("smi: %s\n", sentence);
        summary_add(SUMMARY_RESULTS, "smi: %s", sentence);
    }
    record_gaps(plan, outcome, sentence);
}

const struct experiment smi_experiment = {
    .name = "smi",
    .title = "does firmware take the CPU away?",
    .only_on_request = true,
    .metrics =
        {
            [WATCHED] = {"watched", "time watched", .pooling = POOL_SUM},
            [SMIS] = {"smis", "SMIs counted", "count", BETTER_LOWER, .pooling = POOL_SUM},
            [GAPS] = {"gaps", "gaps", "count", BETTER_LOWER, .pooling = POOL_SUM},
            [LONG_GAPS] = {"long_gaps", "gaps over the limit", "count", BETTER_LOWER,
                           .pooling = POOL_SUM},
            [LONGEST_GAP] = {"longest_gap", "longest gap", NULL, BETTER_LOWER, .pooling = POOL_MAX},
            [GAP_TIME] = {"gap_time", "time in gaps", NULL, BETTER_LOWER, .pooling = POOL_SUM},
            [SMI_GAPS] = {"smi_gaps", "gaps with an SMI", "count", BETTER_LOWER,
                          .pooling = POOL_SUM},
            [LONGEST_SMI] = {"longest_smi", "longest gap with an SMI", NULL, BETTER_LOWER,
                             .pooling = POOL_MAX},
        },
    .plan = plan_smi,
    .trial = try_smi,
    .print = print_smi,
    .judge = judge_smi,
};
