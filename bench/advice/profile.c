/* Picks the findings that stand for an idle method. */
#include "bench/advice/topic.h"
#include "kernel/time/clock.h"

/* How well a wake stands for one CPU handing work to another; higher is better. */
static unsigned rank_of(const struct context *context, const struct finding *finding)
{
    unsigned rank = finding->wake == WAKE_TIMER        ? 0
                    : finding->flags & FLAG_ROUND_TRIP ? 1
                    : finding->wake == WAKE_PLATFORM   ? 2
                    : finding->distance == LEVEL_CORE  ? 3
                    : finding->use != USE_WAKE         ? 4
                    : finding->distance == LEVEL_LLC   ? 6
                                                       : 5;
    return 2 * rank + slept_long(context, finding);
}

/* Between equals, such as a hybrid CPU's kinds of core, the slower. */
static bool is_more_typical(const struct context *context, const struct finding *finding,
                            const struct finding *other)
{
    if (!other)
        return true;
    unsigned rank = rank_of(context, finding), other_rank = rank_of(context, other);
    return rank != other_rank ? rank > other_rank : finding->estimate.value > other->estimate.value;
}

/* Between kinds of core: a saving on any counts, and then the longest wait for it. */
static bool pays_later(const struct finding *finding, const struct finding *other)
{
    return !other || !is_known(other->estimate.value) ||
           finding->estimate.value > other->estimate.value;
}

struct profile profile_of(const struct context *context, const struct findings *findings,
                          const struct idle_method *method)
{
    struct profile profile = {.idle = method};
    FOR_EACH_FINDING (each, findings) {
        if (each->idle != method)
            continue;
        bool is_store = each->wake == WAKE_STORE;
        if (each->lost)
            *(is_store && !each->never_woke ? &profile.lost_store : &profile.lost_wake) = each;
        if (each->flags & FLAG_NO_SLEEP)
            profile.sleepless = each;
        if (each->use == USE_BREAK_EVEN && pays_later(each, profile.break_even))
            profile.break_even = each;
        if (!is_fit_wake_from(each, method))
            continue;
        if (!profile.slowest || each->p99 > profile.slowest->p99)
            profile.slowest = each;
        if (!is_store && is_more_typical(context, each, profile.typical))
            profile.typical = each;
        profile.has_platform_wake |= each->wake == WAKE_PLATFORM;
        profile.has_long_sleep |= slept_long(context, each);
    }
    FOR_EACH_FINDING (each, findings)
        if (profile.slowest && is_lower_bound_for(each, method) && each->p99 > profile.slowest->p99)
            profile.slowest = each;
    FOR_EACH_FINDING (each, findings)
        if (profile.typical && is_fit_wake_from(each, method) &&
            profile.typical->wake == WAKE_IPI && each->wake == WAKE_STORE &&
            in_same_place(each, profile.typical))
            profile.by_store = each;
    return profile;
}

bool meets_budget(const struct context *context, const struct profile *profile)
{
    uint64_t budget_ns = context->options->budget_ns;
    return !budget_ns || (is_known(clock_rate_hz()) && profile->slowest->p99 <= (double)budget_ns);
}

bool is_surely_quicker(const struct finding *a, const struct finding *b)
{
    return a->estimate.high < b->estimate.low;
}

const struct finding *profile_quickest(const struct profile *profile)
{
    const struct finding *store = profile->lost_store ? NULL : profile->by_store;
    return store && store->estimate.value < profile->typical->estimate.value ? store
                                                                             : profile->typical;
}

/* MWAIT, which comes second, wins a tie if a store wakes it, because that spares the interrupt. */
static bool is_better(const struct profile *rival, const struct profile *best)
{
    if (!best->typical)
        return true;
    if (best->lost_wake || rival->lost_wake)
        return !rival->lost_wake;
    return rival->by_store && !rival->lost_store
               ? !is_surely_quicker(profile_quickest(best), profile_quickest(rival))
               : is_surely_quicker(profile_quickest(rival), profile_quickest(best));
}

struct profile shallow_choice(const struct context *context, const struct findings *findings)
{
    struct profile best = {0};
    FOR_EACH_METHOD (method, context->catalog) {
        if (!idle_is(method, IDLE_HALT) && !idle_is(method, IDLE_MWAIT_C1))
            continue;
        struct profile profile = profile_of(context, findings, method);
        if (profile.typical && meets_budget(context, &profile) && is_better(&profile, &best))
            best = profile;
    }
    return best;
}
