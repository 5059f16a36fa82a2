#include "idle/dispatch/dispatch.h"

#include <inttypes.h>
#include <stdio.h>

#include "apic/lapic.h"
#include "apic/smp.h"
#include "apic/timer.h"
#include "kernel/hw.h"
#include "kernel/percpu.h"
#include "kernel/time/clock.h"

/* For one more CPU to start or stop. A busy host can hold a virtual CPU up for this long. */
#define PATIENCE_NS (3 * NS_PER_S)
/* An APIC bus can lose a message. */
#define NUDGE_AGAIN_NS (20 * NS_PER_MS)
#define LEADER_SLACK_NS (20 * NS_PER_S)

enum state { PARKED, CALLED, PLAYING, EVICTED, LOST };

static struct member {
    volatile uint8_t state;
    void **escape; /* its __builtin_setjmp() buffer while it plays */
    const struct role *role;
} members[MAX_CPUS];

static const struct idle_method halting = {.enter = idle_enter_hlt};
static const struct idle_method *volatile parking = &halting, *volatile timed_parking = &halting;

static const struct role *cast;
static unsigned cast_size;
static volatile bool stopping, finished;
static const char *volatile stall;
static volatile unsigned stalled_cpu;
/* The boot CPU's own, while it plays under another's lead. */
static bool is_following;
static uint64_t leader_deadline;

void team_set_parking(const struct idle_method *deepest, const struct idle_method *timed)
{
    parking = deepest;
    timed_parking = timed;
    for (unsigned cpu = 1; cpu < MAX_CPUS; cpu++)
        if (smp_percpu(cpu))
            team_nudge(cpu);
}

void team_nudge(unsigned cpu)
{
    if (cpu != percpu_self()->index)
        lapic_send(smp_percpu(cpu)->apic_id, VECTOR_NUDGE);
}

static bool advance(struct member *member, enum state from, enum state to)
{
    return __sync_bool_compare_and_swap(&member->state, from, to);
}

static void blame(unsigned cpu, const char *what)
{
    if (!stall) {
        stalled_cpu = cpu;
        stall = what;
    }
}

bool team_has_lost(unsigned cpu)
{
    return members[cpu].state == LOST;
}

bool team_stopping(void)
{
    if (is_following && percpu_self()->index == 0 && clock_passed(leader_deadline)) {
        blame(cast[0].cpu, "did not finish in time");
        stopping = true;
    }
    return stopping;
}

void team_idle(const struct idle_method *method, struct idle_tally *tally)
{
    for (idle_prepare(); !team_stopping(); idle_prepare())
        idle_wait(method, tally);
}

bool team_park_until(const volatile bool *done, uint64_t ns)
{
    uint64_t deadline = clock_deadline(ns);
    struct idle_tally ignored = {0};
    for (idle_prepare(); !*done && !clock_passed(deadline); idle_prepare()) {
        if (timer_missing() || timer_stops_in_halt()) {
            hw_relax();
        } else {
            timer_arm(MAX((int64_t)(deadline - hw_ticks()), 1));
            idle_wait(timed_parking, &ignored);
            timer_stop();
        }
    }
    return *done;
}

/* Waits until no role from `first` up to `end` is in `state`. Returns whether that came about. */
static bool await_leaving(enum state state, unsigned first, unsigned end)
{
    uint64_t deadline = clock_deadline(PATIENCE_NS), again = clock_deadline(NUDGE_AGAIN_NS);
    for (unsigned i = first; i < end;) {
        if (members[cast[i].cpu].state != state) {
            deadline = clock_deadline(PATIENCE_NS);
            i++;
        } else if (clock_passed(deadline)) {
            blame(cast[i].cpu, state == CALLED ? "did not wake from parking" : "did not stop");
            return false;
        } else if (clock_passed(again)) {
            team_nudge(cast[i].cpu);
            if (state == EVICTED && smp_percpu(cast[i].cpu)->nmi_escape)
                lapic_send(smp_percpu(cast[i].cpu)->apic_id, SEND_NMI);
            again = clock_deadline(NUDGE_AGAIN_NS);
        } else {
            hw_relax();
        }
    }
    return true;
}

static void escape(void)
{
    __builtin_longjmp(members[percpu_self()->index].escape, 1);
}

