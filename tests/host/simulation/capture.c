/* Stands in for the consoles, and keeps what is printed. */
#include "tests/host/simulation/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/console/console.h"
#include "kernel/log/summary.h"

#define CAPTURE_BYTES (8 << 20)

struct capture {
    size_t used;
    char bytes[CAPTURE_BYTES];
};

/* Each record ends with a zero byte in place of its newline. */
static struct capture text, summary, records;

static void append(struct capture *capture, const char *format, va_list arguments)
{
    size_t room = CAPTURE_BYTES - capture->used;
    size_t length = vsnprintf(capture->bytes + capture->used, room, format, arguments);
    assert_true(length + 1 < room);
    capture->used += length;
}

void console_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(&text, format, arguments);
    va_end(arguments);
}

void summary_add(enum summary_section section, const char *format, ...)
{
    (void)section;
    va_list arguments;
    va_start(arguments, format);
    append(&summary, format, arguments);
    va_end(arguments);
    summary.bytes[summary.used++] = '\n';
    summary.bytes[summary.used] = '\0';
}

void console_write_data(const char *bytes, size_t length)
{
    assert_true(records.used + length < CAPTURE_BYTES);
    for (size_t i = 0; i < length; i++)
        records.bytes[records.used++] = bytes[i] == '\n' ? '\0' : bytes[i];
}

void console_status(const char *format, ...)
{
    (void)format;
}

void console_flush(void)
{
}

void captured_clear(void)
{
    text.used = summary.used = records.used = 0;
    text.bytes[0] = summary.bytes[0] = '\0';
}

const char *captured_text(void)
{
    return text.bytes;
}

const char *captured_summary(void)
{
    return summary.bytes;
}

static const char *find_from(const char *at, const char *kind, const char *needle)
{
    char field[64];
    snprintf(field, sizeof field, "\"kind\":\"%s\"", kind);
    for (; at < records.bytes + records.used; at += strlen(at) + 1)
        if (strstr(at, field) && strstr(at, needle))
            return strchr(at, '{');
    return NULL;
}

const char *captured_record(const char *kind, const char *needle)
{
    return find_from(records.bytes, kind, needle);
}

unsigned captured_count(const char *kind, const char *needle)
{
    unsigned count = 0;
    for (const char *at = records.bytes; (at = find_from(at, kind, needle)); at += strlen(at) + 1)
        count++;
    return count;
}

static const char *value_of(const char *record, const char *field)
{
    char key[64];
    snprintf(key, sizeof key, "\"%s\":", field);
    const char *at = record ? strstr(record, key) : NULL;
    if (!at)
        fail_msg("no %s in %s", key, record ? record : "a missing record");
    return at + strlen(key);
}

double captured_number(const char *record, const char *field)
{
    const char *value = value_of(record, field);
    return *value == 'n' ? UNKNOWN : strtod(value, NULL);
}

struct captured_verdict captured_verdict(const char *claim)
{
    char needle[64];
    snprintf(needle, sizeof needle, "\"claim\":\"%s\"", claim);
    assert_int_equal(captured_count("verdict", needle), 1);
    const char *record = captured_record("verdict", needle);
    struct captured_verdict verdict = {.effect = {captured_number(record, "effect"),
                                                  captured_number(record, "low"),
                                                  captured_number(record, "high")}};
    assert_int_equal(sscanf(value_of(record, "outcome"), "\"%15[^\"]", verdict.outcome), 1);
    assert_int_equal(sscanf(value_of(record, "reason"), "\"%511[^\"]", verdict.reason), 1);
    return verdict;
}

void assert_verdict_is(const char *claim, const char *outcome, const char *words)
{
    struct captured_verdict verdict = captured_verdict(claim);
    if (strcmp(verdict.outcome, outcome) != 0 || !strstr(verdict.reason, words))
        fail_msg("%s should be %s (%s), but is %s: %s", claim, outcome, words, verdict.outcome,
                 verdict.reason);
}
