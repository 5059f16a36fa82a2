/* Splits a boot line into options, and reads their numbers, forgiving how people type. */
#pragma once

#include "kernel/base.h"

/* Part of a line; `end` is excluded. Comparisons ignore letter case. */
struct word {
    const char *start, *end;
};

/* The arguments of "%.*s", cut to what a message can afford. */
#define WORD_SHOWN(word) (int)MIN(word_length(word), 60), (word).start

struct option_words {
    struct word name, value;
    bool has_equals;
};

/* Copies `line` without quotes and with every kind of blank as a space. The copy is no longer. */
struct word words_clean(const char *line, char *copy);

/* Takes the image's path off the front of `line`, if a loader has put it there. */
void words_skip_image(struct word *line, bool (*is_option)(struct word name));

/* Takes the next option or bare word off the front of `line`. False at the end. */
bool words_next_option(struct word *line, struct option_words *option);

/* Takes the text up to `separator` off the front of `list`, and returns it without outer spaces. */
struct word word_split(struct word *list, char separator);

size_t word_length(struct word word);
bool word_is(struct word word, const char *text);
bool word_has(struct word word, char character);

/* Takes `suffix`, and spaces before it, off the end of the word if it is there. */
bool word_drop_suffix(struct word *word, const char *suffix);

/* In lower case and without spaces. False if it does not fit. */
bool word_copy(struct word word, char *text, size_t size);

/* Decimal, or hexadecimal after 0x. */
bool word_number(struct word word, uint64_t *number);

/* With or without 0x. */
bool word_hexadecimal(struct word word, uint64_t *number);

/* Takes a unit of time off the end of the word. Returns its nanoseconds, or 0 if there is none. */
uint64_t word_drop_unit(struct word *word);

/* A decimal number of units, such as 1.5. False unless that is a whole number of nanoseconds. */
bool word_duration(struct word word, uint64_t unit_ns, uint64_t *ns);