/* Pulls the roles from `first` on out of whatever they are doing. A CPU that stays in is lost. */
static void abandon(unsigned first)
{
    for (unsigned i = first; i < cast_size; i++) {
        struct member *member = &members[cast[i].cpu];
        struct percpu *cpu = smp_percpu(cast[i].cpu);
        if (!advance(member, CALLED, LOST) && advance(member, PLAYING, EVICTED)) {
            cpu->nmi_escape = escape;
            lapic_send(cpu->apic_id, SEND_NMI);
        }
    }
    await_leaving(EVICTED, first, cast_size);
    for (unsigned i = first; i < cast_size; i++)
        advance(&members[cast[i].cpu], EVICTED, LOST);
}

static void lead(const struct role *role)
{
    if (await_leaving(CALLED, 1, cast_size))
        role->play(role->argument);
    stopping = true;
    for (unsigned i = 1; i < cast_size; i++)
        if (members[cast[i].cpu].state == PLAYING)
            team_nudge(cast[i].cpu);
    if (!await_leaving(PLAYING, 1, cast_size) || stall)
        abandon(1);
}

static void leave(struct member *member, enum state from)
{
    if (!timer_missing())
        timer_stop();
    lapic_count_errors();

    bool led = member->role == cast;
    if (advance(member, from, PARKED) && led) {
        finished = true;
        team_nudge(0);
    }
}

static void perform(struct member *member)
{
    void *buffer[5];
    member->escape = buffer;
    if (__builtin_setjmp(buffer)) {
        cpu_reset_fpu();
        lapic_clear_in_service();
        leave(member, EVICTED);
    } else if (advance(member, CALLED, PLAYING)) {
        if (member->role == cast)
            lead(member->role);
        else
            member->role->play(member->role->argument);
        leave(member, PLAYING);
        /* The NMI is on its way and needs this frame. abandon() ends the wait if it never comes. */
        while (member->state == EVICTED)
            hw_relax();
    }
    percpu_self()->nmi_escape = NULL;
}

void team_serve(void)
{
    struct member *member = &members[percpu_self()->index];
    struct idle_tally ignored = {0};
    for (;;) {
        idle_prepare();
        if (member->state == CALLED)
            perform(member);
        else
            idle_wait(parking, &ignored);
    }
}

/* No other CPU would notice a dead leader, so the boot CPU's timer ends its sleep to look. */
static void follow(uint64_t patience_ns)
{
    if (!await_leaving(CALLED, 0, 1)) {
        members[0].state = PARKED;
        return;
    }
    leader_deadline = clock_deadline(patience_ns);
    is_following = true;
    if (!timer_missing())
        timer_repeat(clock_ticks_from_ns(patience_ns));
    perform(&members[0]);
    is_following = false;
}

static const char *outcome(void)
{
    static char text[80];
    if (!stall)
        return NULL;
    snprintf(text, sizeof text, "the CPU with APIC ID %" PRIu32 " %s",
             smp_percpu(stalled_cpu)->apic_id, stall);
    return text;
}

const char *team_run(const struct role *roles, unsigned count, uint64_t expected_ns)
{
    cast = roles;
    cast_size = count;
    stopping = finished = false;
    stall = NULL;
    for (unsigned i = 0; i < count; i++)
        if (members[roles[i].cpu].state == LOST)
            blame(roles[i].cpu, "has stopped answering");
    if (stall)
        return outcome();

    /* The leader is called last, so that it finds the others called. */
    for (unsigned i = count; i-- > 0;) {
        members[roles[i].cpu].role = &roles[i];
        __atomic_store_n(&members[roles[i].cpu].state, CALLED, __ATOMIC_SEQ_CST);
        team_nudge(roles[i].cpu);
    }
    uint64_t patience_ns = 4 * expected_ns + LEADER_SLACK_NS;
    if (roles[0].cpu == 0)
        perform(&members[0]);
    else if (members[0].state == CALLED)
        follow(patience_ns);
    else if (!team_park_until(&finished, NUDGE_AGAIN_NS))
        await_leaving(CALLED, 0, cast_size);

    if (!team_park_until(&finished, stall ? PATIENCE_NS : patience_ns)) {
        blame(roles[0].cpu, "did not finish in time");
        stopping = true;
        abandon(0);
    }
    return outcome();
}
