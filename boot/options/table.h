/* Every option, and how its value is read. A new option is one row here and one in the manual. */
#pragma once

#include "boot/options/parse.h"
#include "boot/options/words.h"

#define MAX_OPTIONS 40

struct parser {
    const char *const *experiment_names;
    struct options *options;
    struct console_choice *consoles;
    bool wants_highest_pstate;
    bool failed;
    char *error;
    size_t error_size;
};

struct option {
    const char *name;
    /* Takes the value or, of a list, one item. False if it is bad. */
    bool (*take)(struct parser *parser, struct word value);
    enum { ONE_VALUE, LIST } form;
    const char *choices;
};

/* Keeps the first complaint only. */
void parser_refuse(struct parser *parser, const char *format, ...) PRINTF_LIKE(2);

extern const struct option known_options[];
extern const unsigned known_option_count;
