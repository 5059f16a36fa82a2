#include "bench/statistics/contrasts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/output/figure.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/log/record.h"
#include "kernel/log/summary.h"

#define REASON_SIZE 480
#define PHRASE_SIZE 64

static const char *const outcome_names[] = {
    [INCONCLUSIVE] = "inconclusive",
    [CONFIRMED] = "confirmed",
    [REFUTED] = "refuted",
    [NOT_APPLICABLE] = "not-applicable",
};

/* Why no figure of this run can settle a claim, or NULL. */
static const char *disqualification(const struct context *context)
{
    if (context->machine->is_guest)
        return "a virtual machine tests only the procedure";
    return context->flags & FLAG_CHECK_FAILED ? "a self-check of the instrument failed" : NULL;
}

static bool ran_hot(const struct plan *plan)
{
    FOR_EACH_CELL (cell, plan)
        if (cell->flags & FLAG_HOT)
            return true;
    return false;
}

static const char *amount_text(double value, const char *unit, char text[PHRASE_SIZE])
{
    char figure[FIGURE_SIZE];
    snprintf(text, PHRASE_SIZE, "%s%s%s", figure_text(value, figure), *unit == '%' ? "" : " ",
             unit);
    return text;
}

static void tell(const struct claim *claim, enum outcome outcome, struct estimate effect,
                 const char *reason)
{
    char amount[PHRASE_SIZE], low[FIGURE_SIZE], high[FIGURE_SIZE];
    char found[2 * PHRASE_SIZE] = "", published[2 * PHRASE_SIZE] = "";
    if (is_known(effect.low))
        snprintf(found, sizeof found, ", %s (%s to %s)",
                 amount_text(effect.value, claim->unit, amount), figure_text(effect.low, low),
                 figure_text(effect.high, high));
    else if (is_known(effect.value))
        snprintf(found, sizeof found, ", %s", amount_text(effect.value, claim->unit, amount));

    bool is_range = claim->published_low < claim->published_high;
    if (is_known(claim->published_high))
        snprintf(published, sizeof published, " found %s%s%s",
                 is_range ? figure_text(claim->published_low, low) : "", is_range ? " to " : "",
                 amount_text(claim->published_high, claim->unit, amount));

    console_printf("\n%s (%s%s): %s%s. Reason: %s.\n", claim->statement, claim->source, published,
                   outcome_names[outcome], found, reason);
    if (!claim->is_minor)
        summary_add(SUMMARY_VERDICTS, "%s: %s%s", claim->statement, outcome_names[outcome], found);
}

void verdict_give(const struct plan *plan, const struct claim *claim, enum outcome outcome,
                  struct estimate effect, const char *reason, ...)
{
    char text[REASON_SIZE];
    int used = 0;
    const char *obstacle = outcome == NOT_APPLICABLE ? NULL : disqualification(plan->context);
    if (obstacle) {
        outcome = INCONCLUSIVE;
        used = snprintf(text, sizeof text, "%s; as measured, ", obstacle);
    }
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(text + used, sizeof text - used, reason, arguments);
    va_end(arguments);
    used = strlen(text);
    if (outcome != NOT_APPLICABLE && ran_hot(plan))
        snprintf(text + used, sizeof text - used, "; the CPU may have throttled in some blocks");

    tell(claim, outcome, effect, text);
    record_begin("verdict");
    record_text("experiment", plan->experiment->name);
    record_text("claim", claim->name);
    record_text("statement", claim->statement);
    record_text("source", claim->source);
    record_text("outcome", outcome_names[outcome]);
    record_text("reason", text);
    record_text("unit", claim->unit);
    record_number("effect", effect.value);
    record_number("low", effect.low);
    record_number("high", effect.high);
    record_number("published_low", claim->published_low);
    record_number("published_high", claim->published_high);
    record_end();
}

void verdict_not_applicable(const struct plan *plan, const struct claim *claim, const char *reason)
{
    verdict_give(plan, claim, NOT_APPLICABLE, NO_EFFECT_KNOWN, "%s", reason);
}

bool lies_above(struct estimate estimate, double bound)
{
    return estimate.low > bound;
}

bool lies_below(struct estimate estimate, double bound)
{
    return estimate.high < bound;
}

bool lies_within(struct estimate estimate, double margin)
{
    return lies_above(estimate, -margin) && lies_below(estimate, margin);
}

bool overlaps(struct estimate estimate, double low, double high)
{
    return estimate.low <= high && estimate.high >= low;
}

enum outcome outcome_against(struct estimate effect, double margin)
{
    return lies_above(effect, margin)   ? CONFIRMED
           : lies_below(effect, margin) ? REFUTED
                                        : INCONCLUSIVE;
}

struct estimate percent_above(const struct cell *cell, const struct cell *baseline, unsigned metric)
{
    return cell && baseline ? cell_compare(cell, baseline, metric, COMPARE_PERCENT)
                            : NO_EFFECT_KNOWN;
}

bool control_differs(const struct cell *control, unsigned metric, double margin_percent)
{
    struct estimate change = percent_above(control, control ? control->baseline : NULL, metric);
    return lies_above(change, margin_percent) || lies_below(change, -margin_percent);
}

const char *contrast_obstacle(const struct plan *plan, struct estimate effect, unsigned metric,
                              double margin_percent)
{
    if (plan->first && plan->first->skipped && !is_known(effect.low))
        return plan->first->skipped;
    if (!is_known(effect.low))
        return "what it compares was left out by the options, or skipped";
    FOR_EACH_CELL (cell, plan)
        if (cell->is_control && control_differs(cell, metric, margin_percent))
            return "the control differs from its identical twin";
    return NULL;
}

struct estimate change_gap(const struct cell *cell, const struct cell *other, unsigned metric)
{
    if (!cell || !other || !cell->baseline || !other->baseline)
        return NO_EFFECT_KNOWN;
    double gaps[MAX_BLOCKS], changes[MAX_BLOCKS];
    unsigned count = cell_changes(cell, cell->baseline, metric, COMPARE_PERCENT, gaps);
    unsigned others = cell_changes(other, other->baseline, metric, COMPARE_PERCENT, changes);
    count = MIN(count, others);
    for (unsigned i = 0; i < count; i++)
        gaps[i] -= changes[i];
    return estimate_centre(gaps, count);
}
