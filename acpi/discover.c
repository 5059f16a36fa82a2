/* Reads both kinds of table, and decides which to believe. */
#include "acpi/discover.h"

#include <string.h>

#include "acpi/bytes.h"
#include "acpi/fadt.h"
#include "acpi/madt.h"
#include "acpi/mp.h"
#include "kernel/log/log.h"

enum trust { NO_CPUS, BROKEN, WRONG_CHECKSUM, SOUND };

struct __attribute__((packed)) hpet_table {
    struct acpi_header header;
    uint32_t block_id;
    struct generic_address base;
};

static uint64_t find_hpet(void)
{
    const struct acpi_header *table;
    for (unsigned i = 0; (table = acpi_table("HPET", i)); i++) {
        struct firmware_register base = {0};
        if (table->length >= sizeof(struct hpet_table))
            base = register_from(((const struct hpet_table *)table)->base);
        if (base.address && base.space == SPACE_MEMORY)
            return base.address;
    }
    if (acpi_table("HPET", 0))
        log_warning("acpi", "The HPET table gives no usable address, and is ignored.");
    return 0;
}

/* Some firmware has two MADTs. The first is the one that operating systems use. */
static enum trust read_best_madt(struct listing *best)
{
    enum trust best_trust = NO_CPUS;
    const struct acpi_header *table;
    memset(best, 0, sizeof *best);
    for (unsigned i = 0; best_trust != SOUND && i < 2 && (table = acpi_table("APIC", i)); i++) {
        struct listing listing;
        bool whole = madt_parse(&listing, table);
        enum trust trust = !whole ? BROKEN : acpi_checksum_ok(table) ? SOUND : WRONG_CHECKSUM;
        if (whole && !listing.cpu_count)
            log_warning("acpi", "The MADT lists no enabled CPU.");
        if (listing.cpu_count && trust > best_trust) {
            *best = listing;
            best_trust = trust;
        }
    }
    return best_trust;
}

static bool lists_all_of(const struct listing *listing, const struct listing *other)
{
    for (unsigned i = 0; i < other->cpu_count; i++)
        if (listing_find_cpu(listing, other->apic_ids[i]) < 0)
            return false;
    return true;
}

/*
 * ACPI honours the BIOS's Hyper-Threading switch, and MP tables tend to omit sibling threads. So a
 * MADT with nothing wrong but its checksum still wins, if the MP table bears it out.
 */
static enum table_source choose(const struct listing *acpi, enum trust trust,
                                const struct listing *mp, enum table_source wanted)
{
    if (!mp->cpu_count)
        return acpi->cpu_count ? TABLES_ACPI : TABLES_NONE;
    if (wanted == TABLES_MP || trust == NO_CPUS)
        return TABLES_MP;
    bool believed = trust == SOUND || (trust == WRONG_CHECKSUM && lists_all_of(acpi, mp));
    return believed || wanted == TABLES_ACPI ? TABLES_ACPI : TABLES_MP;
}

static const char *source_name(enum table_source source)
{
    return source == TABLES_ACPI ? "ACPI" : "the MP table";
}

static void explain_choice(const struct listing *acpi, enum trust trust, const struct listing *mp,
                           enum table_source wanted, enum table_source chosen)
{
    if (wanted != TABLES_NONE && wanted != chosen)
        log_warning("tables", "tables=%s cannot be honoured: %s lists no CPUs here.",
                    wanted == TABLES_ACPI ? "acpi" : "mp", source_name(wanted));
    if (chosen == TABLES_NONE) {
        log_note("tables", "Neither ACPI nor an MP table lists CPUs: only the boot CPU is known.");
    } else if (acpi->cpu_count && mp->cpu_count &&
               !(lists_all_of(acpi, mp) && lists_all_of(mp, acpi))) {
        log_note("tables", "ACPI and the MP table disagree on the CPUs (%u and %u). Using %s.",
                 acpi->cpu_count, mp->cpu_count, source_name(chosen));
    } else if (trust == BROKEN) {
        log_note("tables", "Using %s.",
                 chosen == TABLES_MP ? "the MP table instead" : "the intact part of the MADT");
    }
}

static struct table_comparison compare(const struct listing *acpi, enum trust trust,
                                       const struct listing *mp)
{
    struct table_comparison found = {.madt_cpus = acpi->cpu_count,
                                     .mp_cpus = mp->cpu_count,
                                     .madt_is_damaged = trust == BROKEN || trust == WRONG_CHECKSUM};
    for (unsigned i = 0; i < mp->cpu_count; i++)
        if (listing_find_cpu(acpi, mp->apic_ids[i]) < 0 && found.mp_only_cpus++ == 0)
            found.first_mp_only = mp->apic_ids[i];
    return found;
}

static void adopt(struct firmware *firmware, const struct listing *listing,
                  const struct listing *acpi)
{
    firmware->cpu_count = listing->cpu_count;
    for (unsigned i = 0; i < listing->cpu_count; i++) {
        int in_madt = listing == acpi ? (int)i : listing_find_cpu(acpi, listing->apic_ids[i]);
        firmware->apic_ids[i] = listing->apic_ids[i];
        firmware->acpi_uids[i] = in_madt < 0 ? NO_UID : acpi->uids[in_madt];
    }
    firmware->ioapic_count = listing->ioapic_count;
    memcpy(firmware->ioapics, listing->ioapics, sizeof firmware->ioapics);
    memcpy(firmware->isa, listing->isa, sizeof firmware->isa);

    if (listing->repeated_cpus)
        log_note("tables", "CPU entries that repeat an APIC ID are ignored: %u.",
                 listing->repeated_cpus);
    if (listing->excess_cpus)
        log_warning("tables", "Firmware lists %u CPUs. The limit is %u, and the rest stay unused.",
                    MAX_CPUS + listing->excess_cpus, MAX_CPUS);
    if (listing->excess_ioapics)
        log_warning("tables", "Firmware lists %u I/O APICs. The limit is %u.",
                    MAX_IOAPICS + listing->excess_ioapics, MAX_IOAPICS);
}

static void read_oem(struct firmware *firmware, const struct mp_tables *mp)
{
    const struct acpi_header *table = acpi_table("FACP", 0);
    if (!table)
        table = acpi_table("APIC", 0);
    if (table)
        copy_name(firmware->oem, table->oem_id, sizeof table->oem_id);
    else if (mp->table)
        copy_name(firmware->oem, mp->table->oem_id, sizeof mp->table->oem_id);
}

void firmware_discover(struct firmware *firmware, const void *rsdp_copy, size_t rsdp_length,
                       enum table_source wanted)
{
    memset(firmware, 0, sizeof *firmware);
    firmware->searched = true;
    acpi_load_tables(rsdp_copy, rsdp_length);
    const struct acpi_header *fadt = acpi_table("FACP", 0);
    if (fadt)
        firmware->fixed = fadt_parse(fadt);
    firmware->hpet_address = find_hpet();
    firmware_find_console(&firmware->console, rsdp_copy, rsdp_length);

    struct listing acpi, mp;
    enum trust trust = read_best_madt(&acpi);
    struct mp_tables mp_tables = mp_find();
    mp_parse(&mp, &mp_tables);
    firmware->has_imcr = mp_has_imcr(&mp_tables);
    read_oem(firmware, &mp_tables);

    firmware->comparison = compare(&acpi, trust, &mp);
    firmware->tables = choose(&acpi, trust, &mp, wanted);
    explain_choice(&acpi, trust, &mp, wanted, firmware->tables);
    adopt(firmware, firmware->tables == TABLES_MP ? &mp : &acpi, &acpi);
}
