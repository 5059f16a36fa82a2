#include "bench/output/figure.h"

#include <stdio.h>

#include "kernel/time/clock.h"

const char *figure_text(double value, char text[FIGURE_SIZE])
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    unsigned prefix = 0;
    double size = __builtin_fabs(value);
    for (; size >= (prefix ? 999.5 : 9999.5) && prefix + 1 < COUNT_OF(prefixes); prefix++) {
        size /= 1000;
        value /= 1000;
    }
    if (!is_known(value))
        snprintf(text, FIGURE_SIZE, "-");
    else if (size < TINY)
        snprintf(text, FIGURE_SIZE, "0");
    else
        snprintf(text, FIGURE_SIZE,
                 size >= 99.95  ? "%.0f%s"
                 : size >= 0.01 ? "%.3g%s"
                                : "%.1g%s",
                 value, prefixes[prefix]);
    return text;
}

const char *duration_text(double duration, char text[DURATION_SIZE])
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    bool is_time = is_known(clock_rate_hz());
    char figure[FIGURE_SIZE];
    unsigned unit = 0;
    for (; is_time && __builtin_fabs(duration) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        duration /= 1000;
    snprintf(text, DURATION_SIZE, "%s %s", figure_text(duration, figure),
             is_time ? units[unit] : clock_unit());
    return text;
}
