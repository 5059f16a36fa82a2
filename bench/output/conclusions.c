#include "bench/output/conclusions.h"

#include <inttypes.h>

#include "bench/output/flags.h"
#include "bench/output/publish.h"
#include "bench/output/table.h"
#include "kernel/append.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/log/summary.h"
#include "kernel/time/clock.h"

#define BAR_WIDTH 40

static void print_verdict(const struct plan *plan, const struct claim *claim,
                          const struct verdict *verdict)
{
    static const char *const outcomes[] = {NULL, "inconclusive", "confirmed", "refuted",
                                           "not-applicable"};
    const char *outcome = outcomes[verdict->outcome], *space = *claim->unit == '%' ? "" : " ";
    struct estimate effect = verdict->effect;
    char found[CONSOLE_COLUMNS] = "", published[CONSOLE_COLUMNS] = "";
    if (is_known(effect.value))
        APPEND(found, ", %s%s%s", FIGURE(effect.value), space, claim->unit);
    if (is_known(effect.low))
        APPEND(found, " (%s to %s)", FIGURE(effect.low), FIGURE(effect.high));
    if (is_known(claim->published_high))
        APPEND(published, " found %s", FIGURE(claim->published_low));
    if (claim->published_low < claim->published_high)
        APPEND(published, " to %s", FIGURE(claim->published_high));
    if (is_known(claim->published_high))
        APPEND(published, "%s%s", space, claim->unit);
    console_printf("\n%s (%s%s): %s%s. Reason: %s.\n", claim->statement, claim->source, published,
                   outcome, found, verdict->reason);
    if (!claim->is_minor)
        summary_add(SUMMARY_VERDICTS, "%s: %s%s", claim->statement, outcome, found);

    record_begin("verdict");
    record_text("experiment", plan->experiment->name);
    record_text("claim", claim->name);
    record_text("statement", claim->statement);
    record_text("source", claim->source);
    record_text("outcome", outcome);
    record_text("reason", verdict->reason);
    record_text("unit", claim->unit);
    record_number("effect", effect.value);
    record_number("low", effect.low);
    record_number("high", effect.high);
    record_number("published_low", claim->published_low);
    record_number("published_high", claim->published_high);
    record_end();
}

static void print_gaps(const struct plan *plan, const struct gap_report *gaps)
{
    static const char bar[BAR_WIDTH + 1] = "########################################";
    const struct histogram *histogram = gaps->histogram;
    double scale = clock_units_per_tick();
    uint64_t most = 1;
    for (unsigned bin = histogram->first; bin < histogram->end; bin++)
        most = MAX(most, histogram->counts[bin]);
    console_printf("  A gap is longer than %s.\n", DURATION(gaps->floor * scale));
    for (unsigned bin = histogram->first; bin < histogram->end; bin++)
        if (histogram->counts[bin])
            console_printf("%10s to %-10s %10" PRIu64 " %.*s\n",
                           DURATION(histogram_edge(bin) * scale),
                           DURATION(histogram_edge(bin + 1) * scale), histogram->counts[bin],
                           (int)((histogram->counts[bin] * BAR_WIDTH + most - 1) / most), bar);

    record_begin("gaps");
    record_text("experiment", plan->experiment->name);
    record_text("outcome", gaps->outcome);
    record_text("text", gaps->text);
    record_integer("limit_ns", gaps->limit_ns);
    record_text("unit", clock_unit());
    record_number("floor", gaps->floor * scale);
    publish_histogram(histogram);
    record_end();
}

static void print_remark(const struct plan *plan, const struct remark *remark)
{
    const char *name = plan->experiment->name;
    if (remark->level == REMARK_NOTE) {
        log_note(remark->topic, "%s: %s", name, remark->text);
    } else if (remark->level == REMARK_WARNING) {
        log_warning(remark->topic, "%s: %s", name, remark->text);
    } else {
        console_printf("%s: %s\n", name, remark->text);
        summary_add(SUMMARY_RESULTS, "%s: %s", name, remark->text);
    }
}

void results_print(struct plan *plan, struct conclusions *conclusions)
{
    if (conclusions->mapped)
        maps_print(plan, conclusions->mapped);
    table_print(plan);
    publish_records(plan);
    if (conclusions->gaps.histogram)
        print_gaps(plan, &conclusions->gaps);
    states_print(conclusions->states, conclusions->state_count);
    for (unsigned i = 0; i < MAX_CLAIMS; i++)
        if (conclusions->verdicts[i].outcome != NO_VERDICT)
            print_verdict(plan, &plan->experiment->claims[i], &conclusions->verdicts[i]);
    for (unsigned i = 0; i < conclusions->remark_count; i++)
        print_remark(plan, &conclusions->remarks[i]);
}

void citations_record(const struct citations *citations)
{
    record_array("evidence");
    for (unsigned i = 0; i < citations->count; i++)
        record_integer(NULL, citations->records[i]);
    record_close();
}

void audit_print(const struct audit *audit)
{
    static const char *const grades[] = {"pass", "note", "warn", "fail", "skipped"};
    console_printf("\nFirmware audit\n");
    for (const struct audit_item *item = audit->items; item < audit->items + audit->count; item++) {
        console_printf("  %s: %s\n", grades[item->grade], item->text);
        if (item->grade == WARN || item->grade == FAIL)
            summary_add(SUMMARY_VERDICTS, "Audit, %s: %s", grades[item->grade], item->text);

        record_begin("audit");
        record_text("check", item->check);
        record_text("idle", item->idle ? item->idle->name : NULL);
        record_text("outcome", grades[item->grade]);
        record_text("text", item->text);
        record_number("measured", item->unit ? item->measured : UNKNOWN);
        record_number("expected", item->unit ? item->expected : UNKNOWN);
        record_text("unit", item->unit);
        citations_record(&item->citations);
        record_end();
    }
}

void advice_print(const struct context *context, const struct advice advice[TOPICS])
{
    char briefs[4 * CONSOLE_COLUMNS] = "";
    unsigned given = 0;
    for (const struct advice *each = advice; each < advice + TOPICS; each++) {
        char text[1100] = "";
        if (!each->text[0])
            continue;
        APPEND(text, "%s", each->text);
        if (each->weakness)
            APPEND(text, " The evidence is weak: %s.", each->weakness);
        if (context->flags & FLAG_VIRTUAL)
            APPEND(text, " This holds for this virtual machine only.");
        if (each->on_linux[0])
            APPEND(text, " Linux: %s. FreeBSD: %s.", each->on_linux, each->on_freebsd);
        console_printf("%s  %s: %s\n", given++ ? "" : "\nAdvice\n", each->topic, text);
        if (each->brief[0])
            APPEND_ITEM(briefs, "; ", "%s%s", each->brief, each->weakness ? " (weak)" : "");

        record_begin("advice");
        record_text("topic", each->topic);
        record_text("choice", each->choice[0] ? each->choice : NULL);
        record_bool("weak", each->weakness);
        record_text("text", text);
        citations_record(&each->citations);
        record_end();
    }
    if (briefs[0])
        summary_add(SUMMARY_VERDICTS, "Advice%s: %s.",
                    context->flags & FLAG_VIRTUAL ? " for this VM only" : "", briefs);
}
