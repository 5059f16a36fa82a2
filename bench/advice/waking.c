/* Advice on handing work to an idle CPU: whether it should spin first, and how to wake it. */
#include "bench/advice/topic.h"
#include "kernel/time/clock.h"

/* Less than this is lost in what a scheduler does around a wake-up. */
#define WORTH_SPINNING_NS 1000
/* About what an operating system takes to handle the interrupt, which a store spares it. */
#define INTERRUPT_NS 1000

/* The quickest wake of a polling CPU in the place of `sleeping`, or NULL. */
static const struct finding *polled(const struct context *context, const struct findings *findings,
                                    const struct finding *sleeping)
{
    const struct finding *twin = polling_twin(findings, sleeping);
    if (!twin || sleeping->flags & FLAG_ROUND_TRIP)
        return NULL;
    struct profile profile = profile_of(context, findings, twin->idle);
    return profile.by_store && in_same_place(profile.by_store, twin) &&
                   is_surely_quicker(profile.by_store, twin)
               ? profile.by_store
               : twin;
}

/* Spinning for as long as a sleep would add costs at most twice what foresight would. */
void advise_spin(const struct context *context, const struct findings *findings,
                 struct advice *advice)
{
    struct profile shallow = shallow_choice(context, findings);
    const struct finding *sleeping = shallow.typical ? profile_quickest(&shallow) : NULL;
    const struct finding *polling = sleeping ? polled(context, findings, sleeping) : NULL;
    if (!polling || !is_known(clock_rate_hz()))
        return;
    double added_ns = MAX(0, sleeping->estimate.value - polling->estimate.value);
    advice_rest_on(advice, sleeping);
    advice_rest_on(advice, polling);
    bool should_spin = added_ns >= WORTH_SPINNING_NS;
    if (should_spin ? !(sleeping->estimate.low - polling->estimate.high >= WORTH_SPINNING_NS)
                    : !(sleeping->estimate.high - polling->estimate.low < WORTH_SPINNING_NS))
        advice_doubt(advice, "the intervals allow the opposite advice");

    WRITE(advice->choice, "%s", should_spin ? "spin" : "sleep");
    if (!should_spin) {
        APPEND(advice->text, "Do not spin first: %s wakes only %s later than a polling CPU.",
               shallow.idle->name, DURATION(added_ns));
        WRITE(advice->brief, "do not spin first");
        WRITE(advice->on_linux, "leave idle=poll off");
        WRITE(advice->on_freebsd, "kern.sched.idlespins=0");
        return;
    }
    APPEND(advice->text,
           "Spin with PAUSE for about %s before %s, which wakes that much later than a "
           "polling CPU.",
           DURATION(added_ns), shallow.idle->name);
    WRITE(advice->brief, "spin %s first", DURATION(added_ns));
    if (context->flags & FLAG_VIRTUAL)
        WRITE(advice->on_linux, "with cpuidle-haltpoll, haltpoll.guest_halt_poll_ns=%.0f",
              added_ns);
    else
        WRITE(advice->on_linux, "no setting; leave the POLL state of cpuidle enabled");
    WRITE(advice->on_freebsd, "kern.sched.idlespins, which counts loops and not time");
    say_cost_to_sibling(advice, findings);
}

/* The shallowest state of MWAIT with a sound result by both IPI and store. */
static struct profile monitored(const struct context *context, const struct findings *findings)
{
    const struct catalog *catalog = context->catalog;
    for (unsigned i = 0; i < catalog->count; i++) {
        struct profile profile = profile_of(context, findings, &catalog->methods[i]);
        if (idle_uses_mwait(profile.idle) && profile.by_store)
            return profile;
    }
    return (struct profile){0};
}

static void choose_ipi(struct advice *advice)
{
    WRITE(advice->choice, "ipi");
    WRITE(advice->brief, "wake by IPI");
    WRITE(advice->on_linux, "idle=nomwait");
    WRITE(advice->on_freebsd, "machdep.idle_mwait=0, and not machdep.idle=mwait");
}

