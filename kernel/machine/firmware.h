/* What firmware says about the machine. acpi/ fills it; other layers never see a table. */
#pragma once

#include "kernel/base.h"

#define MAX_CPUS 2048
#define MAX_IOAPICS 64
#define MAX_CST_ENTRIES 16
#define MAX_OTHER_CSTS 15
#define ISA_IRQS 16
#define NO_UID UINT32_MAX

/* A longer latency in the FADT means that there is no such state. */
#define SLOWEST_C2_US 100
#define SLOWEST_C3_US 1000

enum table_source { TABLES_NONE, TABLES_ACPI, TABLES_MP };

/* ACPI's address space numbers. */
enum { SPACE_MEMORY = 0, SPACE_PORT = 1, SPACE_PCI = 2, SPACE_FIXED_HARDWARE = 0x7F };

/* ACPI's generic address. Outside fixed hardware, address 0 means absent. */
struct firmware_register {
    uint8_t space, bit_width, bit_offset, access_size;
    uint64_t address;
};

struct ioapic {
    uint32_t id, address;
    uint32_t gsi_base; /* ACPI only */
};

/* Where an ISA interrupt reaches an I/O APIC. */
struct isa_route {
    bool present, active_low, level_triggered;
    unsigned ioapic; /* index into `ioapics` */
    unsigned pin;
};

/* General-purpose events: `bytes` of status bits, and then as many of enable bits. */
struct event_block {
    struct firmware_register first;
    unsigned bytes;
};

/* The FADT's fixed hardware. */
struct fixed_hardware {
    bool present, hardware_reduced;
    uint32_t flags;
    uint32_t smi_command_port;
    uint8_t acpi_enable, acpi_disable, cst_control, reset_value;
    uint16_t c2_latency_us, c3_latency_us;
    struct firmware_register pm1a_event, pm1b_event, pm1a_control, pm1b_control, pm2_control;
    struct firmware_register pm_timer, reset, sleep_control, sleep_status;
    struct event_block gpe[2];
    unsigned pm_timer_bits;
};

struct cst_entry {
    uint32_t type, latency_us, power_mw;
    struct firmware_register entry;
};

struct cst_list {
    unsigned count;
    struct cst_entry entries[MAX_CST_ENTRIES];
};

/* Which _CST a CPU has. CST_OTHER + n is `other_csts[n]`. */
enum { CST_NONE, CST_FIRST, CST_OTHER };

/* What a CPU's processor object says; all zeros if it has none. */
struct cpu_power {
    uint16_t p_blk; /* a port; 0: none */
    uint8_t p_blk_length;
    uint8_t cst;
};

/* What the AML says. */
struct power_states {
    unsigned cst_count; /* of the first CPU that has a _CST */
    struct cst_entry cst[MAX_CST_ENTRIES];
    unsigned other_cst_count; /* 0: every CPU that has a _CST agrees with the first */
    struct cst_list other_csts[MAX_OTHER_CSTS];
    struct cpu_power cpus[MAX_CPUS]; /* indexed like `apic_ids` */
    bool has_s5;
    uint8_t s5[2];
};

/* The console that SPCR names. */
struct firmware_console {
    struct firmware_register base;
    uint32_t baud; /* 0: keep the rate that is set */
};

/* How the MADT's and the MP table's lists of enabled CPUs compare. */
struct table_comparison {
    unsigned madt_cpus, mp_cpus; /* 0: no such list */
    unsigned mp_only_cpus;
    uint32_t first_mp_only; /* an APIC ID */
    bool madt_is_damaged;   /* cut short, or with a wrong checksum */
};

struct firmware {
    bool searched;            /* false only when decoding without a dump of the tables */
    enum table_source tables; /* where the list of CPUs came from */
    struct table_comparison comparison;
    char oem[9];
    unsigned cpu_count;
    uint32_t apic_ids[MAX_CPUS];  /* enabled, in table order */
    uint32_t acpi_uids[MAX_CPUS]; /* of each, as AML knows it; NO_UID if no MADT lists it */
    bool has_imcr;
    unsigned ioapic_count;
    struct ioapic ioapics[MAX_IOAPICS];
    struct isa_route isa[ISA_IRQS];
    uint64_t hpet_address; /* 0: none */
    struct fixed_hardware fixed;
    struct power_states power;
    struct firmware_console console;
};
