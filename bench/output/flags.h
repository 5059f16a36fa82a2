/* The words and letters for `enum flag`. */
#pragma once

#include "kernel/base.h"

#define FLAG_LETTERS_SIZE 16

/* Writes the `flags` field of a record. */
void flags_record(unsigned flags);

void flags_letters(unsigned flags, char letters[FLAG_LETTERS_SIZE]);

/* Prints what each of these flags' letters means. */
void flags_explain(unsigned flags);
