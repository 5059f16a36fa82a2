#include "acpi/mp.h"

#include <string.h>

#include "acpi/bytes.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"

#define BASE_MEMORY_KIB_WORD 0x413
#define ENABLED BIT(0)
#define VECTORED_INTERRUPT 0
#define ALL_IOAPICS 0xFF

enum { PROCESSOR, BUS, IO_APIC, IO_INTERRUPT, LOCAL_INTERRUPT };

/* Chapter 4.3. Only a processor's entry is longer than this. */
struct __attribute__((packed)) entry {
    uint8_t type;
    union {
        struct __attribute__((packed)) {
            uint8_t id, version, flags;
            uint32_t address; /* of an I/O APIC */
        } apic;
        struct {
            uint8_t id;
            char name[6];
        } bus;
        struct __attribute__((packed)) {
            uint8_t kind;
            uint16_t flags;
            uint8_t bus, irq, ioapic_id, pin;
        } interrupt;
    };
};

static void scan_for_pointer(struct mp_tables *tables, uint32_t start, uint32_t length)
{
    const uint8_t *area = hw_memory_view(start, length);
    for (uint32_t at = 0; area && !tables->pointer && at < length; at += 16) {
        const struct mp_pointer *pointer = (const void *)(area + at);
        if (memcmp(pointer->signature, "_MP_", 4) != 0 || pointer->paragraphs != 1 ||
            (pointer->revision != 1 && pointer->revision != 4))
            continue;
        if (byte_sum(pointer, sizeof *pointer))
            tables->fault = "The MP floating pointer has a wrong checksum.";
        else
            *tables = (struct mp_tables){.pointer = pointer, .pointer_address = start + at};
    }
}

static const char *view_table(struct mp_tables *tables)
{
    struct mp_header header;
    uint32_t address = tables->pointer->table;
    if (!address || !hw_memory_read(address, &header, sizeof header))
        return "The MP table is out of reach.";
    if (memcmp(header.signature, "PCMP", 4) != 0)
        return "The MP table has a wrong signature.";
    if (header.length < sizeof header)
        return "The MP table is shorter than its header.";
    tables->table = hw_memory_view(address, header.length);
    if (!tables->table)
        return "The MP table is cut short.";
    return byte_sum(tables->table, header.length) ? "The MP table has a wrong checksum." : NULL;
}

struct mp_tables mp_find(void)
{
    struct mp_tables tables = {0};
    uint16_t base_kib = 0;
    scan_for_pointer(&tables, ebda_address(), 1024);
    if (hw_memory_read(BASE_MEMORY_KIB_WORD, &base_kib, sizeof base_kib) && base_kib &&
        base_kib < 640)
        scan_for_pointer(&tables, (base_kib - 1U) * 1024, 1024);
    scan_for_pointer(&tables, 639 * 1024, 1024);
    scan_for_pointer(&tables, 0xF0000, 0x10000);
    /* Not in the specification, but some firmware uses the first KiB. */
    scan_for_pointer(&tables, 16, 1024 - 16);
    if (tables.pointer && !tables.pointer->default_configuration)
        tables.fault = view_table(&tables);
    return tables;
}

bool mp_has_imcr(const struct mp_tables *tables)
{
    return tables->pointer && (tables->pointer->features & BIT(7));
}

/* Chapter 5: two CPUs and one I/O APIC. */
static const char *list_default(struct listing *listing, uint8_t configuration)
{
    if (configuration > 7)
        return "The MP floating pointer names an unknown default configuration.";
    listing_add_cpu(listing, 0, NO_UID);
    listing_add_cpu(listing, 1, NO_UID);
    listing_add_ioapic(listing, (struct ioapic){.id = 2, .address = 0xFEC00000});
    for (unsigned irq = 0; irq < ISA_IRQS; irq++) {
        bool unconnected = irq == 2 || (configuration == 2 && (irq == 0 || irq == 13));
        if (!unconnected)
            listing->isa[irq] = isa_route_to(0, irq ? irq : 2, 0);
    }
    return NULL;
}

static void add_route(struct listing *listing, const struct entry *entry)
{
    uint8_t irq = entry->interrupt.irq, target = entry->interrupt.ioapic_id;
    if (entry->interrupt.kind != VECTORED_INTERRUPT || irq >= ISA_IRQS)
        return;
    for (unsigned i = 0; i < listing->ioapic_count && !listing->isa[irq].present; i++)
        if (target == listing->ioapics[i].id || target == ALL_IOAPICS)
            listing->isa[irq] = isa_route_to(i, entry->interrupt.pin, entry->interrupt.flags);
}

/* Entries are sorted by type, so buses and I/O APICs come before the routes that name them. */
static const char *list_entries(struct listing *listing, const struct mp_header *table)
{
    bool is_isa[UINT8_MAX + 1] = {false};
    /* The length ends the walk, because some firmware leaves the entry count zero. */
    for (size_t at = sizeof *table, size; at < table->length; at += size) {
        const uint8_t *bytes = (const uint8_t *)table + at;
        if (*bytes > LOCAL_INTERRUPT)
            return "The MP table has an entry of unknown type.";
        size = *bytes == PROCESSOR ? 20 : sizeof(struct entry);
        if (size > table->length - at)
            return "The MP table ends inside an entry.";

        const struct entry *entry = (const void *)bytes;
        bool enabled = entry->apic.flags & ENABLED;
        if (entry->type == PROCESSOR && enabled && entry->apic.id != UINT8_MAX)
            listing_add_cpu(listing, entry->apic.id, NO_UID);
        else if (entry->type == BUS)
            is_isa[entry->bus.id] =
                !memcmp(entry->bus.name, "ISA", 3) || !memcmp(entry->bus.name, "EISA", 4);
        else if (entry->type == IO_APIC && enabled)
            listing_add_ioapic(listing, (struct ioapic){entry->apic.id, entry->apic.address, 0});
        else if (entry->type == IO_INTERRUPT && is_isa[entry->interrupt.bus])
            add_route(listing, entry);
    }
    return NULL;
}

void mp_parse(struct listing *listing, const struct mp_tables *tables)
{
    memset(listing, 0, sizeof *listing);
    const char *fault = tables->fault;
    if (!fault && tables->table)
        fault = list_entries(listing, tables->table);
    else if (!fault && tables->pointer)
        fault = list_default(listing, tables->pointer->default_configuration);
    if (fault) {
        log_warning("mp", "%s", fault);
        memset(listing, 0, sizeof *listing);
    }
}
