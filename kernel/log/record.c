#include "kernel/log/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "kernel/console/console.h"

static unsigned next_sequence;
static uint32_t checksum;
static bool needs_comma, sealed, only_status, dropping;
static unsigned depth;
static uint32_t arrays; /* bit n: level n is an array */

static void send(const char *bytes, size_t length)
{
    if (!sealed && !dropping)
        console_write_data(bytes, length);
}

static void put(const char *text)
{
    size_t length = strlen(text);
    checksum = crc32(checksum, (const Bytef *)text, length);
    send(text, length);
}

static void put_string(const char *text)
{
    put("\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        char piece[8] = {(char)*at};
        /* '@' is escaped so that no text can pass for the start of a record. */
        if (*at < ' ' || *at > '~' || (*at == '@' && at[1] == 'i'))
            snprintf(piece, sizeof piece, "\\u%04x", *at);
        else if (*at == '"' || *at == '\\')
            snprintf(piece, sizeof piece, "\\%c", *at);
        put(piece);
    }
    put("\"");
}

static void put_name(const char *name)
{
    if (needs_comma)
        put(",");
    needs_comma = true;
    if (name) {
        put_string(name);
        put(":");
    }
}

static void put_field(const char *name, const char *json)
{
    put_name(name);
    put(json);
}

static void open_level(const char *name, bool is_array)
{
    put_field(name, is_array ? "[" : "{");
    arrays = (arrays & ~BIT(depth)) | (is_array ? BIT(depth) : 0);
    depth++;
    needs_comma = false;
}

void record_begin(const char *kind)
{
    /* A CPU exception can cut a record short. */
    if (depth && !dropping) {
        send("\n", 1);
        next_sequence++;
    }
    dropping = only_status && strcmp(kind, "begin") != 0 && strcmp(kind, "error") != 0 &&
               strcmp(kind, "end") != 0;
    send("@ib ", 4);
    checksum = 0;
    depth = 0;
    needs_comma = false;
    record_object(NULL);
    record_integer("seq", next_sequence);
    record_text("kind", kind);
}

unsigned record_end(void)
{
    char trailer[16];
    record_close();
    snprintf(trailer, sizeof trailer, " %08" PRIx32 "\n", checksum);
    send(trailer, strlen(trailer));
    return dropping ? next_sequence : next_sequence++;
}

void record_only_status(void)
{
    only_status = true;
}

void record_seal(void)
{
    sealed = true;
}

void record_text(const char *name, const char *text)
{
    if (!text) {
        record_null(name);
        return;
    }
    put_name(name);
    put_string(text);
}

void record_number(const char *name, double value)
{
    /* Six digits outdo any measurement here, but large whole numbers are not rounded further. */
    double size = __builtin_fabs(value);
    char json[32];
    snprintf(json, sizeof json, size >= 1e5 && size < 1e15 ? "%.0f" : "%.6g", value);
    put_field(name, is_known(value) ? json : "null");
}

void record_integer(const char *name, int64_t value)
{
    char json[24];
    snprintf(json, sizeof json, "%" PRId64, value);
    put_field(name, json);
}

void record_optional(const char *name, bool known, int64_t value)
{
    if (known)
        record_integer(name, value);
    else
        record_null(name);
}

void record_bool(const char *name, bool value)
{
    put_field(name, value ? "true" : "false");
}

void record_null(const char *name)
{
    put_field(name, "null");
}

void record_object(const char *name)
{
    open_level(name, false);
}

void record_array(const char *name)
{
    open_level(name, true);
}

void record_close(void)
{
    depth--;
    put(arrays & BIT(depth) ? "]" : "}");
    needs_comma = true;
}
