#include "bench/run/session.h"

#include <inttypes.h>

#include "bench/meters/block.h"
#include "bench/meters/wake.h"
#include "bench/output/conclusions.h"
#include "bench/run/runner.h"
#include "bench/run/self_check.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/memory.h"

struct session {
    struct context context;
    unsigned count;
    struct plan plans[MAX_EXPERIMENTS];
    struct findings findings;
};

static bool is_chosen(const struct experiment *experiment, const struct options *options)
{
    bool asked = options->run.count ? name_list_has(&options->run, experiment->name) ||
                                          name_list_has(&options->run, "all")
                                    : !experiment->only_on_request;
    return asked && !name_list_has(&options->skip, experiment->name);
}

bool session_has_work(const struct options *options)
{
    return options->run.count != 1 || !name_list_has(&options->run, "topology");
}

bool session_uses_platform_timer(const struct options *options)
{
    for (const struct experiment *const *each = experiments; *each; each++)
        if ((*each)->uses_platform_timer && is_chosen(*each, options))
            return true;
    return false;
}

static void announce(const struct session *session)
{
    static const char *const lengths[] = {NULL, "quick", "normal", "long"};
    const struct context *context = &session->context;
    uint64_t expected_ns = 0;
    console_printf("\nWill run:");
    for (unsigned i = 0; i < session->count; i++) {
        expected_ns += runner_expected_ns(&session->plans[i]);
        console_printf(" %s", session->plans[i].experiment->name);
    }
    double seconds = (double)expected_ns / NS_PER_S;
    console_printf(" (length=%s seed=%" PRIu64
                   "), in about %.0f %s. CPUs without work wait in %s.\n",
                   lengths[context->length], context->options->seed,
                   seconds < 120 ? MAX(seconds, 1) : seconds / 60, seconds < 120 ? "s" : "min",
                   context->parking.deepest->name);

    record_begin("plan");
    record_array("experiments");
    for (unsigned i = 0; i < session->count; i++)
        record_text(NULL, session->plans[i].experiment->name);
    record_close();
    record_text("length", lengths[context->length]);
    record_integer("seed", context->options->seed);
    record_number("expected_s", seconds);
    record_text("park", context->parking.deepest->name);
    record_text("timestamp", stamp_name());
    record_end();
}

static bool plan_session(struct session *session, const struct machine *machine,
                         const struct options *options, const struct catalog *catalog)
{
    enum run_length usual = machine->is_guest ? LENGTH_QUICK : LENGTH_NORMAL;
    struct context *context = &session->context;
    *context = (struct context){
        .machine = machine,
        .options = options,
        .catalog = catalog,
        .parking = parking_choose(catalog, machine, &options->skip),
        .length = options->length == LENGTH_DEFAULT ? usual : options->length,
        .flags = machine->virtual_name ? FLAG_VIRTUAL : 0,
    };
    if (!blocks_start(machine) || !wake_meter_start(machine) ||
        !usable_cpus_find(&context->cpus, machine, options)) {
        log_error("there is too little memory to measure anything");
        return false;
    }
    for (const struct experiment *const *each = experiments; *each; each++) {
        if (!is_chosen(*each, options))
            continue;
        struct plan *plan = &session->plans[session->count++];
        *plan = (struct plan){.context = context, .experiment = *each};
        (*each)->plan(plan);
        if (!plan->first)
            plan_skip(plan, "the options leave nothing to measure");
    }
    announce(session);
    return true;
}

static void run_experiment(struct plan *plan, struct findings *findings, struct random *random)
{
    struct conclusions conclusions;
    size_t mark = memory_mark();
    console_printf("\n%s: %s\n", plan->experiment->name, plan->experiment->title);
    runner_measure(plan, random);
    conclusions_draw(plan, &conclusions);
    results_print(plan, &conclusions);
    findings_keep(findings, plan, &conclusions);
    memory_release(mark);
}

void session_run(const struct machine *machine, const struct options *options,
                 const struct catalog *catalog)
{
    static struct session session;
    static struct audit audit;
    static struct advice advice[TOPICS];
    if (!plan_session(&session, machine, options, catalog))
        return;
    if (!findings_start(&session.findings, session.plans, session.count))
        log_warning("memory", "there is too little memory to keep results for the advice");

    struct random random = {options->seed};
    if (!self_check(&session.context, &random))
        session.context.flags |= FLAG_CHECK_FAILED;
    for (unsigned i = 0; i < session.count; i++)
        run_experiment(&session.plans[i], &session.findings, &random);
    audit_firmware(&session.context, &session.findings, &audit);
    audit_print(&audit);
    advise(&session.context, &session.findings, advice);
    advice_print(&session.context, advice);
}
