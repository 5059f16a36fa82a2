#include <stdio.h>
#include <string.h>

#include "bench/experiments/soak/soak.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/log/summary.h"

bool soak_list_faults(const struct plan *plan, const double *values, char *text, size_t size)
{
    text[0] = '\0';
    for (unsigned i = SOAK_WAKES + 1; i < SOAK_LONGEST_WAKE; i++) {
        size_t used = strlen(text);
        if (values[i] > 0)
            snprintf(text + used, size - used, "%s%s %.0f", used ? ", " : "",
                     plan->experiment->metrics[i].name, values[i]);
    }
    return text[0] != '\0';
}

static void note_coverage(const struct plan *plan)
{
    uint64_t visited = 0, wanted = 0;
    FOR_EACH_CELL (cell, plan) {
        const struct soak_setup *setup = cell->setup;
        if (!cell->skipped) {
            visited += MIN(setup->visits, cell->cpu_count);
            wanted += cell->cpu_count;
        }
    }
    if (visited < wanted)
        log_note("soak",
                 "soak had time for %u of the %u combinations of method, source and sleeper; "
                 "a longer duration= reaches the rest",
                 (unsigned)visited, (unsigned)wanted);
}

void soak_judge(const struct plan *plan)
{
    double totals[MAX_METRICS];
    char faults[2 * CONSOLE_COLUMNS];
    for (unsigned i = 0; i <= SOAK_LONGEST_WAKE; i++)
        totals[i] = plan_total(plan, i);
    if (!is_known(totals[SOAK_WAKES]))
        return;
    note_coverage(plan);
    if (soak_list_faults(plan, totals, faults, sizeof faults)) {
        log_warning("soak", "soak found faults in %.0f wake-ups: %s", totals[SOAK_WAKES], faults);
    } else {
        console_printf("soak found no fault in %.0f wake-ups.\n", totals[SOAK_WAKES]);
        summary_add(SUMMARY_RESULTS, "soak found no fault in %.0f wake-ups.", totals[SOAK_WAKES]);
    }
}
