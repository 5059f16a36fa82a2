#include "acpi/power_states.h"

#include <stdio.h>
#include <string.h>

#include "acpi/aml/aml.h"
#include "acpi/cst.h"
#include "acpi/tables.h"
#include "kernel/log/log.h"

/*
 * Intel's processor capabilities (Linux, include/acpi/proc_cap_intel.h). Bits 0 to 7 say that we
 * coordinate C-, P- and T-states among CPUs; 8 and 9 offer MWAIT, and 11 hardware coordination.
 */
#define CAPABILITIES_WITH_MWAIT 0x0BFFu
#define CAPABILITIES_WITHOUT_MWAIT 0x00FFu

#define NO_CPU MAX_CPUS

/* The first failure of a kind is reported at once; the CPUs that follow tend to fail alike. */
enum trouble { TROUBLE_SETUP, TROUBLE_CST, TROUBLE_TOO_MANY_CSTS, TROUBLE_KINDS };

struct discovery {
    struct aml *aml;
    struct firmware *firmware;
    uint32_t capabilities;
    bool simulated;
    struct aml_node *first; /* of the processor objects that were set up */
    bool reported[TROUBLE_KINDS];
};

static bool is_first_report(struct discovery *discovery, enum trouble trouble)
{
    bool first = !discovery->reported[trouble];
    discovery->reported[trouble] = true;
    return first;
}

static void describe_failure(const struct aml_failure *failure, char *text, size_t size)
{
    snprintf(text, size, "%s%s%s in %s", aml_status_name(failure->status),
             failure->name[0] ? " " : "", failure->name, failure->place);
}

static void warn_of_failure(const struct aml *aml, const char *what, const char *consequence)
{
    char cause[2 * AML_PATH_SIZE];
    describe_failure(aml_failure(aml), cause, sizeof cause);
    log_warning("aml", "%s failed (%s); %s.", what, cause, consequence);
}

/* Counts accesses to a dump's regions, which hold zeros in place of the machine's answers. */
static const struct aml_platform *simulation;
static unsigned simulated_accesses;

static enum aml_status access_counted(const struct aml_access *access, uint32_t *value)
{
    simulated_accesses++;
    return simulation->access(access, value);
}

/* A failure that a dump's own gaps explain is not held against the firmware. */
static void report_failure(const struct discovery *discovery, const char *what,
                           const char *consequence)
{
    const struct aml_failure *failure = aml_failure(discovery->aml);
    if (discovery->simulated && failure->status == AML_NOT_FOUND)
        log_note("aml",
                 "%s needs %s, which the dump lacks: it may be in a table that is loaded "
                 "at run time.",
                 failure->place, failure->name);
    else if (discovery->simulated && simulated_accesses)
        log_note("aml",
                 "%s needs an answer from the machine, as to an SMI, which a dump cannot "
                 "give (%s).",
                 failure->place, aml_status_name(failure->status));
    else
        warn_of_failure(discovery->aml, what, consequence);
}

static struct aml *open_namespace(const struct aml_platform *platform, table_watcher *watcher)
{
    struct aml *aml = aml_open(platform);
    if (!aml) {
        log_warning("aml", "Loading the AML failed (%s); none of it is used.",
                    aml_status_name(AML_OUT_OF_MEMORY));
        return NULL;
    }
    aml_watch_loads(aml, watcher);
    if (!aml_load_tables(aml))
        warn_of_failure(aml, "Loading the AML", "only what came before is used");
    return aml;
}

/* A _HID that is a method is not asked: every device would be, and some touch hardware. */
static bool is_processor(struct aml *aml, const struct aml_node *node)
{
    return node->kind == AML_PROCESSOR ||
           (node->kind == AML_DEVICE &&
            (aml_device_is(aml, node, "ACPI0007") || aml_child(aml, node, "_PDC") ||
             aml_child(aml, node, "_CST")));
}

/* The index of the enabled CPU that a processor object describes, or NO_CPU. */
static unsigned cpu_of(const struct discovery *discovery, const struct aml_node *node)
{
    struct aml_value uid = {0};
    struct aml_node *uid_node = aml_child(discovery->aml, node, "_UID");
    if (node->kind == AML_PROCESSOR)
        uid = aml_integer(node->processor.id);
    else if (!uid_node || !aml_evaluate(discovery->aml, uid_node, NULL, 0, &uid))
        return NO_CPU;
    if (uid.type != AML_INTEGER || uid.integer == NO_UID)
        return NO_CPU;
    for (unsigned cpu = 0; cpu < discovery->firmware->cpu_count; cpu++) {
        if (discovery->firmware->acpi_uids[cpu] == uid.integer)
            return cpu;
    }
    return NO_CPU;
}

