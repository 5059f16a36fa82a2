/* One block in which a CPU is woken by a timer that it has set itself. */
#include "bench/meters/wake_block.h"

#include "apic/interrupts.h"
#include "apic/platform_timer.h"
#include "apic/timer.h"
#include "bench/meters/block.h"
#include "kernel/hw.h"
#include "kernel/time/clock.h"

#define RESCUE_ATTEMPTS 8
/* A wake this far before its time was a stale interrupt's, or the TSC slowed during the sleep. */
#define TOO_EARLY_ONE_PART_IN 16

enum timer { COUNTDOWN, DEADLINE, PLATFORM };

static struct {
    OWN_LINE volatile uint32_t sample; /* that the sleeper is at */
    volatile uint32_t rescued;         /* the last sample that the guardian broke into */
    volatile bool finished;
} shared;

static enum timer timer_for(const struct wake_setup *setup)
{
    if (wake_uses_platform_timer(setup))
        return PLATFORM;
    /* A delay before the write moves a countdown, but not a deadline. */
    return timer_has_deadline() && !setup->delay_rounds ? DEADLINE : COUNTDOWN;
}

/* Returns when the timer expired, on this CPU's TSC. */
static uint64_t sleep_on_timer(struct wake_block *run, uint64_t ticks)
{
    struct signal signal = {.delay_rounds = run->setup->delay_rounds};
    enum timer timer = timer_for(run->setup);
    uint64_t expiry = hw_ticks() + ticks;
    if (timer == PLATFORM) {
        platform_timer_arm(ticks);
    } else if (timer == DEADLINE) {
        wake_send(timer_prepare_deadline(expiry), &signal);
    } else {
        wake_send(timer_prepare_countdown(&ticks), &signal);
        expiry = signal.sent_tsc + ticks;
    }
    idle_wait(run->setup->idle, &run->tally);
    return timer == PLATFORM ? platform_timer_fired_tsc() : expiry;
}

static void sleep_repeatedly(void *argument)
{
    struct wake_block *run = argument;
    const struct percpu *self = percpu_self();
    bool is_platform = timer_for(run->setup) == PLATFORM;
    if (is_platform) {
        platform_timer_connect(self->apic_id);
        timer_interrupt_arrives(100 * NS_PER_US); /* unmasking the pin can pass for an edge */
    }
    if (run->setup->least_block_ns)
        run->least_end_tsc = clock_deadline(run->setup->least_block_ns);

    while (wake_block_wants_more(run) && !team_stopping()) {
        uint64_t ticks = clock_ticks_from_ns(wake_block_next_sleep_ns(run));
        wake_block_time_delay(run);
        shared.sample++;
        idle_prepare();
        uint32_t disturbances = interrupts_disturbances(), smis = sensors_smi_count();
        uint64_t expiry = sleep_on_timer(run, ticks);
        int64_t latency = self->woke_tsc - expiry;
        bool is_due =
            self->doorbell == RING_TIMER && latency >= -(int64_t)(ticks / TOO_EARLY_ONE_PART_IN);

        if (shared.rescued == shared.sample) {
            run->block->lost++;
        } else if (sensors_smi_count() != smis) {
            run->block->smi_samples++;
        } else if (!is_due || interrupts_disturbances() != disturbances) {
            run->block->discarded++;
            run->block->early_timers += !is_due && self->doorbell == RING_TIMER;
        } else {
            block_add_duration(run->block, WAKE_LATENCY, latency);
            run->timed++;
        }
        /* A timer that is still running must not fire into the next sample. */
        if (!is_due && shared.rescued != shared.sample)
            timer_interrupt_arrives(run->setup->sleep_max_ns);
    }
    shared.finished = true;
    if (run->setup->waker != NO_CPU)
        team_nudge(run->setup->waker);
}

/* Parked, but for a look now and then at whether the sleeper has moved on. */
static void guard(void *argument)
{
    struct wake_block *run = argument;
    uint32_t seen = shared.sample;
    unsigned attempts = 0;
    while (!team_park_until(&shared.finished, run->setup->sleep_max_ns + LOST_AFTER_NS)) {
        attempts = shared.sample == seen ? attempts + 1 : 0;
        seen = shared.sample;
        if (attempts > RESCUE_ATTEMPTS) {
            block_lose_sleeper(run->block);
            return;
        }
        if (attempts) {
            shared.rescued = seen;
            team_nudge(run->setup->sleeper);
        }
    }
}

/* Where timers stop in deep states, a guardian could only halt, and keep its package awake. */
static void sleep_through(void *argument)
{
    const struct wake_block *run = argument;
    struct idle_tally ignored = {0};
    for (idle_prepare(); !shared.finished; idle_prepare())
        idle_wait(run->setup->waker_idle, &ignored);
}

void wake_block_by_timer(struct wake_block *run)
{
    bool is_guarded = !run->setup->waker_idle || run->block->is_warm_up;
    const struct role roles[] = {
        {run->setup->waker, is_guarded ? guard : sleep_through, run, 0},
        {run->setup->sleeper, sleep_repeatedly, run, SPAN_CLOCK | SPAN_IDLE}};
    bool is_alone = run->setup->waker == NO_CPU;
    enum timer timer = timer_for(run->setup);
    shared.sample = shared.rescued = 0;
    shared.finished = false;
    block_play(run->block, roles + is_alone, 2 - is_alone, wake_block_expected_ns(run));

    run->block->via = timer == DEADLINE ? "tsc-deadline" : "apic-timer";
    if (timer == PLATFORM) {
        platform_timer_disconnect();
        run->block->via = platform_timer_name();
        run->block->flags |= FLAG_PLATFORM_TIMER;
    }
}
