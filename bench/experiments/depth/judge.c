/* The table of states that `depth` derives, for people and as `state` records. */
#include "bench/experiments/depth/depth.h"

#include <stdio.h>

#include "apic/platform_timer.h"
#include "bench/advice/findings.h"
#include "bench/cpus/choose.h"
#include "bench/output/figure.h"
#include "bench/output/flags.h"
#include "bench/statistics/contrasts.h"
#include "kernel/console/console.h"
#include "kernel/log/record.h"
#include "kernel/log/summary.h"
#include "kernel/time/clock.h"

#define ROW "%-12s %6s %6s %-8s %6s %6s %7s %6s %8s %s\n"

/* The cell whose flags and residency stand for the state. */
static const struct cell *witness(const struct state_costs *costs)
{
    enum route route = costs->exit_route < ROUTES ? costs->exit_route : 0;
    while (!costs->longest[route])
        route++;
    return costs->longest[route];
}

static double resting_watts(const struct state_costs *costs)
{
    const struct cell *cell = costs->longest[ROUTE_TIMER];
    return cell ? cell->series[DEPTH_POWER].estimate.value : UNKNOWN;
}

static double step_ns(void)
{
    return platform_timer_step_ticks() * clock_units_per_tick();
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
    record_integer("sleep_ns", sleep_ns_of(witness(costs)));
    record_text("wake", costs->exit_route < ROUTES ? route_name(costs->exit_route) : NULL);
    record_estimate("exit_ns", costs->exit);
    record_number("exit_p99_ns", costs->exit_p99);
    record_estimate("package_exit_ns", costs->package_exit);
    record_number("package_exit_p99_ns", costs->package_exit_p99);
    record_number("package_step_ns", costs->longest[ROUTE_PLATFORM] ? step_ns() : UNKNOWN);
    record_estimate("timer_lead_ns", costs->timer_lead);
    if (is_known(costs->timer_lead.low))
        record_bool("timer_is_early", costs->timer_is_early);
    else
        record_null("timer_is_early");
    record_number("residency", witness(costs)->series[DEPTH_RESIDENCY].estimate.value);
    record_number("watts", resting_watts(costs));
    record_text("against", costs->shallower ? costs->shallower->name : NULL);
    record_estimate("saving_watts", costs->saving_watts);
    record_estimate("break_even_ns", costs->break_even);
    record_text("break_even_note", costs->break_even_note);
    flags_record(witness(costs)->flags);
    record_array("evidence");
    for (enum route route = 0; route < ROUTES; route++) {
        if (costs->longest[route])
            record_integer(NULL, costs->longest[route]->records[WAKE_LATENCY]);
        if (costs->longest[route] && costs->polling[route])
            record_integer(NULL, costs->polling[route]->records[WAKE_LATENCY]);
    }
    record_close();
    return record_end();
}

static void print_state(const struct state_costs *costs)
{
    char text[7][FIGURE_SIZE], letters[FLAG_LETTERS_SIZE];
    flags_letters(witness(costs)->flags, letters);
    console_printf(ROW, costs->idle->name, figure_text(costs->exit.value, text[0]),
                   figure_text(costs->exit_p99, text[1]),
                   costs->exit_route < ROUTES ? route_name(costs->exit_route) : "-",
                   figure_text(costs->timer_lead.value, text[2]),
                   figure_text(costs->package_exit.value, text[3]),
                   figure_text(costs->package_exit_p99, text[4]),
                   figure_text(resting_watts(costs), text[5]),
                   figure_text(costs->break_even.value, text[6]), letters);
}

static void summarise_state(const struct state_costs *costs)
{
    char exit[DURATION_SIZE], p99[DURATION_SIZE], pays[DURATION_SIZE], letters[FLAG_LETTERS_SIZE];
    const char *type = core_type_name(costs->type);
    bool does_pay = is_known(costs->break_even.value);
    flags_letters(witness(costs)->flags, letters);
    summary_add(SUMMARY_RESULTS, "%s%s%s exits in %s, p99 %s%s%s%s %s", costs->idle->name,
                type ? " " : "", type ? type : "", duration_text(costs->exit.value, exit),
                duration_text(costs->exit_p99, p99), does_pay ? "; pays from " : "",
                does_pay ? duration_text(costs->break_even.value, pays) : "",
                costs->timer_is_early ? "; early timer" : "", letters);
}

/* Fills `costs` for the next sleeping method with results, and returns false after the last. */
static bool next_state(const struct plan *plan, enum core_type type, unsigned *index,
                       struct state_costs *costs)
{
    const struct catalog *catalog = plan->context->catalog;
    while (*index < catalog->count) {
        const struct idle_method *method = &catalog->methods[(*index)++];
        if (method->depth != DEPTH_SPIN && state_costs_derive(plan, method, type, costs))
            return true;
    }
    return false;
}

static void explain(const struct state_costs *costs)
{
    char delay[DURATION_SIZE], step[DURATION_SIZE];
    const struct cell *platform = costs->polling[ROUTE_PLATFORM];
    console_printf("  Times are in ns. Exits are net of a polling CPU's latency%s. A lead is how "
                   "much sooner the CPU's own timer has it running than an IPI.\n",
                   costs->polling[route_of(witness(costs))] ? "" : ", so idle= must keep pause");
    if (platform)
        console_printf(
            "  With every CPU asleep the %s woke it. That timer's own delay of %s is taken off, "
            "and it counts in steps of %s.\n",
            platform_timer_name(),
            duration_text(platform->series[WAKE_LATENCY].estimate.value, delay),
            duration_text(step_ns(), step));
    if (costs->break_even_note)
        console_printf("  Break-even of %s: %s.\n", costs->idle->name, costs->break_even_note);
}

static void judge_core_type(const struct plan *plan, enum core_type type)
{
    struct state_costs costs, last = {0};
    for (unsigned i = 0; next_state(plan, type, &i, &costs); last = costs) {
        if (!last.idle) {
            console_printf("\n");
            console_printf(ROW, core_type_name(type) ? core_type_name(type) : "state", "exit",
                           "p99", "by", "lead", "asleep", "its p99", "watts", "pays at", "flags");
        }
        print_state(&costs);
    }
    if (last.idle)
        explain(&last);

    struct state_costs deepest = {0};
    for (unsigned i = 0; next_state(plan, type, &i, &costs);) {
        unsigned record = record_state(&costs);
        if (is_known(costs.break_even.value) || costs.saves_nothing)
            findings_keep_derived(plan, costs.longest[ROUTE_TIMER], "break_even", costs.break_even,
                                  record);
        if (lies_above(costs.exit, 0) && !(witness(&costs)->flags & UNFIT_FLAGS))
            deepest = costs;
    }
    if (deepest.idle)
        summarise_state(&deepest);
}

void depth_judge(const struct plan *plan)
{
    for (enum core_type type = 0; type < CORE_TYPES; type++)
        judge_core_type(plan, type);
}
