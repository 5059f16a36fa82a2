#include "idle/port.h"

#include "kernel/hw.h"
#include "kernel/pci.h"
#include "kernel/percpu.h"

#define PM1_BUS_MASTER_STATUS BIT(4)
#define PM1_BUS_MASTER_RELOAD BIT(1)
#define PM1_SLEEP_ENABLE BIT(13)
#define PM2_ARBITER_DISABLE BIT(0)
#define FADT_WBINVD_WORKS BIT(0)
#define PIIX4_POWER_MANAGEMENT 0x71138086

static const struct machine *machine;
static const struct fixed_hardware *fixed;
static bool needs_dummy_read, reload_was_set_by_us;
static struct percpu *volatile arbiter_owner; /* a lock, which a rescued CPU can tell is its own */
static bool in_c3[MAX_CPUS];

static bool is_port(const struct firmware_register *reg)
{
    return reg->space == SPACE_PORT && reg->address;
}

/* PM1 registers come as a pair, whose bits are ORed. */
static uint32_t read_pm1(const struct firmware_register *a, const struct firmware_register *b)
{
    return hw_port_read(a->address, 2) | (is_port(b) ? hw_port_read(b->address, 2) : 0);
}

static void set_reload(bool on)
{
    const struct firmware_register *controls[] = {&fixed->pm1a_control, &fixed->pm1b_control};
    for (unsigned i = 0; i < 2 && is_port(controls[i]); i++) {
        uint32_t kept =
            hw_port_read(controls[i]->address, 2) & ~(PM1_SLEEP_ENABLE | PM1_BUS_MASTER_RELOAD);
        hw_port_write(controls[i]->address, 2, kept | (on ? PM1_BUS_MASTER_RELOAD : 0));
    }
    reload_was_set_by_us = on;
}

/* Tests and clears. */
static bool bus_master_was_active(void)
{
    if (!(read_pm1(&fixed->pm1a_event, &fixed->pm1b_event) & PM1_BUS_MASTER_STATUS))
        return false;
    hw_port_write(fixed->pm1a_event.address, 2, PM1_BUS_MASTER_STATUS);
    if (is_port(&fixed->pm1b_event))
        hw_port_write(fixed->pm1b_event.address, 2, PM1_BUS_MASTER_STATUS);
    return true;
}

static void leave_c3(void);

/*
 * The arbiter is off only while every CPU is in C3, and a bus master's request then ends it. Each
 * step here may be repeated, so a CPU that is rescued at any point leaves C3 by starting again.
 */
static void mark_in_c3(bool entering)
{
    struct percpu *self = percpu_self();
    self->undo = leave_c3;
    while (arbiter_owner != self && !__sync_bool_compare_and_swap(&arbiter_owner, NULL, self))
        hw_relax();
    if (entering && !(read_pm1(&fixed->pm1a_control, &fixed->pm1b_control) & PM1_BUS_MASTER_RELOAD))
        set_reload(true);
    in_c3[self->index] = entering;
    unsigned others = 0;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++)
        others += cpu != self->index && in_c3[cpu];
    if (others + 1 == machine->online_count) {
        uint32_t kept = hw_port_read(fixed->pm2_control.address, 1) & ~PM2_ARBITER_DISABLE;
        hw_port_write(fixed->pm2_control.address, 1, kept | (entering ? PM2_ARBITER_DISABLE : 0));
    }
    __atomic_store_n(&arbiter_owner, NULL, __ATOMIC_RELEASE);
    self->undo = entering ? leave_c3 : NULL;
}

static void leave_c3(void)
{
    mark_in_c3(false);
}

static unsigned enter_port(const struct idle_method *method)
{
    const struct idle_method *nap = idle_nap_method();
    idle_entry *enter_nap = nap->enter[stamp_kind()];
    const struct percpu *self = percpu_self();
    bool stops_bus_masters = method->cache_rule == CACHE_STOP_BUS_MASTERS;
    if (self->doorbell != RING_NONE)
        return enter_nap(nap); /* which only takes the timestamp */
    /* The first reading may be old news. */
    if (stops_bus_masters && bus_master_was_active()) {
        if (bus_master_was_active())
            return enter_nap(nap) | IDLE_DEMOTED;
    }

    if (stops_bus_masters)
        mark_in_c3(true);
    else if (method->cache_rule == CACHE_FLUSH)
        cpu_flush_caches();
    hw_port_read(method->ports[self->index], 1);
    if (needs_dummy_read)
        hw_port_read(fixed->pm_timer.address, 4);
    if (stops_bus_masters)
        leave_c3();

    cpu_take_interrupts();
    return self->doorbell == RING_NONE ? 0 : enter_nap(nap);
}

idle_entries idle_enter_port = {enter_port, enter_port, enter_port};

void port_states_start(const struct machine *the_machine)
{
    machine = the_machine;
    fixed = &machine->firmware.fixed;
    /* Chipsets that assert STPCLK# do it late. AMD's with a C-state base trap the read instead. */
    const struct cpu_identity *cpu = &machine->cpus[0].identity;
    needs_dummy_read =
        is_port(&fixed->pm_timer) && !(cpu->vendor == VENDOR_AMD && cpu->family > 0xF);
}

/* Erratum 18: its BM_STS misses some DMA, and C3 can then hang the machine. */
static bool has_piix4(void)
{
    for (unsigned device = 0; device < 32 && !machine->fakes_idle; device++)
        if (pci_read(PCI_FUNCTION(device, 3), PCI_IDS) == PIIX4_POWER_MANAGEMENT)
            return true;
    return false;
}

const char *port_c3_rule(bool from_fadt, enum cache_rule *rule)
{
    const struct cpu_identity *cpu = &machine->cpus[0].identity;
    bool is_intel = cpu->vendor == VENDOR_INTEL;
    bool snoops = is_intel ? cpu->family > 0xF || (cpu->family == 6 && cpu->model >= 0xF)
                           : cpu->vendor == VENDOR_AMD && cpu->family >= 0x17;
    bool has_arbiter = is_port(&fixed->pm2_control) && is_port(&fixed->pm1a_event) &&
                       is_port(&fixed->pm1a_control) && (is_intel || machine->online_count == 1);
    if (snoops && !from_fadt)
        *rule = CACHE_SNOOPS;
    else if (has_piix4())
        return "the PIIX4 can hang in C3 (its erratum 18)";
    else if (has_arbiter)
        *rule = CACHE_STOP_BUS_MASTERS;
    else if (fixed->flags & FADT_WBINVD_WORKS)
        *rule = CACHE_FLUSH;
    else
        return "firmware offers neither the bus arbiter nor WBINVD to keep the caches right";
    return NULL;
}

void port_states_restore(void)
{
    if (reload_was_set_by_us)
        set_reload(false);
}
