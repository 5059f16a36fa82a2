/* Advice on how deeply to sleep. */
#include "bench/advice/topic.h"
#include "kernel/time/clock.h"

static void doubt_latency(struct advice *advice, const struct profile *profile)
{
    if (!idle_is_deep(profile->idle))
        return;
    if (!profile->has_long_sleep)
        advice_doubt(advice, "the sleeps may have been too short to enter the state");
    if (profile->typical && profile->typical->wake == WAKE_TIMER &&
        !(profile->typical->flags & FLAG_PLATFORM_TIMER))
        advice_doubt(advice, "only the CPU's own timer woke it, and that may wake it early");
}

/*
 * How many methods come before the first deep one that lost wake-ups or breaks the budget. An
 * operating system is given a deepest state and uses all above it, so none beyond can be advised.
 */
static unsigned count_allowed(const struct context *context, const struct findings *findings)
{
    const struct catalog *catalog = context->catalog;
    for (unsigned i = 0; i < catalog->count; i++) {
        struct profile profile = profile_of(context, findings, &catalog->methods[i]);
        if (profile.idle->kind > IDLE_MWAIT_C1 &&
            (profile.lost_wake || (profile.slowest && !meets_budget(context, &profile))))
            return i;
    }
    return catalog->count;
}

/* The deepest state that works, meets any budget, and was not found to save nothing. */
static struct profile deep_choice(const struct context *context, const struct findings *findings)
{
    const struct catalog *catalog = context->catalog;
    for (unsigned i = count_allowed(context, findings) - 1;
         catalog->methods[i].kind > IDLE_MWAIT_C1; i--) {
        struct profile profile = profile_of(context, findings, &catalog->methods[i]);
        bool saves_nothing = profile.break_even && !is_known(profile.break_even->estimate.value);
        if (profile.typical && !saves_nothing)
            return profile;
    }
    return (struct profile){0};
}

static void say_deep(struct advice *advice, const struct profile *deep)
{
    struct figure latency = duration_of(deep->typical->estimate.value);
    advice_rest_on(advice, deep->typical);
    advice_rest_on(advice, deep->break_even);
    doubt_latency(advice, deep);
    if (deep->break_even) {
        struct figure time = duration_of(deep->break_even->estimate.value);
        APPEND(advice->text,
               "For waits over %s, where it starts to save energy, use %s: it wakes in %s.",
               time.text, deep->idle->name, latency.text);
        WRITE(advice->brief, "%s for waits over %s", deep->idle->name, time.text);
    } else {
        APPEND(advice->text, "For long waits use %s: it wakes in %s.", deep->idle->name,
               latency.text);
        advice_doubt(advice, "what the deep state saves is not known (run=depth measures it, given "
                             "a steady energy counter)");
        WRITE(advice->brief, "%s for long waits", deep->idle->name);
    }
}

/* Says why nothing deeper is advised. Returns the deepest method to leave enabled. */
static const struct idle_method *say_passed_over(struct advice *advice,
                                                 const struct context *context,
                                                 const struct findings *findings,
                                                 const struct idle_method *chosen)
{
    const struct catalog *catalog = context->catalog;
    unsigned allowed = count_allowed(context, findings);
    const struct idle_method *next = &catalog->methods[MIN(allowed, catalog->count - 1)];
    struct profile profile = profile_of(context, findings, next);
    if (next->kind <= IDLE_MWAIT_C1 || !idle_is_deeper(next, chosen))
        return chosen;
    if (profile.lost_wake) {
        APPEND(advice->text, " Avoid %s, which lost wake-ups.", next->name);
        advice_rest_on(advice, profile.lost_wake);
    } else if (allowed < catalog->count) {
        APPEND(advice->text, " The budget rules out %s.", next->name);
    } else if (profile.typical) {
        APPEND(advice->text, " No saving showed in %s.", next->name);
        advice_rest_on(advice, profile.break_even);
    } else if (profile.sleepless) {
        APPEND(advice->text, " Avoid %s, which does not sleep.", next->name);
        advice_rest_on(advice, profile.sleepless);
    } else {
        /* With its drivers, an operating system may reach what we could not. */
        advice_doubt(advice,
                     "deeper states were not measured or not reached, so they may be better");
        return context->options->budget_ns ? chosen : next;
    }
    return chosen;
}

