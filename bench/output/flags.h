/* The words and letters for `enum flag`. */
#pragma once

#include "kernel/figure.h"

/* Writes the `flags` field of a record. */
/* Those for which `is_listed("flags", name)` holds. */
unsigned flags_named(bool (*is_listed)(const char *field, const char *name));

void flags_record(unsigned flags);

struct figure flags_letters(unsigned flags);
#define LETTERS(flags) (flags_letters(flags).text)

/* Prints what each of these flags' letters means. */
void flags_explain(unsigned flags);
