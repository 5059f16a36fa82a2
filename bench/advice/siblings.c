/* Advice on SMT siblings, from the `sibling` experiment's compiler workload. */
#include <stdio.h>

#include "bench/advice/topic.h"
#include "bench/statistics/contrasts.h"

/* In percent. Moving a thread costs its warm caches, so a small gain is not worth it. */
#define WORTH_MOVING 5
#define NOTICEABLE_LOSS 2

/* The first sound result that was set against a baseline, or NULL. `idle` may be NULL for any. */
static const struct finding *work_at(const struct findings *findings, const char *distance,
                                     int64_t workers, const char *idle)
{
    FOR_EACH_FINDING (each, findings) {
        const struct factor *count = finding_factor(each, "workers");
        if (finding_is(each, "sibling", "throughput") &&
            finding_has(each, "workload", "compiler") && finding_has(each, "distance", distance) &&
            count && count->number == workers && (!idle || finding_has(each, "idle", idle)) &&
            each->baseline && is_known(each->versus.value) &&
            !((each->flags | each->baseline->flags) & UNFIT_FLAGS))
            return each;
    }
    return NULL;
}

void say_cost_to_sibling(struct piece *piece, const struct findings *findings)
{
    const struct finding *beside = work_at(findings, "sibling", 1, "pause");
    if (!beside || !lies_below(beside->versus, -NOTICEABLE_LOSS))
        return;
    piece_say(piece, " Do not spin while the sibling thread works: that slows it by %.0f%%.",
              -beside->versus.value);
    piece_rest_on(piece, beside);
    piece_rest_on(piece, beside->baseline);
}

static double percent_less(double gain, double other_gain)
{
    return 100 * (1 - (100 + gain) / (100 + other_gain));
}

void advise_sibling(const struct context *context, const struct findings *findings,
                    struct piece *piece)
{
    (void)context;
    const struct finding *shared = work_at(findings, "sibling", 2, NULL),
                         *apart = work_at(findings, "core", 2, NULL);
    if (!apart)
        apart = work_at(findings, "package", 2, NULL);
    if (!shared || !apart)
        return;
    struct estimate loss = {percent_less(shared->versus.value, apart->versus.value),
                            percent_less(shared->versus.high, apart->versus.low),
                            percent_less(shared->versus.low, apart->versus.high)};
    bool avoids = loss.value > WORTH_MOVING, smt_hurts = lies_below(shared->versus, -WORTH_MOVING);
    piece_say(piece, "%s: two threads on one core do %.*f%% %s work than on two cores.",
              avoids ? "Avoid busy siblings while a core is idle"
                     : "There is no need to avoid busy siblings",
              __builtin_fabs(loss.value) < 1, __builtin_fabs(loss.value),
              loss.value < 0 ? "more" : "less");
    if (smt_hurts)
        piece_say(piece, " They even do %.0f%% less than one thread alone.", -shared->versus.value);
    piece_rest_on(piece, shared);
    piece_rest_on(piece, apart);
    if (outcome_against(loss, WORTH_MOVING) == INCONCLUSIVE)
        piece_doubt(piece, "the intervals allow the opposite advice");

    WRITE(piece->choice, "%s", smt_hurts ? "smt-off" : avoids ? "avoid" : "share");
    WRITE(piece->brief, "%s", avoids ? "avoid busy siblings" : "siblings may share");
    WRITE(piece->on_linux, "%s", smt_hurts ? "nosmt" : "the default");
    WRITE(piece->on_freebsd, "%s", smt_hurts ? "machdep.hyperthreading_allowed=0" : "the default");
}
