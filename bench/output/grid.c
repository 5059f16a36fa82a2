#include "bench/output/grid.h"

#include <string.h>

#include "kernel/append.h"
#include "kernel/console/console.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name that the loop declares */
#define FOR_EACH_ROW(row, grid)                                                                    \
    for (const void *row = NULL; (row = (grid)->next_row((grid)->subject, row));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The keys, and the other columns from `first` up to `end`. */
struct part {
    const struct grid *grid;
    unsigned first, end, gap;
};

/* Where the second of a heading's two lines starts, so that they are as narrow as can be. */
static unsigned second_line(const char *heading)
{
    unsigned length = strlen(heading), best = 0, least = length;
    for (unsigned i = 0; i < length; i++) {
        if (heading[i] == ' ' && MAX(i, length - i - 1) < least) {
            least = MAX(i, length - i - 1);
            best = i + 1;
        }
    }
    return best;
}

bool grid_add(struct grid *grid, struct column column, const char *heading)
{
    struct label first = {""};
    bool varies = false;
    unsigned rows = 0;
    FOR_EACH_ROW (row, grid) {
        struct label entry = grid->entry(grid->subject, &column, row);
        first = rows++ ? first : entry;
        varies |= strcmp(entry.text, first.text) != 0;
        column.width = MAX(column.width, strlen(entry.text));
    }
    if (!column.width || grid->count == MAX_COLUMNS)
        return false;
    if (column.may_fold && !varies && (rows > 1 || column.is_key)) {
        APPEND_ITEM(grid->for_all, ", ", "%s %s", heading, first.text);
        return true;
    }
    unsigned second = second_line(heading);
    column.width = MAX(MAX(column.width + 1, second) - 1, strlen(heading + second));
    APPEND(column.heading, "%s", heading);
    grid->columns[grid->count++] = column;
    return true;
}

static bool is_in(const struct part *part, unsigned index)
{
    return part->grid->columns[index].is_key || (index >= part->first && index < part->end);
}

static bool fits(const struct part *part)
{
    unsigned width = 0;
    for (unsigned i = 0; i < part->grid->count; i++)
        width += is_in(part, i) ? part->grid->columns[i].width + part->gap : 0;
    return width <= CONSOLE_COLUMNS + part->gap;
}

static struct label heading_line(const struct column *column, bool is_upper)
{
    unsigned second = strlen(column->heading) > column->width ? second_line(column->heading) : 0;
    struct label line = {""};
    if (!is_upper)
        APPEND(line.text, "%s", column->heading + second);
    else if (second)
        APPEND(line.text, "%.*s", (int)second - 1, column->heading);
    return line;
}

/* No row: a line of the headings. A line with nothing to say is left out. */
static void print_line(const struct part *part, const void *row, bool is_upper)
{
    const struct grid *grid = part->grid;
    char line[2 * CONSOLE_COLUMNS] = "";
    bool has_content = false;
    for (unsigned i = 0; i < grid->count; i++) {
        const struct column *column = &grid->columns[i];
        if (!is_in(part, i))
            continue;
        struct label entry =
            row ? grid->entry(grid->subject, column, row) : heading_line(column, is_upper);
        has_content |= entry.text[0] && !(row && column->is_key && part->first);
        APPEND(line, column->is_text ? "%-*s%*s" : "%*s%*s", (int)column->width, entry.text,
               (int)part->gap, "");
    }
    if (has_content)
        console_printf("%s\n", line);
}

/* The index after this column and whatever must stay with it. */
static unsigned group_end(const struct grid *grid, unsigned index)
{
    while (index < grid->count && grid->columns[index].is_key)
        index++;
    do
        index++;
    while (index < grid->count &&
           (grid->columns[index].joins_previous || grid->columns[index].is_key));
    return MIN(index, grid->count);
}

static struct part part_from(const struct grid *grid, unsigned first)
{
    struct part part = {grid, first, group_end(grid, first), 2};
    for (struct part wider = part; part.end < grid->count; part = wider) {
        wider.end = group_end(grid, part.end);
        if (!fits(&wider))
            break;
    }
    if (!fits(&part))
        part.gap = 1;
    return part;
}

void grid_print(const struct grid *grid)
{
    for (struct part part = {0}; part.end < grid->count;) {
        part = part_from(grid, part.end);
        console_printf(!part.first && grid->for_all[0] ? "\nFor all: %s.\n" : "\n", grid->for_all);
        print_line(&part, NULL, true);
        print_line(&part, NULL, false);
        FOR_EACH_ROW (row, grid)
            print_line(&part, row, false);
    }
}
