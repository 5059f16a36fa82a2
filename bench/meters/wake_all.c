#include "bench/meters/wake_all.h"

#include <string.h>

#include "apic/interrupts.h"
#include "apic/smp.h"
#include "apic/timer.h"
#include "bench/meters/block.h"
#include "bench/meters/wake_block.h"
#include "kernel/hw.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"
#include "kernel/time/offset.h"

#define LOOK_EVERY_NS (50 * NS_PER_US)
#define RESCUE_EVERY_NS (10 * NS_PER_MS)
#define PATIENCE_NS (2 * NS_PER_S)
/* To start a CPU, and to measure its offset twice. */
#define OVERHEAD_PER_CPU_NS (3 * NS_PER_MS)

/* A sleeper goes straight back to sleep, so that none spins while the others wake. */
struct sleeper {
    /* Its own: how many sleeps it has begun and ended, and how the last one ended. */
    OWN_LINE volatile uint32_t ended;
    OWN_LINE volatile uint32_t begun;
    volatile uint32_t ring, disturbances;
    volatile uint64_t woke_tsc;
    struct idle_tally tally;
    /* The waker's. */
    OWN_LINE struct ping_pong *volatile game; /* to play at the next wake-up */
    const struct idle_method *method;
    struct percpu *cpu;
    uint32_t apic_id; /* a copy, as the original shares a line with what the handler writes */
    uint32_t awaited; /* the sleep that this sample is to end */
    struct tsc_offset offset;
    struct ping_pong games[2];
};

struct crowd {
    struct wake_block run;
    unsigned count;
    bool by_broadcast;
};

static struct sleeper *sleepers;
static struct role *roles;

#define FOR_EACH_SLEEPER(each, crowd)                                                              \
    for (struct sleeper * (each) = sleepers; (each) < sleepers + (crowd)->count; (each)++)

bool wake_all_prepare(unsigned cpu_count)
{
    sleepers = memory_allocate(cpu_count * sizeof *sleepers);
    roles = memory_allocate(cpu_count * sizeof *roles);
    return sleepers && roles;
}

static void sleep_repeatedly(void *argument)
{
    struct sleeper *self = argument;
    const struct idle_method *method = self->method;
    const struct percpu *cpu = percpu_self();
    const struct ping_pong *played = NULL;
    uint32_t sleep = 0;
    for (idle_prepare(); !team_stopping(); idle_prepare()) {
        struct ping_pong *game = self->game;
        if (game != played) {
            played = game;
            offset_follow(game);
            continue;
        }
        uint32_t disturbances = interrupts_disturbances();
        self->begun = ++sleep;
        idle_wait(method, &self->tally);
        self->ended = sleep;
        self->woke_tsc = cpu->woke_tsc;
        self->ring = cpu->doorbell;
        self->disturbances = interrupts_disturbances() - disturbances;
    }
}

/* Until every sleeper has begun a sleep after the awaited one. Nudges those that never woke. */
static bool await_all_asleep(struct crowd *crowd)
{
    FOR_EACH_SLEEPER (each, crowd) {
        uint64_t deadline = clock_deadline(PATIENCE_NS);
        for (bool late = false; each->begun <= each->awaited; late = clock_passed(deadline)) {
            if (late) {
                block_lose_sleeper(crowd->run.block);
                return false;
            }
            bool is_lost = each->ended < each->awaited;
            if (is_lost)
                team_nudge(each->cpu->index);
            timer_sleep_until(clock_deadline(is_lost ? RESCUE_EVERY_NS : LOOK_EVERY_NS));
        }
    }
    return true;
}

static struct tsc_offset measure_offset(struct sleeper *sleeper, unsigned game)
{
    sleeper->awaited = sleeper->begun;
    sleeper->game = &sleeper->games[game];
    team_nudge(sleeper->cpu->index);
    return offset_lead(&sleeper->games[game]);
}

static void signal_all(const struct crowd *crowd)
{
    if (crowd->by_broadcast) {
        lapic_send(0, VECTOR_WAKE | SEND_TO_ALL_OTHERS);
    } else if (crowd->run.setup->source == WAKE_IPI) {
        FOR_EACH_SLEEPER (each, crowd)
            lapic_send(each->apic_id, VECTOR_WAKE);
    } else {
        FOR_EACH_SLEEPER (each, crowd)
            cpu_ring_by_store(each->cpu);
    }
}

