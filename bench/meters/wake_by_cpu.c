/* One block in which a CPU wakes another, by IPI or by a store. */
#include "bench/meters/wake_block.h"

#include <string.h>

#include "apic/interrupts.h"
#include "apic/timer.h"
#include "bench/meters/block.h"
#include "kernel/hw.h"
#include "kernel/time/clock.h"
#include "kernel/time/offset.h"

/* A waker that halts, to leave a shared core alone, is up this early. */
#define WAKER_HEAD_START_NS (20 * NS_PER_US)
#define QUICK_ANSWER_NS (2 * NS_PER_US)
#define RESCUE_EVERY_NS (10 * NS_PER_MS)
#define PATIENCE_NS (2 * NS_PER_S)
#define FINISHED UINT32_MAX

/* Each word has one writer, and counts samples from 1. */
static struct {
    OWN_LINE volatile uint32_t go;
    OWN_LINE volatile uint32_t ready;
    OWN_LINE volatile uint32_t reply;
    OWN_LINE volatile uint32_t reported;
    volatile uint32_t ring, disturbances;
    volatile uint64_t woke_tsc;
    struct ping_pong before, after;
} shared;

static void sleep_when_told(void *argument)
{
    struct wake_block *run = argument;
    const struct idle_method *method = run->setup->idle;
    const struct percpu *self = percpu_self();
    struct idle_tally tally = {0};
    offset_follow(&shared.before);
    if (run->setup->source == WAKE_TICK)
        timer_start_ticks(run->setup->hz);

    for (uint32_t sample = 1;; sample++) {
        while (shared.go < sample && !team_stopping())
            hw_relax();
        if (shared.go != sample)
            break;
        idle_prepare();
        uint32_t disturbances = interrupts_disturbances();
        shared.ready = sample;
        idle_wait(method, &tally);
        shared.reply = sample;

        shared.woke_tsc = self->woke_tsc;
        shared.ring = self->doorbell;
        shared.disturbances = interrupts_disturbances() - disturbances;
        shared.reported = sample;
    }
    run->tally = tally;
    if (shared.go == FINISHED)
        offset_follow(&shared.after);
}

/* Polls for a moment and then halts between looks, or with `rescue` nudges that CPU too. */
static bool await(const volatile uint32_t *word, uint32_t value, unsigned rescue)
{
    uint64_t quick = clock_deadline(QUICK_ANSWER_NS), deadline = clock_deadline(PATIENCE_NS);
    while (*word != value) {
        if (clock_passed(deadline))
            return *word == value;
        if (rescue != NO_CPU)
            team_nudge(rescue);
        if (!clock_passed(quick))
            continue;
        timer_sleep_until(clock_deadline(rescue == NO_CPU ? WAKER_HEAD_START_NS : RESCUE_EVERY_NS));
        if (*word != value)
            hw_relax(); /* a CPU so slow that the nap was over at once has not yet given way */
    }
    return true;
}

static void let_sleep(struct wake_block *run)
{
    uint64_t end = clock_deadline(wake_block_next_sleep_ns(run));
    /* A halt can let C1E slow the clock, which would then pick up during the timed window. */
    if (!run->setup->waker_stays_busy)
        timer_sleep_until(end - clock_ticks_from_ns(WAKER_HEAD_START_NS));
    hw_spin_until(end);
}

static void time_one(struct wake_block *run, uint32_t sample, int64_t offset)
{
    const struct wake_setup *setup = run->setup;
    struct block *block = run->block;
    uint64_t timeout_ns = LOST_AFTER_NS + (setup->source == WAKE_TICK ? NS_PER_S / setup->hz : 0);
    uint32_t disturbances = interrupts_disturbances();
    shared.go = sample;
    if (!await(&shared.ready, sample, NO_CPU)) {
        block->failure = "the sleeper never went to sleep";
        return;
    }
    let_sleep(run);
    wake_block_time_delay(run);

    uint32_t smis = sensors_smi_count();
    /* Reading `reply` also brings its line here, as it would be for any CPU that waits on it. */
    bool woke_too_soon = shared.reply == sample;
    struct signal signal = {.delay_rounds = setup->delay_rounds,
                            .reply = &shared.reply,
                            .expected = sample,
                            .deadline_tsc = clock_deadline(timeout_ns)};
    bool arrived = woke_too_soon || wake_send(wake_prepare(setup->source, setup->sleeper), &signal);
    if (!await(&shared.reported, sample, arrived ? NO_CPU : setup->sleeper)) {
        block_lose_sleeper(block);
    } else if (!arrived) {
        block->lost++;
    } else if (sensors_smi_count() != smis) {
        block->smi_samples++;
    } else if (woke_too_soon || shared.disturbances || interrupts_disturbances() != disturbances ||
               shared.ring != (setup->source == WAKE_IPI ? RING_IPI : RING_STORE)) {
        block->discarded++;
    } else {
        block_add_duration(block, WAKE_LATENCY, shared.woke_tsc - offset - signal.sent_tsc);
        block_add_duration(block, WAKE_ROUND_TRIP, signal.replied_tsc - signal.sent_tsc);
        block_add_duration(block, WAKE_COST, signal.done_tsc - signal.sent_tsc);
        run->timed++;
    }
}

/* The offset is measured around every block, because parking can stop a TSC. */
static void wake_repeatedly(void *argument)
{
    struct wake_block *run = argument;
    struct tsc_offset before = offset_lead(&shared.before);
    int64_t offset = offset_correction(before);
    for (uint32_t sample = 1; wake_block_wants_more(run); sample++)
        time_one(run, sample, offset);
    if (run->block->failure)
        return;

    shared.go = FINISHED;
    if (!offset_held(before, offset_lead(&shared.after)) || run->setup->idle->stops_tsc)
        run->block->flags |= FLAG_ROUND_TRIP;
    else if (offset)
        run->block->flags |= FLAG_TSC_OFFSET;
}

void wake_block_by_waker(struct wake_block *run)
{
    const struct role roles[] = {
        {run->setup->waker, wake_repeatedly, run, 0},
        {run->setup->sleeper, sleep_when_told, run, SPAN_CLOCK | SPAN_IDLE}};
    memset((void *)&shared, 0, sizeof shared);
    block_play(run->block, roles, COUNT_OF(roles), wake_block_expected_ns(run));
}
