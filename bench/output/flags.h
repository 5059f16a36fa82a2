/* The words and letters for `enum flag`. */
#pragma once

#include "bench/plan/cell.h"
#include "kernel/figure.h"

/* Those for which `is_listed("flags", name)` holds. */
unsigned flags_named(bool (*is_listed)(const char *field, const char *name));

/* Writes the `flags` field of a record. */
void flags_record(unsigned flags);

/* People are not shown a flag that every result of the run has from its machine. */
struct figure flags_letters(unsigned flags);
#define LETTERS(flags) (flags_letters(flags).text)

/* As ", flagged lost, smi", or empty. */
struct label flags_in_words(unsigned flags);

/* Prints what each of these flags' letters means. */
void flags_explain(unsigned flags);
