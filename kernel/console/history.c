#include "kernel/console/history.h"

#include "kernel/console/console.h"
#include "kernel/memory.h"

#define MOST_ROWS 8192
#define MEMORY_SHARE 32

static char (*ring)[CONSOLE_COLUMNS + 1];
static unsigned capacity, column;
static unsigned finished; /* rows, lost ones included */

void history_start(void)
{
    capacity = MIN(memory_largest() / MEMORY_SHARE / sizeof *ring, MOST_ROWS);
    ring = capacity ? memory_allocate(capacity * sizeof *ring) : NULL;
}

void history_put(char letter)
{
    if (!ring)
        return;
    char *row = ring[finished % capacity];
    if (letter == '\n') {
        row[column] = '\0';
        finished++;
        column = 0;
    } else if (column < CONSOLE_COLUMNS) {
        row[column++] = letter;
    }
}

/* An unfinished row may lie in its place, which is why a notice can have that. */
static unsigned oldest(void)
{
    return finished - MIN(finished, capacity);
}

static const char *row_at(unsigned number)
{
    return number + capacity == finished ? "(Earlier lines did not fit in memory.)"
                                         : ring[number % capacity];
}

static unsigned skip_blank_rows(unsigned number)
{
    while (number < finished && !*row_at(number))
        number++;
    return number;
}

/* At a blank row if there is one in the lower half, so that a table stays with its headings. */
static unsigned end_of_page(unsigned start, unsigned height)
{
    if (finished - start <= height)
        return finished;
    for (unsigned end = start + height; end > start + height / 2; end--)
        if (!*row_at(end))
            return end;
    return start + height;
}

static unsigned next_page(unsigned start, unsigned height)
{
    return skip_blank_rows(end_of_page(start, height));
}

unsigned history_pages(unsigned height)
{
    unsigned pages = 0;
    for (unsigned at = skip_blank_rows(oldest()); at < finished; at = next_page(at, height))
        pages++;
    return pages;
}

void history_write_page(unsigned page, unsigned height, void (*print)(const char *row))
{
    unsigned at = skip_blank_rows(oldest());
    while (page--)
        at = next_page(at, height);
    for (unsigned end = end_of_page(at, height); at < end; at++)
        print(row_at(at));
}
