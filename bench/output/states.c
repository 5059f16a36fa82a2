/* The table of states that `depth` derives, for people and as `state` records. */
#include "bench/output/conclusions.h"

#include "bench/output/answer.h"
#include "bench/output/flags.h"
#include "kernel/console/console.h"
#include "kernel/log/record.h"
#include "kernel/time/clock.h"

#define ROW "%-12s %6s %6s %-8s %6s %6s %7s %6s %8s %s\n"

static double platform_step_ns(void)
{
    return backend_traits()->platform_step * clock_units_per_tick();
}

static const char *exit_source_name(const struct state_costs *costs)
{
    return costs->exit_source < WAKE_SOURCES ? wake_source_name(costs->exit_source) : NULL;
}

static void record_estimate(const char *name, struct estimate estimate)
{
    if (!is_known(estimate.value)) {
        record_null(name);
        return;
    }
    record_object(name);
    record_number("value", estimate.value);
    record_number("low", estimate.low);
    record_number("high", estimate.high);
    record_close();
}

static unsigned record_state(const struct state_costs *costs)
{
    record_begin("state");
    record_text("idle", costs->idle->name);
    record_text("core_type", core_type_name(costs->type));
    record_integer("sleep_ns", costs->sleep_ns);
    record_text("wake", exit_source_name(costs));
    record_estimate("exit_ns", costs->exit);
    record_number("exit_p99_ns", costs->exit_p99);
    record_estimate("package_exit_ns", costs->package_exit);
    record_number("package_exit_p99_ns", costs->package_exit_p99);
    record_number("package_step_ns", costs->longest[WAKE_PLATFORM] ? platform_step_ns() : UNKNOWN);
    record_estimate("timer_lead_ns", costs->timer_lead);
    if (is_known(costs->timer_lead.low))
        record_bool("timer_is_early", costs->timer_is_early);
    else
        record_null("timer_is_early");
    record_number("residency", costs->residency);
    record_number("watts", costs->watts);
    record_text("against", costs->shallower ? costs->shallower->name : NULL);
    record_estimate("saving_watts", costs->saving_watts);
    record_estimate("break_even_ns", costs->break_even);
    record_text("break_even_note", costs->break_even_note);
    record_bool("saves_nothing", costs->saves_nothing);
    flags_record(costs->witness->flags);
    struct citations citations = {0};
    for (enum wake_source source = 0; source < WAKE_SOURCES; source++) {
        const struct cell *cell = costs->longest[source],
                          *polling = cell ? costs->polling[source] : NULL;
        cite(&citations, cell ? &(struct finding){.record = cell->records[0]} : NULL, "value");
        cite(&citations, polling ? &(struct finding){.record = polling->records[0]} : NULL,
             "value");
    }
    citations_record(&citations);
    return record_end();
}

static void explain(const struct state_costs *costs)
{
    const struct cell *platform = costs->polling[WAKE_PLATFORM];
    console_printf("  Times are in ns. Exits are net of a polling CPU's latency%s. A lead is how "
                   "much sooner the CPU's own timer has it running than an IPI.\n",
                   exit_source_name(costs) ? "" : ", so idle= must keep pause");
    if (platform)
        console_printf("  With every CPU asleep the %s woke it. That timer's own delay of %s is "
                       "taken off, and it counts in steps of %s.\n",
                       platform->via, DURATION(platform->series[0].estimate.value),
                       DURATION(platform_step_ns()));
    if (costs->break_even_note)
        console_printf("  Break-even of %s: %s.\n", costs->idle->name, costs->break_even_note);
}

void states_print(struct state_costs *states, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const struct state_costs *costs = &states[i];
        const char *type = core_type_name(costs->type), *source = exit_source_name(costs);
        if (i == 0 || costs->type != states[i - 1].type)
            console_printf("\n" ROW, type ? type : "state", "exit", "p99", "by", "lead", "asleep",
                           "its p99", "watts", "pays at", "flags");
        console_printf(ROW, costs->idle->name, FIGURE(costs->exit.value), FIGURE(costs->exit_p99),
                       source ? source : "-", FIGURE(costs->timer_lead.value),
                       FIGURE(costs->package_exit.value), FIGURE(costs->package_exit_p99),
                       FIGURE(costs->watts), FIGURE(costs->break_even.value),
                       LETTERS(costs->witness->flags));
    }
    if (count)
        explain(&states[count - 1]);
    for (unsigned i = 0; i < count; i++)
        states[i].record = record_state(&states[i]);
}
