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

static bool interrupts_boot_cpu(void)
{
    platform_timer_connect(percpu_self()->apic_id);
    timer_interrupt_arrives(100 * NS_PER_US); /* unmasking the pin can pass for an edge */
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
    for (device = devices; device < devices + COUNT_OF(devices); device++)
        if (is_known(calibrated_ticks_per_count(device->reference)) && interrupts_boot_cpu())
            return;
    device = NULL;
}

const char *platform_timer_name(void)
{
    return device ? device->name : NULL;
}

double platform_timer_step_ticks(void)
{
    return device ? calibrated_ticks_per_count(device->reference) : UNKNOWN;
}

bool platform_timer_reaches(uint32_t apic_id, uint64_t ticks)
{
    return device && apic_id <= IOAPIC_MAX_DESTINATION &&
           (double)ticks / calibrated_ticks_per_count(device->reference) < device->most_counts;
}

void platform_timer_connect(uint32_t apic_id)
{
    hpet_own_irq0(device->reference == REFERENCE_HPET);
    ioapic_route(tables, TIMER_IRQ, apic_id, VECTOR_TIMER);
}

void platform_timer_disconnect(void)
{
    ioapic_mask(tables, TIMER_IRQ);
    hpet_own_irq0(false);
}

void platform_timer_arm(uint64_t ticks)
{
    uint32_t counts = (double)ticks / calibrated_ticks_per_count(device->reference);
    device->fire_after(MAX(device->least_counts, counts));
}

uint64_t platform_timer_fired_tsc(void)
{
    uint64_t before = stamp();
    int32_t counts = device->counts_since_firing(); /* negative if the HPET has yet to fire */
    return before - (int64_t)((counts + 1.0) * calibrated_ticks_per_count(device->reference));
}
