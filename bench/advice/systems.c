/* Turns a limit into the settings of Linux and FreeBSD. docs/advice.md has the sources. */
#include "bench/advice/topic.h"
#include "kernel/cpu/errata.h"

/* Where we got nothing from a _CST, Linux's own interpreter still may. */
static bool unclaimed_state_breaks_budget(const struct basis *basis)
{
    bool breaks = false;
    FOR_EACH_METHOD (method, basis->context->catalog) {
        if (is_known(method->claimed_latency_us))
            return false;
        if (!idle_is_deep(method))
            continue;
        struct profile profile = profile_of(basis, method);
        breaks |= breaks_budget(basis, &profile);
    }
    return breaks && !basis->context->machine->fakes_idle;
}

static void set_linux(struct advice *advice, const struct basis *basis, const struct limit *limit)
{
    const struct idle_method *deepest = limit->deepest;
    char last[32] = "";
    if (deepest->ports)
        APPEND(last, "IOPORT 0x%x", deepest->ports[0]);
    else if (idle_uses_mwait(deepest))
        APPEND(last, "MWAIT 0x%02x", (unsigned)deepest->hint);
    else
        APPEND(last, "HLT");

    if (limit->polling.idle)
        WRITE(advice->on_linux, "idle=poll");
    else if (limit->needs_hlt)
        WRITE(advice->on_linux, "idle=halt");
    else if (!linux_goes_deeper(basis->context, deepest) && !unclaimed_state_breaks_budget(basis))
        WRITE(advice->on_linux, "the default");
    else
        WRITE(advice->on_linux, "disable the cpuidle states deeper than %s, as idlebench tune does",
              last);
}

/* FreeBSD has only firmware's states, and numbers them from C1. */
static unsigned freebsd_lowest(const struct basis *basis, const struct limit *limit)
{
    unsigned number = 1;
    FOR_EACH_METHOD (method, basis->context->catalog) {
        if (!idle_is_deep(method) || !is_known(method->claimed_latency_us))
            continue;
        struct profile profile = profile_of(basis, method);
        if (!idle_is_deep(limit->deepest) || profile.lost_wake || !meets_budget(basis, &profile) ||
            (linux_goes_deeper(basis->context, limit->deepest) &&
             idle_is_deeper(method, limit->deepest)))
            break;
        number++;
    }
    return number;
}

static void set_freebsd(struct advice *advice, const struct basis *basis, const struct limit *limit)
{
    const struct context *context = basis->context;
    if (limit->polling.idle)
        WRITE(advice->on_freebsd, "machdep.idle=spin");
    else if (limit->needs_hlt || erratum_applies(ERRATUM_MWAIT_MAY_HANG, context->machine))
        WRITE(advice->on_freebsd, "machdep.idle=hlt machdep.idle_mwait=0");
    else if (context->machine->fakes_idle)
        WRITE(advice->on_freebsd, "the default");
    else
        WRITE(advice->on_freebsd, "hw.acpi.cpu.cx_lowest=C%u%s", freebsd_lowest(basis, limit),
              context->machine->promotes_c1e && limit->next.idle &&
                      limit->next.idle->kind == IDLE_MWAIT_C1E
                  ? ", with C1E off in firmware"
                  : "");
}

void advice_set_limit(struct advice *advice, const struct basis *basis, const struct limit *limit)
{
    if (!limit->deepest)
        return;
    set_linux(advice, basis, limit);
    set_freebsd(advice, basis, limit);
}
