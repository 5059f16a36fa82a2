/*
 * Writes the checksummed JSON lines of docs/records.md. A record is streamed as it is built, so
 * print nothing between record_begin() and record_end(). Inside an array, `name` is NULL.
 */
#pragma once

#include "kernel/base.h"

#define RECORD_FORMAT 1

void record_begin(const char *kind);
/* Returns the record's sequence number. */
unsigned record_end(void);

/* Drops every later record but `begin`, `error` and `end`, which tell how the run went. */
void record_only_status(void);

/* Drops every later record, so that `end` stays the last. */
void record_seal(void);

/* NULL text and UNKNOWN numbers are null. */
void record_text(const char *name, const char *text);
void record_number(const char *name, double value);
void record_integer(const char *name, int64_t value);
void record_optional(const char *name, bool known, int64_t value);
void record_bool(const char *name, bool value);
void record_null(const char *name);

void record_object(const char *name);
void record_array(const char *name);
/* Closes the innermost object or array. */
void record_close(void);
