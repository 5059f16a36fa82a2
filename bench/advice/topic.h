/* Shared by the files of the advice. A topic is a pure function that fills in its advice. */
#pragma once

#include <stdio.h>

#include "bench/advice/advice.h"
#include "kernel/append.h"
#include "kernel/figure.h"

#define WRITE(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

/* Cites a finding's value, or its tail, if there is one, and notes what is weak about it. */
void advice_rest_on(struct advice *advice, const struct finding *finding);
void advice_rest_on_tail(struct advice *advice, const struct finding *finding);
/* The first weakness stays. */
void advice_doubt(struct advice *advice, const char *weakness);
/* Gives the settings, if there are any, that hold an operating system to the limit. */
void advice_set_limit(struct advice *advice, const struct basis *basis, const struct limit *limit);

/* Adds a sentence if spinning was found to slow a working sibling. */
void say_cost_to_sibling(struct advice *advice, const struct basis *basis);

typedef void topic(const struct basis *basis, const struct limit *limit, struct advice *advice);
topic advise_idle, advise_budget, advise_spin, advise_wake, advise_kick, advise_sibling;