static bool all_reply(const struct crowd *crowd, uint64_t deadline)
{
    FOR_EACH_SLEEPER (each, crowd) {
        for (bool late = false; each->ended < each->awaited; late = clock_passed(deadline)) {
            if (late)
                return false;
            hw_relax();
        }
    }
    return true;
}

/* The latest first timestamp, from `start`. False if anything but the signal woke a sleeper. */
static bool find_last(const struct crowd *crowd, uint64_t start, int64_t *last)
{
    uint32_t ring = crowd->run.setup->source == WAKE_IPI ? RING_IPI : RING_STORE;
    *last = INT64_MIN;
    FOR_EACH_SLEEPER (each, crowd) {
        if (each->ended != each->awaited || each->ring != ring || each->disturbances)
            return false;
        *last = MAX(*last, (int64_t)(each->woke_tsc - offset_correction(each->offset) - start));
    }
    return true;
}

static void time_one(struct crowd *crowd)
{
    struct block *block = crowd->run.block;
    timer_sleep_until(clock_deadline(wake_block_next_sleep_ns(&crowd->run)));
    FOR_EACH_SLEEPER (each, crowd)
        each->awaited = each->begun;
    uint32_t disturbances = interrupts_disturbances(), smis = sensors_smi_count();
    uint64_t deadline = clock_deadline(LOST_AFTER_NS);

    uint64_t start = stamp();
    signal_all(crowd);
    uint64_t sent = stamp();
    bool arrived = all_reply(crowd, deadline);
    uint64_t replied = stamp();

    int64_t last;
    if (!await_all_asleep(crowd))
        return;
    if (!arrived) {
        block->lost++;
    } else if (sensors_smi_count() != smis) {
        block->smi_samples++;
    } else if (!find_last(crowd, start, &last) || interrupts_disturbances() != disturbances) {
        block->discarded++;
    } else {
        block_add_duration(block, WAKE_ALL_AWAKE, last);
        block_add_duration(block, WAKE_ALL_REPLIED, replied - start);
        block_add_duration(block, WAKE_ALL_SENT, sent - start);
        crowd->run.timed++;
    }
}

/* Offsets are measured around every block, because parking can stop a TSC. */
static void wake_repeatedly(void *argument)
{
    struct crowd *crowd = argument;
    struct block *block = crowd->run.block;
    if (!await_all_asleep(crowd))
        return;
    FOR_EACH_SLEEPER (each, crowd)
        each->offset = measure_offset(each, 0);
    await_all_asleep(crowd);
    while (wake_block_wants_more(&crowd->run))
        time_one(crowd);
    if (block->failure)
        return;

    bool held = !crowd->run.setup->idle->stops_tsc, corrected = false;
    FOR_EACH_SLEEPER (each, crowd) {
        held = held && offset_held(each->offset, measure_offset(each, 1));
        corrected |= offset_correction(each->offset) != 0;
    }
    block->flags |= !held ? FLAG_ROUND_TRIP : corrected ? FLAG_TSC_OFFSET : 0;
}

void wake_all_measure(const struct wake_setup *setup, const unsigned *cpus, unsigned cpu_count,
                      bool by_broadcast, struct block *block)
{
    struct crowd crowd = {{.setup = setup, .block = block}, cpu_count - 1, by_broadcast};
    memset((void *)sleepers, 0, crowd.count * sizeof *sleepers);
    roles[0] = (struct role){cpus[0], wake_repeatedly, &crowd, 0};
    for (unsigned i = 0; i < crowd.count; i++) {
        sleepers[i].method = setup->idle;
        sleepers[i].cpu = smp_percpu(cpus[i + 1]);
        sleepers[i].apic_id = sleepers[i].cpu->apic_id;
        roles[i + 1] =
            (struct role){cpus[i + 1], sleep_repeatedly, &sleepers[i], SPAN_CLOCK | SPAN_IDLE};
    }
    block_play(block, roles, cpu_count,
               wake_block_expected_ns(&crowd.run) + cpu_count * OVERHEAD_PER_CPU_NS);

    uint64_t asleep_ns = crowd.run.slept_ns + cpu_count * OVERHEAD_PER_CPU_NS;
    FOR_EACH_SLEEPER (each, &crowd)
        block_judge_sleep(block, setup->idle, &each->tally, asleep_ns);
    if (!block->failure && !block->too_hot && !crowd.run.timed)
        block->failure = block->lost ? "every round lost a wake-up" : "every sample was disturbed";
}
