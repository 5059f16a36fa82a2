/* ACPI 6.5, 5.2.12. */
#include "acpi/madt.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/log/log.h"

#define FIRST_ENTRY (sizeof(struct acpi_header) + 8)
#define CPU_ENABLED BIT(0)
#define MAX_IOAPIC_PINS 240

enum { LOCAL_APIC = 0, IO_APIC = 1, OVERRIDE = 2, LOCAL_X2APIC = 9 };

struct __attribute__((packed)) entry {
    uint8_t type, length;
    union {
        struct __attribute__((packed)) {
            uint8_t uid, id;
            uint32_t flags;
        } apic;
        struct __attribute__((packed)) {
            uint16_t reserved;
            uint32_t id, flags, uid;
        } x2apic;
        struct __attribute__((packed)) {
            uint8_t id, reserved;
            uint32_t address, gsi_base;
        } ioapic;
        struct __attribute__((packed)) {
            uint8_t bus, irq;
            uint32_t gsi;
            uint16_t flags;
        } override;
    };
};

struct isa_source {
    uint32_t gsi;
    uint16_t flags;
    bool overridden;
};

static unsigned least_length(uint8_t type)
{
    static const uint8_t lengths[] = {
        [LOCAL_APIC] = 8, [IO_APIC] = 12, [OVERRIDE] = 10, [LOCAL_X2APIC] = 16};
    return type < COUNT_OF(lengths) && lengths[type] ? lengths[type] : 2;
}

static void read_entry(struct listing *listing, struct isa_source *isa, const struct entry *entry)
{
    /* The broadcast IDs mark empty sockets. */
    if (entry->type == LOCAL_APIC) {
        if ((entry->apic.flags & CPU_ENABLED) && entry->apic.id != UINT8_MAX)
            listing_add_cpu(listing, entry->apic.id, entry->apic.uid);
    } else if (entry->type == LOCAL_X2APIC) {
        if ((entry->x2apic.flags & CPU_ENABLED) && entry->x2apic.id != UINT32_MAX)
            listing_add_cpu(listing, entry->x2apic.id, entry->x2apic.uid);
    } else if (entry->type == IO_APIC) {
        listing_add_ioapic(listing, (struct ioapic){entry->ioapic.id, entry->ioapic.address,
                                                    entry->ioapic.gsi_base});
    } else if (entry->type == OVERRIDE && !entry->override.bus && entry->override.irq < ISA_IRQS) {
        isa[entry->override.irq] =
            (struct isa_source){entry->override.gsi, entry->override.flags, true};
    }
}

/* An interrupt belongs to the I/O APIC whose range starts closest below it. */
static struct isa_route route_gsi(const struct listing *listing, uint32_t gsi, uint16_t flags)
{
    struct isa_route route = {.pin = MAX_IOAPIC_PINS};
    for (unsigned i = 0; i < listing->ioapic_count; i++) {
        uint32_t base = listing->ioapics[i].gsi_base;
        if (base <= gsi && gsi - base < route.pin)
            route = isa_route_to(i, gsi - base, flags);
    }
    return route.present ? route : (struct isa_route){0};
}

/* An IRQ keeps its own number unless it is overridden, or another has taken its pin. */
static void route_isa(struct listing *listing, const struct isa_source *isa)
{
    for (uint32_t irq = 0; irq < ISA_IRQS; irq++) {
        bool taken = false;
        for (unsigned other = 0; other < ISA_IRQS; other++)
            taken |= isa[other].overridden && isa[other].gsi == irq;
        if (isa[irq].overridden)
            listing->isa[irq] = route_gsi(listing, isa[irq].gsi, isa[irq].flags);
        else if (!taken)
            listing->isa[irq] = route_gsi(listing, irq, 0);
    }
}

bool madt_parse(struct listing *listing, const struct acpi_header *table)
{
    memset(listing, 0, sizeof *listing);
    if (table->length < FIRST_ENTRY) {
        log_warning("acpi", "The MADT is cut short at %" PRIu32 " bytes.", table->length);
        return false;
    }
    struct isa_source isa[ISA_IRQS] = {0};
    const char *fault = NULL;
    uint32_t at = FIRST_ENTRY;
    while (at < table->length && !fault) {
        struct entry entry = {0};
        uint32_t left = table->length - at;
        memcpy(&entry, (const uint8_t *)table + at, MIN(left, sizeof entry));
        if (left < 2 || entry.length > left) {
            fault = "runs past the table's end";
        } else if (entry.length < least_length(entry.type)) {
            fault = entry.length ? "is too short for its type" : "has length zero";
        } else {
            read_entry(listing, isa, &entry);
            at += entry.length;
        }
    }
    route_isa(listing, isa);
    if (fault)
        log_warning("acpi", "The MADT is corrupt: its entry at byte %" PRIu32 " %s.", at, fault);
    return !fault;
}
