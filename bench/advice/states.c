/* Advice on how deeply to sleep. */
#include <stdio.h>

#include "bench/advice/topic.h"
#include "bench/output/figure.h"
#include "kernel/time/clock.h"

static void doubt_latency(struct piece *piece, const struct profile *profile)
{
    if (profile->idle->depth < DEPTH_PORT)
        return;
    if (!profile->has_long_sleep)
        piece_doubt(piece, "the sleeps may have been too short to enter the state");
    if (profile->typical && finding_has(profile->typical, "wake", "timer") &&
        !(profile->typical->flags & FLAG_PLATFORM_TIMER))
        piece_doubt(piece, "only the CPU's own timer woke it, and that may wake it early");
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
        if (profile.idle->depth > DEPTH_C1 &&
            (profile.lost_wake || (profile.slowest && !meets_budget(context, &profile))))
            return i;
    }
    return catalog->count;
}

/* The deepest state that works, meets any budget, and was not found to save nothing. */
static struct profile deep_choice(const struct context *context, const struct findings *findings)
{
    const struct catalog *catalog = context->catalog;
    for (unsigned i = count_allowed(context, findings) - 1; catalog->methods[i].depth > DEPTH_C1;
         i--) {
        struct profile profile = profile_of(context, findings, &catalog->methods[i]);
        bool saves_nothing = profile.break_even && !is_known(profile.break_even->estimate.value);
        if (profile.typical && !saves_nothing)
            return profile;
    }
    return (struct profile){0};
}

static void say_deep(struct piece *piece, const struct profile *deep)
{
    char latency[DURATION_SIZE], time[DURATION_SIZE];
    duration_text(deep->typical->estimate.value, latency);
    piece_rest_on(piece, deep->typical);
    piece_rest_on(piece, deep->break_even);
    doubt_latency(piece, deep);
    if (deep->break_even) {
        duration_text(deep->break_even->estimate.value, time);
        piece_say(piece,
                  "For waits over %s, where it starts to save energy, use %s: it wakes in %s.",
                  time, deep->idle->name, latency);
        WRITE(piece->brief, "%s for waits over %s", deep->idle->name, time);
    } else {
        piece_say(piece, "For long waits use %s: it wakes in %s.", deep->idle->name, latency);
        piece_doubt(piece, "what the deep state saves is not known (run=depth measures it, given "
                           "a steady energy counter)");
        WRITE(piece->brief, "%s for long waits", deep->idle->name);
    }
}

/* Says why nothing deeper is advised. Returns the deepest method to leave enabled. */
static const struct idle_method *say_passed_over(struct piece *piece, const struct context *context,
                                                 const struct findings *findings,
                                                 const struct idle_method *chosen)
{
    const struct catalog *catalog = context->catalog;
    unsigned allowed = count_allowed(context, findings);
    const struct idle_method *next = &catalog->methods[MIN(allowed, catalog->count - 1)];
    struct profile profile = profile_of(context, findings, next);
    if (next->depth <= chosen->depth)
        return chosen;
    if (profile.lost_wake) {
        piece_say(piece, " Avoid %s, which lost wake-ups.", next->name);
        piece_rest_on(piece, profile.lost_wake);
    } else if (allowed < catalog->count) {
        piece_say(piece, " The budget rules out %s.", next->name);
    } else if (profile.typical) {
        piece_say(piece, " No saving showed in %s.", next->name);
        piece_rest_on(piece, profile.break_even);
    } else if (profile.sleepless) {
        piece_say(piece, " Avoid %s, which does not sleep.", next->name);
        piece_rest_on(piece, profile.sleepless);
    } else {
        /* With its drivers, an operating system may reach what we could not. */
        piece_doubt(piece, "deeper states were not measured or not reached, so they may be better");
        return context->options->budget_ns ? chosen : next;
    }
    return chosen;
}

void advise_idle(const struct context *context, const struct findings *findings,
                 struct piece *piece)
{
    struct profile shallow = shallow_choice(context, findings),
                   deep = deep_choice(context, findings);
    const struct idle_method *chosen = deep.typical ? deep.idle : shallow.idle;
    if (!chosen)
        return;
    WRITE(piece->choice, "%s", chosen->name);
    WRITE(piece->brief, "idle in %s", chosen->name);
    if (shallow.typical) {
        char latency[DURATION_SIZE];
        const struct finding *quickest = profile_quickest(&shallow);
        piece_say(piece, "%s %s, which wakes in %s (wake=%s).%s",
                  deep.typical ? "For short waits use" : "Idle in", shallow.idle->name,
                  duration_text(quickest->estimate.value, latency),
                  finding_factor(quickest, "wake")->text, deep.typical ? " " : "");
        piece_rest_on(piece, quickest);
        piece_rest_on(piece, shallow.lost_wake);
        if (shallow.lost_wake)
            piece_doubt(piece, "even the shallowest sleep lost wake-ups");
    }
    if (deep.typical)
        say_deep(piece, &deep);
    piece_limit_to(piece, context->catalog, say_passed_over(piece, context, findings, chosen));
}

static void say_missed(struct piece *piece, const struct profile *missed)
{
    char p99[DURATION_SIZE];
    if (missed->lost_wake)
        piece_say(piece, "%s lost wake-ups.", missed->idle->name);
    else
        piece_say(piece, "%s has a p99 of %s.", missed->idle->name,
                  duration_text(missed->slowest->p99, p99));
    piece_rest_on(piece, missed->lost_wake ? missed->lost_wake : missed->slowest);
}

void advise_budget(const struct context *context, const struct findings *findings,
                   struct piece *piece)
{
    const struct catalog *catalog = context->catalog;
    if (!context->options->budget_ns)
        return;
    struct profile met = {0}, missed = {0};
    unsigned count = MIN(count_allowed(context, findings) + 1, catalog->count);
    for (; count && !met.idle && is_known(clock_rate_hz()); count--) {
        struct profile profile = profile_of(context, findings, &catalog->methods[count - 1]);
        if (!profile.slowest || idle_method_is(profile.idle, "spin-hlt"))
            continue;
        if (meets_budget(context, &profile) && !profile.lost_wake)
            met = profile;
        else if (!missed.idle || profile.slowest->p99 < missed.slowest->p99)
            missed = profile;
    }
    if (!met.idle && !missed.idle) {
        piece_say(piece, "The budget cannot be judged: it needs sound results from run=wake or "
                         "run=depth, and a reference clock.");
        WRITE(piece->brief, "budget= cannot be judged");
        return;
    }

    char budget[DURATION_SIZE], p99[DURATION_SIZE];
    duration_text((double)context->options->budget_ns, budget);
    WRITE(piece->choice, "%s", met.idle ? met.idle->name : "none");
    WRITE(piece->brief, "%s meets %s", met.idle ? met.idle->name : "nothing", budget);
    if (!met.idle) {
        piece_say(piece, "No method that was measured wakes within %s: even ", budget);
        say_missed(piece, &missed);
        return;
    }
    piece_say(piece, "The deepest method that wakes within %s is %s, whose worst p99 is %s.",
              budget, met.idle->name, duration_text(met.slowest->p99, p99));
    piece_rest_on(piece, met.slowest);
    if (missed.idle) {
        piece_say(piece, " Next, ");
        say_missed(piece, &missed);
    }
    doubt_latency(piece, &met);
    if (met.idle->depth >= DEPTH_PORT && !met.has_platform_wake)
        piece_doubt(piece,
                    "no device woke it with every CPU asleep (run=depth), which takes longer");
    piece_limit_to(piece, catalog, met.idle);
}
