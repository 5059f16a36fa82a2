#include "bench/output/table.h"

#include <stdio.h>
#include <string.h>

#include "bench/output/figure.h"
#include "bench/output/flags.h"
#include "bench/output/publish.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/time/clock.h"

#define ENTRY_SIZE EVIDENCE_TEXT_SIZE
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
    int lowest_octave, highest_octave; /* of every sample, so that sketches share a scale */
};

static int octave_of(int32_t sample)
{
    return sample < 1 ? 0 : 31 - __builtin_clz(sample);
}

/* A histogram on a logarithmic axis, in which even one sample shows. */
static void sketch(const struct table *table, const struct series *series, char *text)
{
    static const char shades[] = ".:-=+*#";
    size_t counts[SKETCH_WIDTH] = {0};
    int octaves = table->highest_octave - table->lowest_octave + 1;
    for (size_t i = 0; i < series->sample_count; i++) {
        int32_t sample = MAX(series->samples[i], 1);
        int octave = octave_of(sample);
        int eighths = 8 * (octave - table->lowest_octave) + (((int64_t)sample << 3 >> octave) & 7);
        counts[eighths * SKETCH_WIDTH / (8 * octaves)]++;
    }
    text[0] = text[SKETCH_WIDTH + 1] = '|';
    text[SKETCH_WIDTH + 2] = '\0';
    for (unsigned i = 0; i < SKETCH_WIDTH; i++)
        text[i + 1] = counts[i] ? shades[(uint64_t)counts[i] * 6 / series->sample_count] : ' ';
}

static void interval_text(struct estimate estimate, char *text)
{
    char low[FIGURE_SIZE], high[FIGURE_SIZE];
    if (is_known(estimate.low))
        snprintf(text, ENTRY_SIZE, "%s..%s", figure_text(estimate.low, low),
                 figure_text(estimate.high, high));
}

/* Empty where the cell has nothing to show. */
static void entry_text(const struct table *table, const struct column *column,
                       const struct cell *cell, char text[ENTRY_SIZE])
{
    const struct series *series = &cell->series[column->metric];
    text[0] = '\0';
    if (column->content == FACTOR && cell_factor(cell, column->heading))
        factor_level(cell_factor(cell, column->heading), text, ENTRY_SIZE);
    else if (column->content == FLAGS)
        flags_letters(cell->flags, text);
    else if (column->content == VALUE && series->estimate.value > 0 &&
             series->estimate.value < TINY)
        snprintf(text, ENTRY_SIZE, "%.0e", series->estimate.value);
    else if (column->content == VALUE && is_known(series->estimate.value))
        figure_text(series->estimate.value, text);
    else if (column->content == INTERVAL)
        interval_text(series->estimate, text);
    else if (column->content == P99 && series->sample_count)
        figure_text(series_describe(series).p99, text);
    else if (column->content == MAXIMUM && series->sample_count)
        figure_text(series_describe(series).max, text);
    else if (column->content == LOST && cell->lost)
        figure_text(cell->lost, text);
    else if (column->content == VERSUS && is_known(series->versus.value))
        figure_text(series->versus.value, text);
    else if (column->content == VERSUS_INTERVAL)
        interval_text(series->versus, text);
    else if (column->content == SKETCH && series->sample_count)
        sketch(table, series, text);
    else if (column->content == EVIDENCE)
        evidence_text(&cell->evidence, text);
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
    if (cell->skipped || main_metric(cell) != main_metric(model))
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
    FOR_EACH_CELL (cell, table->plan) {
        char text[ENTRY_SIZE] = "";
        if (is_row(cell, table->model))
            entry_text(table, &column, cell, text);
        column.width = MAX(column.width, strlen(text));
    }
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
    table->lowest_octave = 31;
    FOR_EACH_CELL (cell, table->plan) {
        const struct series *series = &cell->series[first];
        if (!is_row(cell, table->model))
            continue;
        add_factor_columns(table, cell);
        if (series->sample_count) {
            table->lowest_octave = MIN(table->lowest_octave, octave_of(series->samples[0]));
            table->highest_octave =
                MAX(table->highest_octave, octave_of(series->samples[series->sample_count - 1]));
        }
    }
    table->factor_count = table->count;
    add_column(table, FLAGS, 0, "flags");

    for (unsigned i = 0; i < metric_count(experiment); i++) {
        add_column(table, VALUE, i, metrics[i].heading ? metrics[i].heading : metrics[i].name);
        if (i == first)
            add_column(table, INTERVAL, i, "95% interval");
        if (metrics[i].has_tail) {
            add_column(table, P99, i, "p99");
            add_column(table, MAXIMUM, i, "max");
        }
    }
    if (!table->plan->duration_ns) /* which counts its losses by kind */
        add_column(table, LOST, 0, "lost");
    add_column(table, VERSUS, first,
               metrics[first].comparison == COMPARE_PERCENT ? "vs base %" : "vs base");
    add_column(table, VERSUS_INTERVAL, first, "95% interval");
    if (metrics[first].has_tail)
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
        char text[ENTRY_SIZE];
        if (cell)
            entry_text(table, column, cell, text);
        size_t used = strlen(line);
        snprintf(line + used, sizeof line - used, column->content <= FLAGS ? "%-*s " : "%*s ",
                 (int)column->width, cell ? text : column->heading);
    }
    for (size_t length = strlen(line); length && line[length - 1] == ' ';)
        line[--length] = '\0';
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
        if (cell->skipped || first != cell)
            continue;
        struct table table = {.plan = plan, .model = cell};
        lay_out(&table);
        print_tables(&table);
    }
}

static void print_legend(const struct plan *plan, unsigned flags)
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
    flags_explain(flags);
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
        for (const struct cell *same = cell; same; same = same->next) {
            char label[2 * CONSOLE_COLUMNS];
            cell_label(same, label, sizeof label);
            if (label[0] && same->skipped && strcmp(same->skipped, cell->skipped) == 0)
                console_printf("     %s\n", label);
        }
    }
}

void table_print(const struct plan *plan)
{
    unsigned flags = 0, rows = 0;
    FOR_EACH_CELL (cell, plan) {
        flags |= cell->skipped ? 0 : cell->flags;
        rows += !cell->skipped;
    }
    if (rows && plan->experiment->print) {
        plan->experiment->print(plan);
        flags_explain(flags);
    } else if (rows) {
        print_parts(plan);
        print_legend(plan, flags);
    }
    print_skips(plan);
}