static struct aml_value buffer_of(struct aml_bytes *bytes)
{
    return (struct aml_value){.type = AML_BUFFER, .bytes = bytes};
}

static bool declare_capabilities(const struct discovery *discovery, const struct aml_node *node)
{
    static const uint8_t intel_uuid[16] = {0x16, 0xA6, 0x77, 0x40, 0x0C, 0x29, 0xBE, 0x47,
                                           0x9E, 0xBD, 0xD8, 0x70, 0x58, 0x71, 0x39, 0x53};
    struct aml *aml = discovery->aml;
    struct aml_value result;
    struct aml_node *method = aml_child(aml, node, "_PDC");
    if (method) {
        uint32_t words[] = {1, 1, discovery->capabilities}; /* revision, count */
        struct aml_bytes bytes = {sizeof words, (uint8_t *)words};
        struct aml_value argument = buffer_of(&bytes);
        return aml_evaluate(aml, method, &argument, 1, &result);
    }
    method = aml_child(aml, node, "_OSC");
    uint32_t words[] = {0, discovery->capabilities}; /* not a query */
    struct aml_bytes bytes = {sizeof words, (uint8_t *)words};
    struct aml_bytes uuid = {sizeof intel_uuid, (uint8_t *)intel_uuid};
    struct aml_value arguments[] = {buffer_of(&uuid), aml_integer(1), aml_integer(COUNT_OF(words)),
                                    buffer_of(&bytes)};
    return !method || aml_evaluate(aml, method, arguments, COUNT_OF(arguments), &result);
}

static void set_up_processor(struct discovery *discovery, const struct aml_node *node)
{
    simulated_accesses = 0;
    if (declare_capabilities(discovery, node))
        return;
    /* A dump holds no memory to load from: its run-time tables are among the others, or lost. */
    if (discovery->simulated && aml_failure(discovery->aml)->status == AML_BAD_TABLE) {
        if (is_first_report(discovery, TROUBLE_SETUP))
            log_note("aml", "%s loads a table from memory, which a dump does not hold.",
                     aml_failure(discovery->aml)->place);
    } else if (is_first_report(discovery, TROUBLE_SETUP)) {
        report_failure(discovery, "_PDC or _OSC", "_CST may be missing or incomplete");
    }
}

/*
 * Firmware also declares CPUs that are not fitted. As in Linux, their methods are left alone,
 * unless the MADT gives no way to tell.
 */
static void set_up_processors(struct discovery *discovery)
{
    struct aml *aml = discovery->aml;
    bool any_matched = false;
    for (struct aml_node *node = aml_root(aml); node && !any_matched; node = node->next)
        any_matched = is_processor(aml, node) && cpu_of(discovery, node) != NO_CPU;
    for (struct aml_node *node = aml_root(aml); node; node = node->next) {
        if (!is_processor(aml, node) || (any_matched && cpu_of(discovery, node) == NO_CPU))
            continue;
        if (!discovery->first)
            discovery->first = node;
        set_up_processor(discovery, node);
    }
}

static bool read_cst(struct discovery *discovery, const struct aml_node *node,
                     struct cst_list *list)
{
    struct aml_node *cst = aml_child(discovery->aml, node, "_CST");
    struct aml_value result;
    if (!cst)
        return false;
    simulated_accesses = 0;
    if (!aml_evaluate(discovery->aml, cst, NULL, 0, &result)) {
        if (is_first_report(discovery, TROUBLE_CST))
            report_failure(discovery, "_CST", "its idle states are not used");
        return false;
    }
    const char *fault = cst_parse(result, list);
    if (fault && is_first_report(discovery, TROUBLE_CST)) {
        char path[AML_PATH_SIZE];
        aml_format_path(cst, path);
        log_warning("aml", "%s %s.", path, fault);
    }
    return list->count;
}

/* Where `list` is kept, as a value for `struct cpu_power`. */
static uint8_t file_cst(struct discovery *discovery, const struct cst_list *list)
{
    struct power_states *power = &discovery->firmware->power;
    if (cst_equals(list, power->cst, power->cst_count))
        return CST_FIRST;
    unsigned index = 0;
    while (index < power->other_cst_count &&
           !cst_equals(list, power->other_csts[index].entries, power->other_csts[index].count))
        index++;
    if (index == MAX_OTHER_CSTS) {
        if (is_first_report(discovery, TROUBLE_TOO_MANY_CSTS))
            log_warning("aml", "The CPUs have more than %d different _CST; the rest are not used.",
                        MAX_OTHER_CSTS + 1);
        return CST_NONE;
    }
    if (index == power->other_cst_count)
        power->other_csts[power->other_cst_count++] = *list;
    return (uint8_t)(CST_OTHER + index);
}

