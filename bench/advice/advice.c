#include "bench/advice/topic.h"

/* With fewer, the 99th percentile is just the largest sample. */
#define ENOUGH_SAMPLES 100

static const struct {
    const char *name;
    topic *consider;
} topics[TOPICS] = {
    {"budget", advise_budget}, {"idle", advise_idle}, {"spin", advise_spin},
    {"wake", advise_wake},     {"kick", advise_kick}, {"sibling", advise_sibling},
};

void advice_doubt(struct advice *advice, const char *weakness)
{
    if (!advice->weakness)
        advice->weakness = weakness;
}

void advice_rest_on(struct advice *advice, const struct finding *finding)
{
    cite(&advice->citations, finding);
    if (finding && finding->samples && finding->samples < ENOUGH_SAMPLES)
        advice_doubt(advice, "a result has fewer than 100 samples");
}

/* FreeBSD numbers the states in the order in which firmware lists them, from C1. */
static unsigned freebsd_state(const struct catalog *catalog, const struct idle_method *deepest)
{
    unsigned number = 1;
    for (const struct idle_method *method = catalog->methods; method <= deepest; method++)
        number += idle_is_deep(method) && is_known(method->claimed_latency_us);
    return number;
}

void advice_limit_to(struct advice *advice, const struct catalog *catalog,
                     const struct idle_method *method)
{
    if (method->kind < IDLE_HALT) {
        WRITE(advice->on_linux, "idle=poll");
        WRITE(advice->on_freebsd, "machdep.idle=spin");
        return;
    }
    if (method->kind == IDLE_HALT) {
        WRITE(advice->on_linux, "idle=halt");
        WRITE(advice->on_freebsd, "machdep.idle=hlt machdep.idle_mwait=0");
        return;
    }
    if (method == &catalog->methods[catalog->count - 1])
        WRITE(advice->on_linux, "the default");
    else
        WRITE(advice->on_linux,
              "write 1 to /sys/devices/system/cpu/cpu*/cpuidle/state*/disable for each state whose "
              "desc is deeper than %s 0x%02x",
              method->ports ? "IOPORT" : "MWAIT",
              (unsigned)(method->ports ? method->ports[0] : method->hint));
    if (!idle_is_deep(method))
        WRITE(advice->on_freebsd, "machdep.idle=mwait");
    else
        WRITE(advice->on_freebsd, "machdep.idle=acpi hw.acpi.cpu.cx_lowest=C%u",
              freebsd_state(catalog, method));
}

void advise(const struct context *context, const struct findings *findings,
            struct advice advice[TOPICS])
{
    for (unsigned i = 0; i < TOPICS; i++) {
        advice[i] = (struct advice){.topic = topics[i].name};
        topics[i].consider(context, findings, &advice[i]);
    }
}
