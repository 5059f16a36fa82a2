/* Advice on SMT siblings, from the `sibling` experiment's compiler workload. */
#include "bench/advice/topic.h"
#include "bench/statistics/contrasts.h"

/* In percent. Moving a thread costs its warm caches, so a small gain is not worth it. */
#define WORTH_MOVING 5
#define NOTICEABLE_LOSS 2

/* The first sound result that was set against a baseline, or NULL. One worker is beside PAUSE. */
static const struct finding *work_at(const struct findings *findings, enum level distance,
                                     unsigned workers)
{
    FOR_EACH_FINDING (each, findings)
        if (each->use == USE_COMPILING && each->distance == distance && each->workers == workers &&
            (workers > 1 || idle_is(each->idle, IDLE_PAUSE)) && each->baseline &&
            is_known(each->versus.value) && !((each->flags | each->baseline->flags) & UNFIT_FLAGS))
            return each;
    return NULL;
}

void say_cost_to_sibling(struct advice *advice, const struct findings *findings)
{
    const struct finding *beside = work_at(findings, LEVEL_CORE, 1);
    if (!beside || !lies_below(beside->versus, -NOTICEABLE_LOSS))
        return;
    APPEND(advice->text, " Do not spin while the sibling thread works: that slows it by %.0f%%.",
           -beside->versus.value);
    advice_rest_on(advice, beside);
    advice_rest_on(advice, beside->baseline);
}

static double percent_less(double gain, double other_gain)
{
    return 100 * (1 - (100 + gain) / (100 + other_gain));
}

void advise_sibling(const struct context *context, const struct findings *findings,
                    struct advice *advice)
{
    (void)context;
    const struct finding *shared = work_at(findings, LEVEL_CORE, 2),
                         *apart = work_at(findings, LEVEL_LLC, 2);
    if (!apart)
        apart = work_at(findings, LEVEL_ALL, 2);
    if (!shared || !apart)
        return;
    struct estimate loss = {percent_less(shared->versus.value, apart->versus.value),
                            percent_less(shared->versus.high, apart->versus.low),
                            percent_less(shared->versus.low, apart->versus.high)};
    bool avoids = loss.value > WORTH_MOVING, smt_hurts = lies_below(shared->versus, -WORTH_MOVING);
    APPEND(advice->text, "%s: two threads on one core do %.*f%% %s work than on two cores.",
           avoids ? "Avoid busy siblings while a core is idle"
                  : "There is no need to avoid busy siblings",
           __builtin_fabs(loss.value) < 1, __builtin_fabs(loss.value),
           loss.value < 0 ? "more" : "less");
    if (smt_hurts)
        APPEND(advice->text, " They even do %.0f%% less than one thread alone.",
               -shared->versus.value);
    advice_rest_on(advice, shared);
    advice_rest_on(advice, apart);
    if (outcome_against(loss, WORTH_MOVING) == INCONCLUSIVE)
        advice_doubt(advice, "the intervals allow the opposite advice");

    WRITE(advice->choice, "%s", smt_hurts ? "smt-off" : avoids ? "avoid" : "share");
    WRITE(advice->brief, "%s", avoids ? "avoid busy siblings" : "siblings may share");
    WRITE(advice->on_linux, "%s", smt_hurts ? "nosmt" : "the default");
    WRITE(advice->on_freebsd, "%s", smt_hurts ? "machdep.hyperthreading_allowed=0" : "the default");
}