void advise_idle(const struct context *context, const struct findings *findings,
                 struct advice *advice)
{
    struct profile shallow = shallow_choice(context, findings),
                   deep = deep_choice(context, findings);
    const struct idle_method *chosen = deep.typical ? deep.idle : shallow.idle;
    if (!chosen)
        return;
    WRITE(advice->choice, "%s", chosen->name);
    WRITE(advice->brief, "idle in %s", chosen->name);
    if (shallow.typical) {
        const struct finding *quickest = profile_quickest(&shallow);
        APPEND(advice->text, "%s %s, which wakes in %s (wake=%s).%s",
               deep.typical ? "For short waits use" : "Idle in", shallow.idle->name,
               DURATION(quickest->estimate.value), wake_source_name(quickest->wake),
               deep.typical ? " " : "");
        advice_rest_on(advice, quickest);
        advice_rest_on(advice, shallow.lost_wake);
        if (shallow.lost_wake)
            advice_doubt(advice, "even the shallowest sleep lost wake-ups");
    }
    if (deep.typical)
        say_deep(advice, &deep);
    advice_limit_to(advice, context->catalog, say_passed_over(advice, context, findings, chosen));
}

static void say_missed(struct advice *advice, const struct profile *missed)
{
    if (missed->lost_wake)
        APPEND(advice->text, "%s lost wake-ups.", missed->idle->name);
    else
        APPEND(advice->text, "%s has a p99 of %s.", missed->idle->name,
               DURATION(missed->slowest->p99));
    advice_rest_on(advice, missed->lost_wake ? missed->lost_wake : missed->slowest);
}

void advise_budget(const struct context *context, const struct findings *findings,
                   struct advice *advice)
{
    const struct catalog *catalog = context->catalog;
    if (!context->options->budget_ns)
        return;
    struct profile met = {0}, missed = {0};
    unsigned count = MIN(count_allowed(context, findings) + 1, catalog->count);
    for (; count && !met.idle && is_known(clock_rate_hz()); count--) {
        struct profile profile = profile_of(context, findings, &catalog->methods[count - 1]);
        if (!profile.slowest || profile.idle->poll_ns)
            continue;
        if (meets_budget(context, &profile) && !profile.lost_wake)
            met = profile;
        else if (!missed.idle || profile.slowest->p99 < missed.slowest->p99)
            missed = profile;
    }
    if (!met.idle && !missed.idle) {
        APPEND(advice->text, "The budget cannot be judged: it needs sound results from run=wake or "
                             "run=depth, and a reference clock.");
        WRITE(advice->brief, "budget= cannot be judged");
        return;
    }

    struct figure figure = duration_of((double)context->options->budget_ns);
    const char *budget = figure.text;
    WRITE(advice->choice, "%s", met.idle ? met.idle->name : "none");
    WRITE(advice->brief, "%s meets %s", met.idle ? met.idle->name : "nothing", budget);
    if (!met.idle) {
        APPEND(advice->text, "No method that was measured wakes within %s: even ", budget);
        say_missed(advice, &missed);
        return;
    }
    APPEND(advice->text, "The deepest method that wakes within %s is %s, whose worst p99 is %s.",
           budget, met.idle->name, DURATION(met.slowest->p99));
    advice_rest_on(advice, met.slowest);
    if (missed.idle) {
        APPEND(advice->text, " Next, ");
        say_missed(advice, &missed);
    }
    doubt_latency(advice, &met);
    if (idle_is_deep(met.idle) && !met.has_platform_wake)
        advice_doubt(advice,
                     "no device woke it with every CPU asleep (run=depth), which takes longer");
    advice_limit_to(advice, catalog, met.idle);
}
