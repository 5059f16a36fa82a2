#include "bench/output/table.h"

#include <string.h>

#include "bench/output/flags.h"
#include "bench/output/publish.h"
#include "bench/statistics/summarise.h"
#include "kernel/append.h"
#include "kernel/console/console.h"

#define MAX_COLUMNS 40
#define MAX_FACTOR_COLUMNS 10
#define SKETCH_WIDTH 20

enum content {
    FACTOR,
    FLAGS,
    VALUE,
    INTERVAL,
    P99,
    MAXIMUM,
    LOST,
    VERSUS,
    VERSUS_INTERVAL,
    SKETCH,
    EVIDENCE
};

struct column {
    enum content content;
    unsigned metric;
    const char *heading;
    unsigned width;
};

struct table {
    const struct plan *plan;
    const struct cell *model;     /* its first row */
    unsigned count, factor_count; /* the factors come first, and the flags next */
    struct column columns[MAX_COLUMNS];
    unsigned first_bin, end_bin; /* of every sample, so that sketches share a scale */
};

/* A histogram on a logarithmic axis, in which even one sample shows. */
static void sketch(const struct table *table, const struct series *series, char *text)
{
    static const char shades[] = ".:-=+*#";
    size_t counts[SKETCH_WIDTH] = {0};
    for (size_t i = 0; i < series->sample_count; i++)
        counts[(histogram_bin(series->samples[i]) - table->first_bin) * SKETCH_WIDTH /
               MAX(table->end_bin - table->first_bin, SKETCH_WIDTH)]++;
    text[0] = text[SKETCH_WIDTH + 1] = '|';
    for (unsigned i = 0; i < SKETCH_WIDTH; i++)
        text[i + 1] = counts[i] ? shades[(uint64_t)counts[i] * 6 / series->sample_count] : ' ';
}

static double figure_in(const struct column *column, const struct cell *cell)
{
    const struct series *series = &cell->series[column->metric];
    if (column->content == P99 || column->content == MAXIMUM)
        return series->sample_count < (column->content == P99 ? SAMPLES_TO_SHOW_P99 : 1) ? UNKNOWN
               : column->content == P99 ? series_describe(series).p99.value
                                        : series_describe(series).max;
    if (column->content == LOST)
        return cell->lost ? cell->lost : UNKNOWN;
    return column->content == VALUE    ? series->estimate.value
           : column->content == VERSUS ? series->versus.value
                                       : UNKNOWN;
}

/* Empty where the cell has nothing to show. */
static struct label entry(const struct table *table, const struct column *column,
                          const struct cell *cell)
{
    const struct series *series = &cell->series[column->metric];
    struct estimate estimate = column->content == INTERVAL ? series->estimate : series->versus;
    double figure = figure_in(column, cell);
    struct label entry = {""};
    if (column->content == FACTOR)
        entry = cell_level(cell, column->heading);
    else if (column->content == FLAGS)
        APPEND(entry.text, "%s", LETTERS(cell->flags));
    else if (column->content == VALUE && figure > 0 && figure < TINY)
        APPEND(entry.text, "%.0e", figure);
    else if (is_known(figure))
        APPEND(entry.text, "%s", FIGURE(figure));
    else if ((column->content == INTERVAL || column->content == VERSUS_INTERVAL) &&
             is_known(estimate.low))
        APPEND(entry.text, "%s..%s", FIGURE(estimate.low), FIGURE(estimate.high));
    else if (column->content == SKETCH && series->sample_count)
        sketch(table, series, entry.text);
    else if (column->content == EVIDENCE)
        evidence_text(&cell->evidence, entry.text);
    return entry;
}

/* The first metric that the cell has. */
static unsigned main_metric(const struct cell *cell)
{
    for (unsigned i = 0; i < MAX_METRICS; i++)
        if (is_known(cell->series[i].estimate.value))
            return i;
    return 0;
}

/* Each part of an experiment gets a table: the cells with one main metric and one first factor. */
static bool is_row(const struct cell *cell, const struct cell *model)
{
    if (cell->skipped || cell->is_mapped || main_metric(cell) != main_metric(model))
        return false;
    return cell->factor_count && model->factor_count
               ? strcmp(cell->factors[0].name, model->factors[0].name) == 0
               : cell->factor_count == model->factor_count;
}

/* A column that would be empty is left out. */
static void add_column(struct table *table, enum content content, unsigned metric,
                       const char *heading)
{
    struct column column = {content, metric, heading, 0};
    FOR_EACH_CELL (cell, table->plan)
        if (is_row(cell, table->model))
            column.width = MAX(column.width, strlen(entry(table, &column, cell).text));
    if (!column.width && content != FLAGS)
        return;
    column.width = MAX(column.width, strlen(heading));
    table->columns[table->count++] = column;
}

static void add_factor_columns(struct table *table, const struct cell *cell)
{
    for (unsigned i = 0; i < cell->factor_count && table->count < MAX_FACTOR_COLUMNS; i++) {
        bool is_new = true;
        for (unsigned j = 0; j < table->count; j++)
            is_new &= strcmp(table->columns[j].heading, cell->factors[i].name) != 0;
        if (is_new)
            add_column(table, FACTOR, 0, cell->factors[i].name);
    }
}

