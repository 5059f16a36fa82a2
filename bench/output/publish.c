#include "bench/output/publish.h"

#include <stdio.h>

#include "bench/output/flags.h"
#include "bench/statistics/summarise.h"
#include "kernel/log/record.h"
#include "kernel/time/clock.h"

static const char *metric_unit(const struct metric *metric)
{
    return metric->unit ? metric->unit : clock_unit();
}

void publish_factors(const char *name, const struct cell *cell)
{
    record_object(name);
    for (unsigned i = 0; i < cell->factor_count; i++) {
        const struct factor *factor = &cell->factors[i];
        if (factor->text)
            record_text(factor->name, factor->text);
        else
            record_integer(factor->name, factor->number);
    }
    record_close();
}

static void begin(const char *kind, const struct plan *plan, const struct cell *cell)
{
    record_begin(kind);
    record_text("experiment", plan->experiment->name);
    publish_factors("factors", cell);
}

static void record_estimate(const char *metric, const char *unit, enum better better,
                            struct estimate estimate)
{
    static const char *const directions[] = {NULL, "lower", "higher"};
    record_text("metric", metric);
    record_text("unit", unit);
    record_text("better", directions[better]);
    record_number("value", estimate.value);
    record_number("low", estimate.low);
    record_number("high", estimate.high);
}

static void record_numbers(const char *name, const double *values, unsigned count)
{
    record_array(name);
    for (unsigned i = 0; i < count; i++)
        record_number(NULL, values[i]);
    record_close();
}

/* `n` counts the samples, or where there are none the blocks that gave a value. */
static void record_blocks(const double *blocks, unsigned count, size_t samples)
{
    unsigned known = 0;
    for (unsigned i = 0; i < count; i++)
        known += is_known(blocks[i]);
    record_numbers("blocks", blocks, count);
    record_integer("n", samples ? samples : known);
}

void publish_histogram(const struct histogram *histogram)
{
    record_object("histogram");
    record_array("edges");
    for (unsigned bin = histogram->first; histogram->end && bin <= histogram->end; bin++)
        record_number(NULL, (double)histogram_edge(bin) * clock_units_per_tick());
    record_close();
    record_array("counts");
    for (unsigned bin = histogram->first; bin < histogram->end; bin++)
        record_integer(NULL, histogram->counts[bin]);
    record_close();
    record_close();
}

static void record_tail(const struct cell *cell, const struct series *series)
{
    struct distribution all = series_describe(series);
    record_number("min", all.min);
    record_number("mean", all.mean);
    record_number("p99", all.p99.value);
    record_number("p99_low", all.p99.low);
    record_number("p99_high", all.p99.high);
    record_number("p999", all.p999);
    record_number("max", all.max);
    record_integer("lost", cell->lost);
    record_integer("discarded", cell->discarded);
    record_optional("smi_samples", sensors_have(COUNTER_SMI), cell->smi_samples);

    struct histogram histogram;
    histogram_of(&histogram, series->samples, series->sample_count);
    publish_histogram(&histogram);
}

void publish_cpus(const struct plan *plan, const struct cell *cell)
{
    record_array("cpus");
    for (unsigned i = 0; i < cell->cpu_count; i++)
        record_integer(NULL, plan->context->machine->cpus[cell->cpus[i]].apic_id);
    record_close();
}

/* What holds for the whole cell goes with its first result alone. */
static void record_circumstances(const struct plan *plan, const struct cell *cell)
{
    publish_cpus(plan, cell);
    evidence_record(&cell->evidence);
    if (cell->via)
        record_text("via", cell->via);
}

static void publish_value(const struct plan *plan, struct cell *cell, unsigned index, bool is_first)
{
    const struct metric *metric = &plan->experiment->metrics[index];
    const struct series *series = &cell->series[index];
    begin("result", plan, cell);
    record_estimate(metric->name, metric_unit(metric), metric->better, series->estimate);
    record_blocks(series->blocks, cell->block_count, series->sample_count);
    flags_record(cell->flags);
    if (metric->is_latency && series->sample_count)
        record_tail(cell, series);
    else if (is_first && cell->lost && !metric->pooling)
        record_integer("lost", cell->lost);
    if (metric->pooling)
        record_text("pooled", metric->pooling == POOL_SUM ? "sum" : "max");
    if (is_first)
        record_circumstances(plan, cell);
    cell->records[index] = record_end();
    if (is_first)
        cell->records[0] = cell->records[index];
}

static void publish_comparison(const struct plan *plan, const struct cell *cell, unsigned index)
{
    const struct metric *metric = &plan->experiment->metrics[index];
    bool is_percent = metric->comparison == COMPARE_PERCENT;
    double changes[MAX_BLOCKS];
    unsigned count = cell_changes(cell, cell->baseline, index, metric->comparison, changes);
    char name[2 * MAX_NAME];
    snprintf(name, sizeof name, "%s_%s", metric->name, is_percent ? "change" : "difference");

    begin("result", plan, cell);
    record_estimate(name, is_percent ? "%" : metric_unit(metric), BETTER_NEITHER,
                    cell->series[index].versus);
    record_blocks(changes, count, 0);
    flags_record(cell->flags | cell->baseline->flags);
    publish_factors("baseline", cell->baseline);
    record_end();
}

static void publish_curve(const struct plan *plan, const struct cell *cell)
{
    const struct curve *curve = cell->curve;
    begin("series", plan, cell);
    record_text("metric", plan->experiment->metrics[curve->metric].name);
    record_text("unit", metric_unit(&plan->experiment->metrics[curve->metric]));
    record_numbers("seconds", curve->seconds, curve->count);
    record_numbers("values", curve->values, curve->count);
    record_end();
}

static unsigned publish_skip(const struct plan *plan, const struct cell *cell)
{
    begin("skip", plan, cell);
    record_text("reason", cell->skipped);
    if (cell->lost)
        record_integer("lost", cell->lost);
    return record_end();
}

void publish_plan(const struct plan *plan)
{
    unsigned count = 0;
    FOR_EACH_CELL (cell, plan)
        count += !cell->skipped;
    FOR_EACH_CELL (cell, plan) {
        if (cell->skipped) {
            publish_skip(plan, cell);
            continue;
        }
        uint64_t ns =
            plan->duration_ns ? plan->duration_ns / MAX(count, 1) : cell_expected_ns(cell);
        begin("cell", plan, cell);
        publish_cpus(plan, cell);
        record_optional("samples", cell->samples && !plan->duration_ns, cell->samples);
        record_number("expected_s", (double)ns / NS_PER_S);
        record_end();
    }
}

void publish_records(struct plan *plan)
{
    FOR_EACH_CELL (cell, plan) {
        if (cell->skipped) {
            cell->records[0] = publish_skip(plan, cell);
            continue;
        }
        for (unsigned i = 0, published = 0; i < metric_count(plan->experiment); i++) {
            if (is_known(cell->series[i].estimate.value) && !cell->is_control)
                publish_value(plan, cell, i, published++ == 0);
            if (is_known(cell->series[i].versus.value))
                publish_comparison(plan, cell, i);
        }
        if (cell->curve && is_known(cell->series[cell->curve->metric].estimate.value))
            publish_curve(plan, cell);
    }
}