/* Where a store is no rival: MWAIT loses it, never sleeps, or is absent. */
static void advise_ipi_alone(const struct context *context, const struct findings *findings,
                             const struct finding *flaw, struct advice *advice)
{
    struct profile hlt =
        profile_of(context, findings, catalog_of_kind(context->catalog, IDLE_HALT));
    bool ipi_works = hlt.typical && hlt.typical->wake == WAKE_IPI;
    bool lacks_mwait = !catalog_of_kind(context->catalog, IDLE_MWAIT_C1) && !context->options->safe;
    if (flaw && flaw->lost)
        APPEND(advice->text, "Wake by IPI: %s slept through %u stores.", flaw->idle->name,
               (unsigned)flaw->lost);
    else if (ipi_works && flaw)
        APPEND(advice->text, "Wake by IPI: %s, which a store could wake, does not sleep here.",
               flaw->idle->name);
    else if (ipi_works && lacks_mwait)
        APPEND(advice->text, "Wake by IPI: without MWAIT, a store cannot wake a sleeping CPU.");
    else
        return;
    advice_rest_on(advice, flaw ? flaw : hlt.typical);
    choose_ipi(advice);
    if (!flaw) {
        WRITE(advice->on_linux, "the default");
        WRITE(advice->on_freebsd, "the default");
    }
}

void advise_wake(const struct context *context, const struct findings *findings,
                 struct advice *advice)
{
    const struct finding *lost = NULL, *sleepless = NULL;
    FOR_EACH_FINDING (each, findings) {
        if (idle_uses_mwait(each->idle) && each->lost && each->wake == WAKE_STORE)
            lost = each;
        if (idle_uses_mwait(each->idle) && each->flags & FLAG_NO_SLEEP && !sleepless)
            sleepless = each;
    }
    struct profile profile = monitored(context, findings);
    if (lost || !profile.idle) {
        advise_ipi_alone(context, findings, lost ? lost : sleepless, advice);
        return;
    }

    bool prefers_ipi =
        profile.typical->estimate.high + INTERRUPT_NS < profile.by_store->estimate.low;
    APPEND(advice->text, "Wake by %s: from %s a store takes %s and an IPI %s.",
           prefers_ipi ? "IPI" : "store", profile.idle->name,
           DURATION(profile.by_store->estimate.value), DURATION(profile.typical->estimate.value));
    advice_rest_on(advice, profile.by_store);
    advice_rest_on(advice, profile.typical);
    if (prefers_ipi) {
        APPEND(advice->text, " The settings also give up MWAIT's own states.");
        choose_ipi(advice);
        return;
    }
    if (!is_surely_quicker(profile.by_store, profile.typical))
        advice_doubt(advice,
                     "a store is not surely quicker, so all that it saves is the interrupt");
    WRITE(advice->choice, "store");
    WRITE(advice->brief, "wake by store");
    WRITE(advice->on_linux, "the default; idle=nomwait and idle=halt prevent it");
    WRITE(advice->on_freebsd, "machdep.idle_mwait=1");
}

void advise_kick(const struct context *context, const struct findings *findings,
                 struct advice *advice)
{
    const struct finding *tick = NULL; /* the best case for waiting */
    FOR_EACH_FINDING (each, findings)
        if (each->use != USE_NONE && each->wake == WAKE_TICK && idle_is(each->idle, IDLE_HALT) &&
            !(each->flags & UNFIT_FLAGS) && (!tick || each->estimate.value < tick->estimate.value))
            tick = each;
    if (!tick)
        return;
    const struct finding *kicked = tick->baseline && tick->baseline->wake == WAKE_IPI
                                       ? tick->baseline
                                       : profile_of(context, findings, tick->idle).typical;
    if (!kicked || kicked->wake != WAKE_IPI)
        return;

    bool should_kick = is_surely_quicker(kicked, tick);
    APPEND(advice->text, "%s: it has the work after %s by IPI, and after %s by a tick of %u Hz.",
           should_kick ? "Kick a halted CPU" : "Kicking a halted CPU shows no gain",
           DURATION(kicked->estimate.value), DURATION(tick->estimate.value), (unsigned)tick->hz);
    advice_rest_on(advice, kicked);
    advice_rest_on(advice, tick);
    if (!should_kick && !is_surely_quicker(tick, kicked))
        advice_doubt(advice, "the intervals allow the opposite advice");
    WRITE(advice->choice, "%s", should_kick ? "kick" : "wait");
}
