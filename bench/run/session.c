#include "bench/run/session.h"

#include <inttypes.h>

#include "bench/advice/advice.h"
#include "bench/advice/audit.h"
#include "bench/meters/block.h"
#include "bench/output/publish.h"
#include "bench/output/table.h"
#include "bench/run/runner.h"
#include "bench/run/self_check.h"
#include "idle/dispatch/parking.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/memory.h"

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

static void announce(const struct context *context, const struct plan *plans, unsigned count)
{
    static const char *const lengths[] = {NULL, "quick", "normal", "long"};
    uint64_t expected_ns = 0;
    console_printf("\nWill run:");
    for (unsigned i = 0; i < count; i++) {
        expected_ns += runner_expected_ns(&plans[i]);
        console_printf(" %s", plans[i].experiment->name);
    }
    double seconds = (double)expected_ns / NS_PER_S;
    console_printf(" (length=%s seed=%" PRIu64
                   "), in about %.0f %s. CPUs without work wait in %s.\n",
                   lengths[context->length], context->options->seed,
                   seconds < 120 ? MAX(seconds, 1) : seconds / 60, seconds < 120 ? "s" : "min",
                   context->parking->name);

    record_begin("plan");
    record_array("experiments");
    for (unsigned i = 0; i < count; i++)
        record_text(NULL, plans[i].experiment->name);
    record_close();
    record_text("length", lengths[context->length]);
    record_integer("seed", context->options->seed);
    record_number("expected_s", seconds);
    record_text("park", context->parking->name);
    record_text("timestamp", stamp_name());
    record_end();
}

static void run_experiment(struct plan *plan, struct random *random)
{
    const struct experiment *experiment = plan->experiment;
    size_t mark = memory_mark();
    console_printf("\n%s: %s\n", experiment->name, experiment->title);
    if (!plan->first)
        plan_skip(plan, "the options leave nothing to measure");
    runner_measure(plan, random);
    table_print(plan);
    publish_records(plan);
    findings_keep(plan);
    if (experiment->judge)
        experiment->judge(plan);
    memory_release(mark);
}

void session_run(const struct machine *machine, const struct options *options,
                 const struct catalog *catalog)
{
    if (!play_start(machine)) {
        log_error("there is too little memory to measure anything");
        return;
    }
    enum run_length usual = machine->is_guest ? LENGTH_QUICK : LENGTH_NORMAL;
    struct context context = {
        .machine = machine,
        .options = options,
        .catalog = catalog,
        .parking = parking_choose(catalog, machine, &options->skip),
        .length = options->length == LENGTH_DEFAULT ? usual : options->length,
        .flags = machine->virtual_name ? FLAG_VIRTUAL : 0,
    };
    struct plan plans[MAX_EXPERIMENTS];
    unsigned count = 0;
    for (const struct experiment *const *each = experiments; *each; each++) {
        if (is_chosen(*each, options)) {
            plans[count] = (struct plan){.context = &context, .experiment = *each};
            (*each)->plan(&plans[count++]);
        }
    }
    announce(&context, plans, count);
    if (!findings_start(plans, count))
        log_warning("memory", "there is too little memory to keep results for the advice");

    struct random random = {options->seed};
    if (!self_check(&context, &random))
        context.flags |= FLAG_CHECK_FAILED;
    for (unsigned i = 0; i < count; i++)
        run_experiment(&plans[i], &random);
    audit_firmware(&context, findings_so_far());
    advise(&context, findings_so_far());
}
