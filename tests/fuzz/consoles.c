/* Consoles that show nothing. Text is still formatted, so that the sanitizers see its arguments. */
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "kernel/console/console.h"
#include "kernel/log/summary.h"

void console_printf(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
}

/* Data goes to a terminal unfiltered. */
__attribute__((no_sanitize("coverage"))) void console_write_data(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        assert(bytes[i] == '\n' || (bytes[i] >= ' ' && bytes[i] <= '~'));
}

void summary_add(enum summary_section section, const char *format, ...)
{
    (void)section;
    (void)format;
}
