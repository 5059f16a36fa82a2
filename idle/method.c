#include "idle/method.h"

#include "kernel/hw.h"
#include "kernel/percpu.h"
#include "kernel/time/clock.h"

/* Real sleeps end early now and then, for an SMI or a write near the monitored line. */
#define EARLY_RETURNS_PER_SLEEP 2
#define EARLY_RETURN_EVERY_NS NS_PER_MS

static unsigned enter_spin_hlt(const struct idle_method *method)
{
    uint64_t deadline = clock_deadline(SPIN_BEFORE_HALT_NS);
    const struct percpu *self = percpu_self();
    while (self->doorbell == RING_NONE && !clock_passed(deadline)) {
        hw_relax();
        cpu_take_interrupts();
    }
    return idle_enter_hlt[stamp_kind()](method);
}

idle_entry *const idle_enter_spin_hlt[] = {enter_spin_hlt, enter_spin_hlt, enter_spin_hlt};

void idle_prepare(void)
{
    cpu_take_interrupts();
    percpu_self()->doorbell = RING_NONE;
}

void idle_wait(const struct idle_method *method, struct idle_tally *tally)
{
    idle_entry *enter = method->enter[stamp_kind()];
    const struct percpu *self = percpu_self();
    tally->sleeps++;
    for (;;) {
        uint32_t ticks = self->tick_count;
        unsigned outcome = enter(method);
        if (outcome & IDLE_DEMOTED)
            tally->demoted = true;
        if (outcome & IDLE_WOKE)
            return;
        if (self->tick_count == ticks && tally->early_returns < UINT32_MAX)
            tally->early_returns++;
    }
}

bool idle_never_slept(const struct idle_method *method, const struct idle_tally *tally, uint64_t ns)
{
    uint64_t allowed =
        (uint64_t)tally->sleeps * EARLY_RETURNS_PER_SLEEP + ns / EARLY_RETURN_EVERY_NS;
    return method->depth != DEPTH_SPIN && tally->early_returns > allowed;
}
