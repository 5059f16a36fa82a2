/* Advice on handing work to an idle CPU: whether it should spin first, and how to wake it. */
#include <stdio.h>
#include <string.h>

#include "bench/advice/topic.h"
#include "bench/advice/wake_findings.h"
#include "bench/output/figure.h"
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
    return profile.by_store && findings_match(profile.by_store, twin, "wake") &&
                   is_surely_quicker(profile.by_store, twin)
               ? profile.by_store
               : twin;
}

/* Spinning for as long as a sleep would add costs at most twice what foresight would. */
void advise_spin(const struct context *context, const struct findings *findings,
                 struct piece *piece)
{
    struct profile shallow = shallow_choice(context, findings);
    const struct finding *sleeping = shallow.typical ? profile_quickest(&shallow) : NULL;
    const struct finding *polling = sleeping ? polled(context, findings, sleeping) : NULL;
    if (!polling || !is_known(clock_rate_hz()))
        return;
    char added[DURATION_SIZE];
    double added_ns = MAX(0, sleeping->estimate.value - polling->estimate.value);
    duration_text(added_ns, added);
    piece_rest_on(piece, sleeping);
    piece_rest_on(piece, polling);
    bool should_spin = added_ns >= WORTH_SPINNING_NS;
    if (should_spin ? !(sleeping->estimate.low - polling->estimate.high >= WORTH_SPINNING_NS)
                    : !(sleeping->estimate.high - polling->estimate.low < WORTH_SPINNING_NS))
        piece_doubt(piece, "the intervals allow the opposite advice");

    WRITE(piece->choice, "%s", should_spin ? "spin" : "sleep");
    if (!should_spin) {
        piece_say(piece, "Do not spin first: %s wakes only %s later than a polling CPU.",
                  shallow.idle->name, added);
        WRITE(piece->brief, "do not spin first");
        WRITE(piece->on_linux, "leave idle=poll off");
        WRITE(piece->on_freebsd, "kern.sched.idlespins=0");
        return;
    }
    piece_say(piece,
              "Spin with PAUSE for about %s before %s, which wakes that much later than a "
              "polling CPU.",
              added, shallow.idle->name);
    WRITE(piece->brief, "spin %s first", added);
    if (context->flags & FLAG_VIRTUAL)
        WRITE(piece->on_linux, "with cpuidle-haltpoll, haltpoll.guest_halt_poll_ns=%.0f", added_ns);
    else
        WRITE(piece->on_linux, "no setting; leave the POLL state of cpuidle enabled");
    WRITE(piece->on_freebsd, "kern.sched.idlespins, which counts loops and not time");
    say_cost_to_sibling(piece, findings);
}

/* The shallowest state of MWAIT with a sound result by both IPI and store. */
static struct profile monitored(const struct context *context, const struct findings *findings)
{
    const struct catalog *catalog = context->catalog;
    for (unsigned i = 0; i < catalog->count; i++) {
        struct profile profile = profile_of(context, findings, &catalog->methods[i]);
        if (profile.idle->is_mwait && profile.by_store)
            return profile;
    }
    return (struct profile){0};
}

static void choose_ipi(struct piece *piece)
{
    WRITE(piece->choice, "ipi");
    WRITE(piece->brief, "wake by IPI");
    WRITE(piece->on_linux, "idle=nomwait");
    WRITE(piece->on_freebsd, "machdep.idle_mwait=0, and not machdep.idle=mwait");
}

