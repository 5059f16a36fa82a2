#include "kernel/log/summary.h"

#include <stdio.h>
#include <string.h>

#include "kernel/console/console.h"
#include "kernel/console/screen.h"
#include "kernel/console/text.h"

#define SECTIONS (SUMMARY_RESULTS + 1)

static struct section {
    unsigned count; /* also of the rows that there was no room to keep */
    char rows[SCREEN_MAX_ROWS][CONSOLE_COLUMNS + 1];
} sections[SECTIONS];
static struct section *growing;

static void keep(char letter)
{
    if (letter == '\n') {
        growing->count++;
    } else if (growing->count < SCREEN_MAX_ROWS) {
        char *row = growing->rows[growing->count];
        row[strlen(row)] = letter;
    }
}

void summary_add(enum summary_section section, const char *format, ...)
{
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    text_format(text, format, arguments);
    va_end(arguments);
    struct text_wrapper wrapper = {.put = keep, .hang = 2};
    growing = &sections[section];
    text_wrap(&wrapper, text);
    text_wrap(&wrapper, "\n");
}

static void print_rows(void (*print)(const char *row), unsigned room)
{
    unsigned total = 0, kept = 0, printed = 0;
    for (unsigned i = 0; i < SECTIONS; i++) {
        total += sections[i].count;
        kept += MIN(sections[i].count, SCREEN_MAX_ROWS);
    }
    if (total > MIN(kept, room))
        room--;
    for (unsigned i = 0; i < SECTIONS; i++)
        for (unsigned row = 0; row < MIN(sections[i].count, SCREEN_MAX_ROWS) && printed < room;
             row++, printed++)
            print(sections[i].rows[row]);
    if (printed < total) {
        char rest[CONSOLE_COLUMNS];
        snprintf(rest, sizeof rest, "(%u more lines; the records have everything)",
                 total - printed);
        print(rest);
    }
}

static void print_on_screen(const char *row)
{
    while (*row)
        screen_put(*row++);
    screen_put('\n');
}

static void print_on_serial(const char *row)
{
    console_write_data(row, strlen(row));
    console_write_data("\n", 1);
}

void summary_show(void)
{
    screen_clear();
    if (screen_rows())
        print_rows(print_on_screen, screen_rows());
}

void summary_print(void)
{
    console_printf("\n");
    screen_status("");
    summary_show();
    print_rows(print_on_serial, SECTIONS * SCREEN_MAX_ROWS + 1);
}
