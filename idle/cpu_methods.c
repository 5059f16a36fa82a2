#include "idle/cpu_methods.h"

#include <stdio.h>

#include "idle/firmware_states.h"
#include "idle/mwait_states.h"
#include "kernel/log/log.h"
#include "kernel/machine/virtual.h"
#include "kernel/settings/settings.h"

#define MSR_UMWAIT_CONTROL 0xE1
#define UMWAIT_FORBIDS_C02 BIT(0)
#define SPIN_BEFORE_HALT_NS (10 * NS_PER_US)

enum requirement { NOTHING, MWAITX, WAITPKG, WAITPKG_C02 };

/* A new method that needs no more than a loop in loops.asm is one row here. */
static const struct {
    const char *name, *state;
    idle_entry *const *enter;
    uint32_t hint;
    enum idle_kind kind;
    bool wakes_on_store;
    enum requirement needs;
} unprivileged[] = {
    {"spin", NULL, idle_enter_spin, 0, IDLE_SPIN, true, NOTHING},
    {"pause", NULL, idle_enter_pause, 0, IDLE_PAUSE, true, NOTHING},
    {"mwaitx", NULL, idle_enter_mwaitx, 0xF0 /* stay in C0 */, IDLE_LIGHT, true, MWAITX},
    {"tpause-c0.1", "C0.1", idle_enter_tpause, 1, IDLE_LIGHT, false, WAITPKG},
    {"umwait-c0.1", "C0.1", idle_enter_umwait, 1, IDLE_LIGHT, true, WAITPKG},
    {"tpause-c0.2", "C0.2", idle_enter_tpause, 0, IDLE_LIGHT, false, WAITPKG_C02},
    {"umwait-c0.2", "C0.2", idle_enter_umwait, 0, IDLE_LIGHT, true, WAITPKG_C02},
};

const struct idle_method idle_hlt = {.enter = idle_enter_hlt,
                                     .name = "hlt",
                                     .state = "C1",
                                     .claimed_latency_us = UNKNOWN,
                                     .kind = IDLE_HALT};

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

static bool is_met(enum requirement needs, const struct cpu_features *has)
{
    uint64_t control = 0;
    if (needs == WAITPKG_C02 && has->waitpkg)
        return !hw_msr_read(MSR_UMWAIT_CONTROL, &control) || !(control & UMWAIT_FORBIDS_C02);
    return needs == NOTHING || (needs == MWAITX ? has->mwaitx : has->waitpkg);
}

void cpu_methods_add_unprivileged(struct catalog *catalog, const struct machine *machine, bool safe)
{
    struct cpu_features has = safe ? (struct cpu_features){0} : common_features(machine);
    for (unsigned i = 0; i < COUNT_OF(unprivileged); i++) {
        struct idle_method method = {
            .hint = unprivileged[i].hint,
            .enter = unprivileged[i].enter,
            .state = unprivileged[i].state,
            .source = unprivileged[i].needs == NOTHING ? SOURCE_BUILTIN : SOURCE_CPUID,
            .claimed_latency_us = UNKNOWN,
            .kind = unprivileged[i].kind,
            .wakes_on_store = unprivileged[i].wakes_on_store,
        };
        if (method.enter == idle_enter_mwaitx && virtual_is_bochs(machine))
            method.enter = idle_enter_mwaitx_in_bochs;
        snprintf(method.name, MAX_NAME, "%s", unprivileged[i].name);
        if (is_met(unprivileged[i].needs, &has))
            catalog_add(catalog, method);
    }
}

void catalog_build(struct catalog *catalog, const struct machine *machine,
                   const struct options *options)
{
    catalog->count = 0;
    cpu_methods_add_unprivileged(catalog, machine, options->safe);
    struct idle_method spin_hlt = idle_hlt;
    snprintf(spin_hlt.name, MAX_NAME, "spin-hlt");
    spin_hlt.state = NULL;
    spin_hlt.poll_ns = SPIN_BEFORE_HALT_NS;
    spin_hlt.sleeps_in = &idle_hlt;
    if (!options->safe)
        catalog_add(catalog, spin_hlt);
    struct idle_method *hlt = catalog_add(catalog, idle_hlt);
    if (settings_c1_is_c1e()) {
        hlt->state = "C1E";
        log_note("idle", "Every halt is C1E here: firmware promotes C1 to it, and %s.",
                 options->safe ? "safe=on leaves that alone" : "the CPU refuses to change that");
    }
    if (options->safe)
        return;
    bool has_mwait = common_features(machine).monitor;
    if (has_mwait)
        mwait_states_add(catalog, machine, options);
    else if (options->hint_count)
        log_warning("idle", "hints= is ignored: this CPU has no MONITOR and MWAIT");
    firmware_states_add(catalog, machine, has_mwait);
}
