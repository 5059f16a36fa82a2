/* The input is a boot line. Whatever is accepted must keep to docs/options.md. */
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "boot/options/parse.h"
#include "kernel/console/uart.h"
#include "tests/fuzz/input.h"

static bool absent_or_between(uint64_t value, uint64_t least, uint64_t most)
{
    return !value || (least <= value && value <= most);
}

static void check_names(const struct name_list *list)
{
    assert(list->count <= MAX_NAMES);
    for (unsigned i = 0; i < list->count; i++) {
        assert(list->names[i][0] && memchr(list->names[i], '\0', MAX_NAME));
        for (unsigned j = 0; j < i; j++)
            assert(strcmp(list->names[i], list->names[j]) != 0);
    }
}

static void check_options(const struct options *options)
{
    check_names(&options->run);
    check_names(&options->idle);
    check_names(&options->wake);
    check_names(&options->skip);
    assert(options->hz_count <= MAX_RATES && options->cpu_count <= MAX_CPUS);
    for (unsigned i = 0; i < options->hz_count; i++)
        assert(10 <= options->hz[i] && options->hz[i] <= 100000);
    assert(absent_or_between(options->samples, 1, 10000000));
    assert(absent_or_between(options->sleep_min_ns, NS_PER_US, options->sleep_max_ns));
    assert(absent_or_between(options->sleep_max_ns, NS_PER_US, NS_PER_S));
    assert(absent_or_between(options->block_ns, NS_PER_MS, 600 * NS_PER_S));
    assert(absent_or_between(options->duration_ns, NS_PER_MS, 3600000 * NS_PER_S));
    assert(absent_or_between(options->gap_ns, NS_PER_US, NS_PER_S));
    assert(absent_or_between(options->budget_ns, 1, NS_PER_S));
}

/* These take effect even on a line that is refused. */
static void check_consoles(const struct console_choice *consoles)
{
    assert(consoles->uart_count <= MAX_CHOSEN_UARTS);
    for (unsigned i = 0; i < consoles->uart_count; i++) {
        const struct uart_choice *uart = &consoles->uarts[i];
        assert(-1 <= uart->com && uart->com < UART_STANDARD_PORTS);
        assert(uart->com >= 0 || uart->address);
        assert(uart->space != SPACE_PORT || uart->address + 7 <= UINT16_MAX);
        assert(!uart->baud || uart_divisor(uart->baud));
    }
}

static bool accepts(const char *line, struct options *options)
{
    static const char *const experiments[] = {"wake", "sibling", "heat", NULL};
    struct console_choice consoles;
    char error[OPTIONS_ERROR_SIZE + 1];
    bool good = options_parse(line, experiments, options, &consoles, error, sizeof error);
    check_consoles(&consoles);
    if (good)
        check_options(options);
    else
        assert(error[0] && strlen(error) < OPTIONS_ERROR_SIZE);
    return good;
}

void fuzz(struct input input)
{
    static struct options as_typed, in_capitals;
    input.length = MIN(input.length, MAX_BOOT_LINE);
    char *line = input_copy(input, input.length + 1);
    bool good = accepts(line, &as_typed);
    for (char *at = line; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    assert(accepts(line, &in_capitals) == good);
    free(line);
}