static void read_processor(struct discovery *discovery, const struct aml_node *node)
{
    struct power_states *power = &discovery->firmware->power;
    unsigned cpu = cpu_of(discovery, node);
    struct cst_list list;
    bool has_cst = (cpu != NO_CPU || node == discovery->first) && read_cst(discovery, node, &list);
    if (has_cst && !power->cst_count) {
        power->cst_count = list.count;
        memcpy(power->cst, list.entries, list.count * sizeof list.entries[0]);
    }
    if (cpu == NO_CPU)
        return;
    /* Where two objects claim one CPU, each gives what the earlier one did not. */
    struct cpu_power *entry = &power->cpus[cpu];
    if (has_cst && entry->cst == CST_NONE)
        entry->cst = file_cst(discovery, &list);
    if (node->kind == AML_PROCESSOR && !entry->p_blk && node->processor.p_blk <= UINT16_MAX) {
        entry->p_blk = (uint16_t)node->processor.p_blk;
        entry->p_blk_length = node->processor.p_blk_length;
    }
}

static void read_s5(struct aml *aml, struct power_states *power)
{
    struct aml_node *node = aml_child(aml, aml_root(aml), "_S5_");
    struct aml_value s5;
    if (!node)
        return;
    if (!aml_evaluate(aml, node, NULL, 0, &s5)) {
        warn_of_failure(aml, "_S5", "the machine cannot be powered off");
        return;
    }
    uint32_t count = s5.type == AML_PACKAGE ? s5.package->count : 0;
    const struct aml_value *types = count ? s5.package->elements : NULL;
    if (!count || types[0].type != AML_INTEGER || (count > 1 && types[1].type != AML_INTEGER)) {
        log_warning("aml", "_S5 holds no sleep types; the machine cannot be powered off.");
        return;
    }
    /* ACPI 1.0 packed both types into one integer. */
    power->s5[0] = (uint8_t)types[0].integer;
    power->s5[1] = (uint8_t)(count > 1 ? types[1].integer : types[0].integer >> 8);
    power->has_s5 = true;
}

static void note_skipped_statements(const struct aml *aml)
{
    const struct aml_skipped *skipped = aml_skipped(aml);
    char cause[2 * AML_PATH_SIZE];
    if (!skipped->count)
        return;
    describe_failure(&skipped->first, cause, sizeof cause);
    log_note("aml", "AML statements skipped while loading: %u (first: %s).", skipped->count, cause);
}

static void discover(struct firmware *firmware, bool has_mwait, const struct aml_platform *platform,
                     table_watcher *watcher)
{
    memset(&firmware->power, 0, sizeof firmware->power);
    if (!acpi_table("DSDT", 0) && !acpi_table("SSDT", 0))
        return;
    struct aml *aml = open_namespace(platform, watcher);
    if (!aml)
        return;
    struct discovery discovery = {
        .aml = aml,
        .firmware = firmware,
        .capabilities = has_mwait ? CAPABILITIES_WITH_MWAIT : CAPABILITIES_WITHOUT_MWAIT,
        .simulated = platform != &aml_hardware,
    };
    read_s5(aml, &firmware->power); /* first, so that a runaway method cannot cost it */
    set_up_processors(&discovery);
    for (struct aml_node *node = discovery.first; node; node = node->next) {
        if (is_processor(aml, node))
            read_processor(&discovery, node);
    }
    note_skipped_statements(aml);
    aml_close(aml);
}

void power_states_discover(struct firmware *firmware, bool has_mwait, table_watcher *watcher)
{
    discover(firmware, has_mwait, &aml_hardware, watcher);
}

void power_states_simulate(struct firmware *firmware, bool has_mwait, uint8_t fill)
{
    simulation = aml_simulation(fill);
    struct aml_platform counted = *simulation;
    counted.access = access_counted;
    discover(firmware, has_mwait, &counted, NULL);
}

void power_states_prepare_off(void)
{
    struct aml *aml = open_namespace(&aml_hardware, NULL);
    if (!aml)
        return;
    struct aml_node *method = aml_child(aml, aml_root(aml), "_PTS");
    struct aml_value state = aml_integer(5), result;
    if (method && !aml_evaluate(aml, method, &state, 1, &result))
        warn_of_failure(aml, "_PTS", "powering off all the same");
    aml_close(aml);
}
