/* What the findings of `wake` and `depth` say about one idle method. */
#pragma once

#include "bench/advice/findings.h"

/* Whether it times this method's wake by IPI, store or timer. It may still be unfit. */
bool is_wake_from(const struct finding *finding, const struct idle_method *method);

/* Whether that is so, and the method really slept as deeply as it should. */
bool is_fit_wake_from(const struct finding *finding, const struct idle_method *method);

/* Whether it slept less deeply than asked, so that the state itself takes at least as long. */
bool is_lower_bound_for(const struct finding *finding, const struct idle_method *method);

/* Whether its sleeps were long enough for any CPU to enter the state. */
bool slept_long(const struct context *context, const struct finding *finding);

/* Whether every CPU was asleep when the wake came. */
bool found_all_asleep(const struct finding *finding);

/* The one-way latency of a polling CPU that is woken in the same way, or NULL. */
const struct finding *polling_twin(const struct findings *findings, const struct finding *finding);
