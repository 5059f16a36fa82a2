#include "apic/platform_timer.h"

#include "apic/ioapic.h"
#include "apic/timer.h"
#include "kernel/percpu.h"
#include "kernel/time/calibrate.h"
#include "kernel/time/clock.h"
#include "kernel/time/hpet.h"
#include "kernel/time/pit.h"
#include "kernel/time/stamp.h"

#define TIMER_IRQ 0
#define PATIENCE_NS (250 * NS_PER_MS)

static const struct device {
    const char *name;
    enum reference reference;
    uint32_t least_counts, most_counts;
    void (*fire_after)(uint32_t counts);
    uint32_t (*counts_since_firing)(void);
} devices[] = {
    {"hpet", REFERENCE_HPET, HPET_LEAST_COUNTS, INT32_MAX, hpet_fire_after,
     hpet_counts_since_firing},
    {"pit", REFERENCE_PIT, 2, PIT_MAX_COUNT, pit_fire_after, pit_counts_since_firing},
};

static const struct firmware *tables;
static const struct device *device;
static const struct percpu *volatile connected;

static bool interrupts_boot_cpu(void)
{
    platform_timer_arm(clock_ticks_from_ns(NS_PER_MS));
    bool arrived = timer_interrupt_arrives(PATIENCE_NS);
    platform_timer_disconnect();
    return arrived;
}

void platform_timer_find(const struct firmware *firmware)
{
    tables = firmware;
    if (!firmware->isa[TIMER_IRQ].present || percpu_self()->apic_id > IOAPIC_MAX_DESTINATION)
        return;
    for (device = devices; device < devices + COUNT_OF(devices); device++) {
        double step = calibrated_ticks_per_count(device->reference);
        if (!is_known(step) || !interrupts_boot_cpu())
            continue;
        timer_traits.platform_timer = device->name;
        timer_traits.platform_step = step;
        timer_traits.platform_longest = step * device->most_counts;
        timer_traits.platform_stops_in_c10 = device->reference == REFERENCE_HPET;
        timer_traits.platform_last_apic = IOAPIC_MAX_DESTINATION;
        return;
    }
}

void platform_timer_disconnect(void)
{
    if (connected != percpu_self())
        return;
    ioapic_mask(tables, TIMER_IRQ);
    hpet_own_irq0(false);
    connected = NULL;
}

void platform_timer_arm(uint64_t ticks)
{
    if (connected != percpu_self()) {
        connected = percpu_self();
        hpet_own_irq0(device->reference == REFERENCE_HPET);
        ioapic_route(tables, TIMER_IRQ, connected->apic_id, VECTOR_TIMER);
        timer_interrupt_arrives(100 * NS_PER_US); /* unmasking the pin can pass for an edge */
        percpu_self()->doorbell = RING_NONE;
    }
    uint32_t counts = (double)ticks / calibrated_ticks_per_count(device->reference);
    device->fire_after(MAX(device->least_counts, counts));
}

uint64_t platform_timer_fired_tsc(void)
{
    uint64_t before = stamp();
    int32_t counts = device->counts_since_firing(); /* negative if the HPET has yet to fire */
    return before - (int64_t)((counts + 1.0) * calibrated_ticks_per_count(device->reference));
}
