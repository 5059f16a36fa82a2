#include "idle/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "idle/firmware_states.h"
#include "kernel/console/console.h"
#include "kernel/cpu/errata.h"
#include "kernel/cpu/generation.h"
#include "kernel/hw.h"
#include "kernel/log/record.h"
#include "kernel/machine/virtual.h"

#define MSR_UMWAIT_CONTROL 0xE1
#define UMWAIT_FORBIDS_C02 BIT(0)

enum requirement { ALWAYS, UNLESS_SAFE, MWAITX, WAITPKG, WAITPKG_C02 };

static const struct {
    const char *name, *state;
    idle_entry *const *enter;
    uint32_t hint;
    unsigned depth;
    bool wakes_on_store;
    enum requirement needs;
} fixed_rows[] = {
    {"spin", NULL, idle_enter_spin, 0, DEPTH_SPIN, true, ALWAYS},
    {"pause", NULL, idle_enter_pause, 0, DEPTH_SPIN, true, ALWAYS},
    {"mwaitx", NULL, idle_enter_mwaitx, 0xF0 /* stay in C0 */, DEPTH_C0, true, MWAITX},
    {"tpause-c0.1", "C0.1", idle_enter_tpause, 1, DEPTH_C0, false, WAITPKG},
    {"umwait-c0.1", "C0.1", idle_enter_umwait, 1, DEPTH_C0, true, WAITPKG},
    {"tpause-c0.2", "C0.2", idle_enter_tpause, 0, DEPTH_C0, false, WAITPKG_C02},
    {"umwait-c0.2", "C0.2", idle_enter_umwait, 0, DEPTH_C0, true, WAITPKG_C02},
    {"spin-hlt", NULL, idle_enter_spin_hlt, 0, DEPTH_C1, false, UNLESS_SAFE},
    {"hlt", "C1", idle_enter_hlt, 0, DEPTH_C1, false, ALWAYS},
};

/* A method must suit any CPU that it is given to, and old boards take unlike pairs. */
static struct cpu_features common_features(const struct machine *machine)
{
    struct cpu_features common = machine->cpus[0].identity.has;
    for (unsigned i = 1; i < machine->cpu_count; i++) {
        const struct cpu_features *has = &machine->cpus[i].identity.has;
        if (machine->cpus[i].online) {
            common.monitor &= has->monitor;
            common.mwaitx &= has->mwaitx;
            common.waitpkg &= has->waitpkg;
        }
    }
    return common;
}

static bool is_met(enum requirement needs, const struct cpu_features *has, bool safe)
{
    uint64_t control = 0;
    if (safe || needs == ALWAYS)
        return needs == ALWAYS;
    if (needs == WAITPKG_C02 && has->waitpkg)
        return !hw_msr_read(MSR_UMWAIT_CONTROL, &control) || !(control & UMWAIT_FORBIDS_C02);
    return needs == UNLESS_SAFE || (needs == MWAITX ? has->mwaitx : has->waitpkg);
}

struct idle_method *catalog_add(struct catalog *catalog, struct idle_method method)
{
    if (catalog->count == MAX_IDLE_METHODS)
        return NULL;
    unsigned at = catalog->count++;
    for (; at > 0 && catalog->methods[at - 1].depth > method.depth; at--)
        catalog->methods[at] = catalog->methods[at - 1];
    catalog->methods[at] = method;
    return &catalog->methods[at];
}

struct idle_method *catalog_add_mwait(struct catalog *catalog, const struct machine *machine,
                                      uint32_t hint, const char *source)
{
    const struct cpu_identity *cpu = &machine->cpus[0].identity;
    bool is_deep = hint >= 0x10;
    struct idle_method method = {
        .hint = hint,
        .enter = erratum_applies(ERRATUM_CLFLUSH_BEFORE_MONITOR, machine) ? idle_enter_mwait_clflush
                 : virtual_is_bochs(machine)                              ? idle_enter_mwait_invlpg
                                                                          : idle_enter_mwait,
        .state = mwait_state_name(cpu, hint),
        .source = source,
        .claimed_latency_us = UNKNOWN,
        .depth = (is_deep ? DEPTH_DEEP_MWAIT : DEPTH_C1) + hint,
        .is_mwait = true,
        .wakes_on_store = true,
        .stops_timer = is_deep && !cpu->has.arat,
        .stops_tsc = is_deep && !cpu->has.invariant_tsc,
        .can_park = true,
    };
    snprintf(method.alias, MAX_NAME, "mwait-0x%02" PRIx32, hint);
    for (unsigned i = 0; i < catalog->count; i++)
        if (idle_method_is(&catalog->methods[i], method.alias))
            return &catalog->methods[i];

    snprintf(method.name, MAX_NAME, "mwait-%s", method.state ? method.state : "");
    for (char *at = method.name; *at; at++)
        *at = *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at;
    if (!method.state || catalog_find(catalog, method.name))
        memcpy(method.name, method.alias, MAX_NAME);
    return catalog_add(catalog, method);
}

