#include "bench/advice/topic.h"

#define ENOUGH_SAMPLES 100

static const struct {
    const char *name;
    topic *consider;
} topics[TOPICS] = {
    {"budget", advise_budget}, {"idle", advise_idle}, {"spin", advise_spin},
    {"wake", advise_wake},     {"kick", advise_kick}, {"sibling", advise_sibling},
};

void advice_doubt(struct advice *advice, const char *weakness)
{
    if (!advice->weakness)
        advice->weakness = weakness;
}

void advice_rest_on(struct advice *advice, const struct finding *finding)
{
    cite(&advice->citations, finding,
         finding && finding->use == USE_COSTS ? "break_even_ns" : "value");
    if (finding && finding->samples && finding->samples < ENOUGH_SAMPLES)
        advice_doubt(advice, "a result has fewer than 100 samples");
}

void advice_rest_on_tail(struct advice *advice, const struct finding *finding)
{
    cite(&advice->citations, finding, is_known(finding->p99.high) ? "p99_high" : "max");
    if (!is_known(finding->p99.high))
        advice_doubt(advice, "there are too few samples to bound a p99, which takes samples=400");
}

void advise(const struct basis *basis, struct advice advice[TOPICS])
{
    struct limit limit = limit_of(basis);
    for (unsigned i = 0; i < TOPICS; i++) {
        advice[i] = (struct advice){.topic = topics[i].name};
        topics[i].consider(basis, &limit, &advice[i]);
        /* Under Linux the figures are those of its present settings, and say nothing of others. */
        if (basis->context->machine->is_hosted)
            advice[i].on_linux[0] = advice[i].on_freebsd[0] = '\0';
    }
}