/* Where a store is no rival: MWAIT loses it, never sleeps, or is absent. */
static void advise_ipi_alone(const struct context *context, const struct findings *findings,
                             const struct finding *flaw, struct piece *piece)
{
    struct profile hlt = profile_of(context, findings, catalog_find(context->catalog, "hlt"));
    bool ipi_works = hlt.typical && finding_has(hlt.typical, "wake", "ipi");
    bool lacks_mwait = !catalog_find(context->catalog, "mwait") && !context->options->safe;
    if (flaw && flaw->lost)
        piece_say(piece, "Wake by IPI: %s slept through %u stores.", flaw->idle->name,
                  (unsigned)flaw->lost);
    else if (ipi_works && flaw)
        piece_say(piece, "Wake by IPI: %s, which a store could wake, does not sleep here.",
                  flaw->idle->name);
    else if (ipi_works && lacks_mwait)
        piece_say(piece, "Wake by IPI: without MWAIT, a store cannot wake a sleeping CPU.");
    else
        return;
    piece_rest_on(piece, flaw ? flaw : hlt.typical);
    choose_ipi(piece);
    if (!flaw) {
        WRITE(piece->on_linux, "the default");
        WRITE(piece->on_freebsd, "the default");
    }
}

void advise_wake(const struct context *context, const struct findings *findings,
                 struct piece *piece)
{
    const struct finding *lost = NULL, *sleepless = NULL;
    FOR_EACH_FINDING (each, findings) {
        if (each->idle->is_mwait && each->lost && finding_has(each, "wake", "store"))
            lost = each;
        if (each->idle->is_mwait && each->flags & FLAG_NO_SLEEP && !sleepless)
            sleepless = each;
    }
    struct profile profile = monitored(context, findings);
    if (lost || !profile.idle) {
        advise_ipi_alone(context, findings, lost ? lost : sleepless, piece);
        return;
    }

    char store[DURATION_SIZE], ipi[DURATION_SIZE];
    bool prefers_ipi =
        profile.typical->estimate.high + INTERRUPT_NS < profile.by_store->estimate.low;
    piece_say(piece, "Wake by %s: from %s a store takes %s and an IPI %s.",
              prefers_ipi ? "IPI" : "store", profile.idle->name,
              duration_text(profile.by_store->estimate.value, store),
              duration_text(profile.typical->estimate.value, ipi));
    piece_rest_on(piece, profile.by_store);
    piece_rest_on(piece, profile.typical);
    if (prefers_ipi) {
        piece_say(piece, " The settings also give up MWAIT's own states.");
        choose_ipi(piece);
        return;
    }
    if (!is_surely_quicker(profile.by_store, profile.typical))
        piece_doubt(piece, "a store is not surely quicker, so all that it saves is the interrupt");
    WRITE(piece->choice, "store");
    WRITE(piece->brief, "wake by store");
    WRITE(piece->on_linux, "the default; idle=nomwait and idle=halt prevent it");
    WRITE(piece->on_freebsd, "machdep.idle_mwait=1");
}

void advise_kick(const struct context *context, const struct findings *findings,
                 struct piece *piece)
{
    const struct finding *tick = NULL; /* the best case for waiting */
    FOR_EACH_FINDING (each, findings)
        if (strcmp(each->metric, "latency") == 0 && finding_has(each, "wake", "tick") &&
            finding_has(each, "idle", "hlt") && finding_factor(each, "hz") &&
            !(each->flags & UNFIT_FLAGS) && (!tick || each->estimate.value < tick->estimate.value))
            tick = each;
    if (!tick)
        return;
    const struct finding *kicked = tick->baseline && finding_has(tick->baseline, "wake", "ipi")
                                       ? tick->baseline
                                       : profile_of(context, findings, tick->idle).typical;
    if (!kicked || !finding_has(kicked, "wake", "ipi"))
        return;

    char by_tick[DURATION_SIZE], by_ipi[DURATION_SIZE];
    bool should_kick = is_surely_quicker(kicked, tick);
    piece_say(piece, "%s: it has the work after %s by IPI, and after %s by a tick of %u Hz.",
              should_kick ? "Kick a halted CPU" : "Kicking a halted CPU shows no gain",
              duration_text(kicked->estimate.value, by_ipi),
              duration_text(tick->estimate.value, by_tick),
              (unsigned)finding_factor(tick, "hz")->number);
    piece_rest_on(piece, kicked);
    piece_rest_on(piece, tick);
    if (!should_kick && !is_surely_quicker(tick, kicked))
        piece_doubt(piece, "the intervals allow the opposite advice");
    WRITE(piece->choice, "%s", should_kick ? "kick" : "wait");
}