static void lay_out(struct table *table)
{
    const struct experiment *experiment = table->plan->experiment;
    const struct metric *metrics = experiment->metrics;
    unsigned first = main_metric(table->model);
    table->first_bin = HISTOGRAM_BINS;
    FOR_EACH_CELL (cell, table->plan) {
        const struct series *series = &cell->series[first];
        if (!is_row(cell, table->model))
            continue;
        add_factor_columns(table, cell);
        if (series->sample_count) {
            int32_t most = series->samples[series->sample_count - 1];
            table->first_bin = MIN(table->first_bin, histogram_bin(series->samples[0]));
            table->end_bin = MAX(table->end_bin, histogram_bin(most) + 1);
        }
    }
    table->factor_count = table->count;
    add_column(table, FLAGS, 0, "flags");

    for (unsigned i = 0; i < metric_count(experiment); i++) {
        add_column(table, VALUE, i, metrics[i].heading ? metrics[i].heading : metrics[i].name);
        if (i == first)
            add_column(table, INTERVAL, i, "95% interval");
        if (metrics[i].is_latency) {
            add_column(table, P99, i, "p99");
            add_column(table, MAXIMUM, i, "max");
        }
    }
    if (!table->plan->duration_ns) /* which counts its losses by kind */
        add_column(table, LOST, 0, "lost");
    add_column(table, VERSUS, first,
               metrics[first].comparison == COMPARE_PERCENT ? "vs base %" : "vs base");
    add_column(table, VERSUS_INTERVAL, first, "95% interval");
    if (metrics[first].is_latency)
        add_column(table, SKETCH, first, "histogram, log scale");
    add_column(table, EVIDENCE, 0, "evidence");
}

/* The factors, the columns from `first` up to `end`, and the flags. No cell: the headings. */
static void print_row(const struct table *table, const struct cell *cell, unsigned first,
                      unsigned end)
{
    char line[2 * CONSOLE_COLUMNS] = "";
    for (unsigned step = 0; step <= table->factor_count + end - first; step++) {
        unsigned index = step < table->factor_count ? step : first + step - table->factor_count;
        const struct column *column = &table->columns[index == end ? table->factor_count : index];
        APPEND(line, column->content <= FLAGS ? "%-*s " : "%*s ", (int)column->width,
               cell ? entry(table, column, cell).text : column->heading);
    }
    console_printf("%s\n", line);
}

/* Columns that do not fit go into a further table with the same rows. */
static void print_tables(const struct table *table)
{
    unsigned fixed_width = 0;
    for (unsigned i = 0; i <= table->factor_count; i++)
        fixed_width += table->columns[i].width + 1;

    for (unsigned first = table->factor_count + 1, end; first < table->count; first = end) {
        unsigned width = fixed_width + table->columns[first].width;
        for (end = first + 1; end < table->count; end++) {
            width += table->columns[end].width + 1;
            if (width > CONSOLE_COLUMNS)
                break;
        }
        /* A difference stays with its interval. */
        if (end < table->count && end - 1 > first && table->columns[end].content == VERSUS_INTERVAL)
            end--;
        console_printf("\n");
        print_row(table, NULL, first, end);
        FOR_EACH_CELL (cell, table->plan)
            if (is_row(cell, table->model))
                print_row(table, cell, first, end);
    }
}

static bool is_shown(const struct plan *plan, unsigned metric)
{
    FOR_EACH_CELL (cell, plan)
        if (is_known(cell->series[metric].estimate.value))
            return true;
    return false;
}

static void print_parts(const struct plan *plan)
{
    FOR_EACH_CELL (cell, plan) {
        const struct cell *first = plan->first;
        while (first != cell && !is_row(first, cell))
            first = first->next;
        if (!is_row(cell, cell) || first != cell)
            continue;
        struct table table = {.plan = plan, .model = cell};
        lay_out(&table);
        print_tables(&table);
    }
}

static void print_legend(const struct plan *plan)
{
    console_printf("  Units:");
    for (unsigned i = 0, named = 0; i < metric_count(plan->experiment); i++) {
        const struct metric *metric = &plan->experiment->metrics[i];
        if (strcmp(metric_unit(metric), "count") == 0 || !*metric_unit(metric) ||
            !is_shown(plan, i))
            continue;
        console_printf("%s %s in %s", named++ ? "," : "",
                       metric->heading ? metric->heading : metric->name, metric_unit(metric));
    }
    console_printf(".\n");
    FOR_EACH_CELL (cell, plan) {
        if (is_known(cell->series[main_metric(cell)].versus.value)) {
            console_printf("  A row without \"vs base\" is the base of the rows like it.\n");
            break;
        }
    }
    flags_explain(plan_flags(plan));
}

/* Each reason once, followed by its cells. */
static void print_skips(const struct plan *plan)
{
    FOR_EACH_CELL (cell, plan) {
        const struct cell *first = plan->first;
        while (cell->skipped && (!first->skipped || strcmp(first->skipped, cell->skipped) != 0))
            first = first->next;
        if (!cell->skipped || first != cell)
            continue;
        console_printf("Skipped: %s\n", cell->skipped);
        for (const struct cell *same = cell; same; same = same->next)
            if (same->factor_count && same->skipped && strcmp(same->skipped, cell->skipped) == 0)
                console_printf("     %s\n", LABEL(same));
    }
}

void table_print(const struct plan *plan)
{
    bool has_results = false;
    FOR_EACH_CELL (cell, plan)
        has_results |= !cell->skipped;
    print_parts(plan);
    if (has_results)
        print_legend(plan);
    print_skips(plan);
}
