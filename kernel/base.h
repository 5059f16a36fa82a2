/* Types and small macros that every module uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

/* Each argument is evaluated once: it may read a clock, or what another CPU writes. */
#define MIN(a, b) CHOOSE(a, <, b, __COUNTER__)
#define MAX(a, b) CHOOSE(a, >, b, __COUNTER__)
#define CHOOSE(a, beats, b, unique) CHOOSE_NAMED(a, beats, b, unique)
#define CHOOSE_NAMED(a, beats, b, unique)                                                          \
    __extension__({                                                                                \
        __typeof__((a) + (b)) first_##unique = (a), second_##unique = (b);                         \
        first_##unique beats second_##unique ? first_##unique : second_##unique;                   \
    })

/* An absent reading. Records print it as null. */
#define UNKNOWN __builtin_nan("")

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline bool is_known(double value)
{
    return __builtin_isfinite(value);
}

/* Bits `high` down to `low`, as manuals write them; at most 32. */
static inline uint32_t bits(uint64_t value, unsigned high, unsigned low)
{
    return (uint32_t)((value >> low) & (BIT(high - low + 1) - 1));
}
