#include "bench/advice/limit.h"

#include "kernel/cpu/errata.h"
#include "kernel/cpu/linux_hints.h"

static bool is_c1(const struct idle_method *method)
{
    return idle_is(method, IDLE_HALT) || idle_is(method, IDLE_MWAIT_C1);
}

static bool linux_has_table(const struct context *context)
{
    return linux_has_hints(&context->machine->cpus[0].identity) && !context->machine->fakes_idle &&
           catalog_of_kind(context->catalog, IDLE_MWAIT_C1);
}

/* intel_idle turns C1E promotion off where its table has C1. Elsewhere firmware's choice stays. */
static bool linux_gets_c1(const struct context *context)
{
    if (!catalog_of_kind(context->catalog, IDLE_MWAIT_C1E))
        return true;
    if (linux_has_table(context))
        return linux_uses_hint(&context->machine->cpus[0].identity, 0);
    return !context->machine->promotes_c1e &&
           !is_known(catalog_of_kind(context->catalog, IDLE_MWAIT_C1E)->claimed_latency_us);
}

bool linux_uses(const struct context *context, const struct idle_method *method)
{
    if (method->kind < IDLE_HALT || method->poll_ns)
        return false;
    if (is_c1(method))
        return linux_gets_c1(context);
    if (method == catalog_of_kind(context->catalog, IDLE_MWAIT_C1E) && !linux_gets_c1(context))
        return true;
    if (linux_has_table(context))
        return idle_uses_mwait(method) &&
               linux_uses_hint(&context->machine->cpus[0].identity, method->hint);
    return is_known(method->claimed_latency_us);
}

bool linux_goes_deeper(const struct context *context, const struct idle_method *limit)
{
    FOR_EACH_METHOD (method, context->catalog)
        if (linux_uses(context, method) && idle_is_deeper(method, limit) &&
            method->kind > IDLE_MWAIT_C1)
            return true;
    return false;
}

static bool is_shallowest(const struct context *context, const struct idle_method *method)
{
    return linux_gets_c1(context) ? is_c1(method)
                                  : method == catalog_of_kind(context->catalog, IDLE_MWAIT_C1E);
}

/* MWAIT, which comes second, wins a tie if a store wakes it, because that spares the interrupt. */
static bool is_better(const struct basis *basis, const struct profile *rival,
                      const struct profile *best)
{
    if (!best->idle)
        return true;
    if (erratum_applies(ERRATUM_MWAIT_MAY_HANG, basis->context->machine))
        return false;
    if (best->lost_wake || rival->lost_wake)
        return !rival->lost_wake;
    const struct finding *its = profile_quickest(basis, rival),
                         *other = profile_quickest(basis, best);
    return rival->by_store && its == rival->by_store ? !is_surely_quicker(other, its)
           : rival->by_store && !rival->lost_store   ? !is_surely_quicker(other, rival->by_store)
                                                     : is_surely_quicker(its, other);
}

/* Returns whether deeper states may follow. */
static bool choose_shallow(const struct basis *basis, struct limit *limit)
{
    const struct context *context = basis->context;
    bool mwait_fails = false, any_fails = false;
    FOR_EACH_METHOD (method, context->catalog) {
        if (!is_shallowest(context, method))
            continue;
        struct profile profile = profile_of(basis, method);
        bool fails = profile.lost_wake || breaks_budget(basis, &profile);
        any_fails |= fails;
        mwait_fails |=
            idle_uses_mwait(method) && (fails || (profile.sleepless && !profile.typical));
        if (profile.typical && meets_budget(basis, &profile) &&
            is_better(basis, &profile, &limit->shallow))
            limit->shallow = profile;
        if (breaks_budget(basis, &profile) &&
            (!limit->closest.idle || tail_of(profile.slowest) < tail_of(limit->closest.slowest)))
            limit->closest = profile;
        limit->deepest = method;
    }
    limit->needs_hlt = mwait_fails && limit->shallow.idle && !idle_uses_mwait(limit->shallow.idle);
    if (limit->shallow.idle && !limit->shallow.lost_wake)
        limit->within = limit->shallow;
    return !limit->needs_hlt && (limit->within.idle || !any_fails);
}

/* A CPU may demote a state to a shallower one, so none is allowed beyond one that fails. */
static void choose_deep(const struct basis *basis, struct limit *limit)
{
    const struct context *context = basis->context;
    bool has_budget = context->options->budget_ns;
    FOR_EACH_METHOD (method, context->catalog) {
        if (!linux_uses(context, method) || is_shallowest(context, method))
            continue;
        struct profile profile = profile_of(basis, method);
        bool fails = profile.lost_wake || breaks_budget(basis, &profile);
        bool is_shown = profile.typical && meets_budget(basis, &profile);
        bool is_useless =
            is_shown ? profile.costs && profile.costs->saves_nothing : profile.sleepless != NULL;
        if ((fails || is_useless) && (!limit->next.idle || fails))
            limit->next = profile;
        if (fails)
            return;
        if (is_shown) {
            limit->within = profile;
            limit->unproven = (struct profile){0};
        } else if (profile.typical && !limit->unproven.idle) {
            limit->unproven = profile;
        }
        if (is_useless)
            continue;
        limit->is_unsure = !is_shown;
        if (is_shown)
            limit->deep = profile;
        /* With its drivers, an operating system may reach what we could not. */
        if (is_shown || !has_budget) {
            limit->deepest = method;
            limit->next = (struct profile){0};
        }
    }
}

static struct profile choose_polling(const struct basis *basis)
{
    struct profile chosen = {0};
    FOR_EACH_METHOD (method, basis->context->catalog) {
        struct profile profile = profile_of(basis, method);
        if (idle_polls(method) && meets_budget(basis, &profile) && !profile.lost_wake)
            chosen = profile;
    }
    return chosen;
}

struct limit limit_of(const struct basis *basis)
{
    const struct context *context = basis->context;
    struct limit limit = {0};
    if (choose_shallow(basis, &limit))
        choose_deep(basis, &limit);
    if (limit.within.idle)
        limit.closest = (struct profile){0};
    else if (limit.closest.idle)
        limit.polling = choose_polling(basis);

    bool has_evidence =
        limit.shallow.idle || limit.deep.idle || limit.closest.idle || limit.next.idle;
    if (!has_evidence || context->options->safe || context->machine->is_hosted)
        limit.deepest = NULL;
    limit.needs_hlt &= limit.deepest && !context->machine->fakes_idle;
    return limit;
}

bool limit_allows(const struct basis *basis, const struct limit *limit,
                  const struct idle_method *method)
{
    if (!limit->deepest || method->kind < IDLE_HALT || method->poll_ns ||
        (limit->needs_hlt && method->kind > IDLE_HALT))
        return false;
    bool is_deeper = idle_is_deeper(method, limit->deepest);
    if (is_c1(method) || linux_uses(basis->context, method))
        return !is_deeper;
    /* Another driver, or a later Linux, may have this state. It stands on its own results. */
    struct profile profile = profile_of(basis, method);
    return !(is_deeper && linux_goes_deeper(basis->context, limit->deepest)) &&
           !profile.lost_wake && meets_budget(basis, &profile);
}