/* Nibble n + 1 of leaf 5's EDX counts the sub-states of the hints 0xn0 and up. */
static void add_listed_hints(struct catalog *catalog, const struct machine *machine)
{
    uint32_t listed = machine->cpus[0].identity.mwait_substates >> 4;
    if (!listed)
        listed = 1;
    for (unsigned state = 0; state < 7; state++)
        for (unsigned substate = 0; substate < bits(listed, 4 * state + 3, 4 * state); substate++)
            catalog_add_mwait(catalog, machine, state << 4 | substate, "cpuid");
}

void catalog_build(struct catalog *catalog, const struct machine *machine, bool safe)
{
    struct cpu_features has = common_features(machine);
    catalog->count = 0;
    for (unsigned i = 0; i < COUNT_OF(fixed_rows); i++) {
        if (!is_met(fixed_rows[i].needs, &has, safe))
            continue;
        struct idle_method method = {
            .hint = fixed_rows[i].hint,
            .enter = fixed_rows[i].enter,
            .state = fixed_rows[i].state,
            .source = fixed_rows[i].needs >= MWAITX ? "cpuid" : "builtin",
            .claimed_latency_us = UNKNOWN,
            .depth = fixed_rows[i].depth,
            .wakes_on_store = fixed_rows[i].wakes_on_store,
            .can_park = fixed_rows[i].enter == idle_enter_hlt,
        };
        if (method.enter == idle_enter_mwaitx && virtual_is_bochs(machine))
            method.enter = idle_enter_mwaitx_invlpg;
        snprintf(method.name, MAX_NAME, "%s", fixed_rows[i].name);
        catalog_add(catalog, method);
    }
    if (safe)
        return;
    if (has.monitor)
        add_listed_hints(catalog, machine);
    firmware_states_add(catalog, machine, has.monitor);
}

void catalog_report(const struct catalog *catalog)
{
    console_printf("Idle methods:");
    for (unsigned i = 0; i < catalog->count; i++) {
        const struct idle_method *method = &catalog->methods[i];
        console_printf(" %s", method->name);
        if (is_known(method->claimed_latency_us))
            console_printf(" (claims %.0f us)", method->claimed_latency_us);
    }
    console_printf("\n");

    for (unsigned i = 0; i < catalog->count; i++) {
        const struct idle_method *method = &catalog->methods[i];
        record_begin("idle");
        record_text("name", method->name);
        record_text("state", method->state);
        record_text("source", method->source);
        record_number("claimed_latency_us", method->claimed_latency_us);
        record_optional("hint", method->is_mwait, method->hint);
        record_optional("port", method->ports != NULL, method->ports ? method->ports[0] : 0);
        record_bool("stops_timer", method->stops_timer);
        record_bool("stops_tsc", method->stops_tsc);
        record_end();
    }
}

const struct idle_method *catalog_find(const struct catalog *catalog, const char *name)
{
    for (unsigned i = 0; i < catalog->count; i++)
        if (idle_method_is(&catalog->methods[i], name))
            return &catalog->methods[i];
    return NULL;
}

bool idle_method_is(const struct idle_method *method, const char *name)
{
    return strcmp(name, method->name) == 0 || (*name && strcmp(name, method->alias) == 0) ||
           (method->is_mwait && strcmp(name, "mwait") == 0);
}

bool idle_method_in(const struct idle_method *method, const struct name_list *names)
{
    for (unsigned i = 0; i < names->count; i++)
        if (idle_method_is(method, names->names[i]))
            return true;
    return false;
}
