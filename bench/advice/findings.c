#include "bench/advice/findings.h"

#include <string.h>

#include "bench/cpus/choose.h"
#include "bench/statistics/summarise.h"
#include "kernel/log/record.h"
#include "kernel/memory.h"

static struct findings kept;

bool findings_start(const struct plan *plans, unsigned count)
{
    unsigned wanted = 1;
    for (const struct plan *plan = plans; plan < plans + count; plan++) {
        wanted += plan->context->catalog->count * CORE_TYPES; /* for derived figures */
        FOR_EACH_CELL (cell, plan)
            wanted += !cell->skipped && cell->idle;
    }
    struct finding *room = memory_allocate(wanted * sizeof *room);
    static struct finding nowhere;
    kept = (struct findings){.capacity = room ? wanted : 0, .all = room ? room : &nowhere};
    return room;
}

const struct findings *findings_so_far(void)
{
    return &kept;
}

static struct finding *add(const struct plan *plan, const struct cell *cell)
{
    if (kept.count == kept.capacity)
        return NULL;
    const struct series *series = &cell->series[0];
    struct finding *finding = &kept.all[kept.count++];
    *finding = (struct finding){
        .cell = cell,
        .experiment = plan->experiment->name,
        .metric = plan->experiment->metrics[0].name,
        .idle = cell->idle,
        .factor_count = cell->factor_count,
        .record = cell->records[0],
        .flags = cell->flags,
        .lost = cell->lost,
        .never_woke = cell->skipped && strcmp(cell->skipped, NEVER_WOKE) == 0,
        .samples = cell->skipped ? 0 : series->sample_count,
        .estimate = series->estimate,
        .p99 = series->sample_count ? series_describe(series).p99 : UNKNOWN,
        .versus = series->versus,
        .core_reached = state_is_of_package(cell->idle->state)
                            ? evidence_reached(&cell->evidence, "C6")
                            : method_reached(cell->idle, &cell->evidence),
        .core_percent = method_residency(cell->idle, &cell->evidence),
        .package_percent = evidence_package_residency(&cell->evidence),
    };
    memcpy(finding->factors, cell->factors, sizeof finding->factors);
    return finding;
}

static const struct finding *finding_of(const struct cell *cell, unsigned first)
{
    for (unsigned i = first; cell && i < kept.count; i++)
        if (kept.all[i].cell == cell)
            return &kept.all[i];
    return NULL;
}

static bool has_main_result(const struct cell *cell)
{
    return !cell->skipped && is_known(cell->series[0].estimate.value);
}

void findings_keep(const struct plan *plan)
{
    unsigned first = kept.count;
    FOR_EACH_CELL (cell, plan)
        if (cell->idle && !cell->is_control && has_main_result(cell))
            add(plan, cell);
    for (unsigned i = first; i < kept.count; i++)
        kept.all[i].baseline = finding_of(kept.all[i].cell->baseline, first);
    FOR_EACH_CELL (cell, plan)
        if (cell->idle && !cell->is_control && !has_main_result(cell) && cell->lost)
            findings_keep_derived(plan, cell, "lost",
                                  (struct estimate){cell->lost, UNKNOWN, UNKNOWN},
                                  cell->records[0]);
}

void findings_keep_derived(const struct plan *plan, const struct cell *cell, const char *metric,
                           struct estimate estimate, unsigned record)
{
    struct finding *finding = add(plan, cell);
    if (!finding)
        return;
    finding->metric = metric;
    finding->record = record;
    finding->estimate = estimate;
    finding->p99 = UNKNOWN;
}

bool finding_is(const struct finding *finding, const char *experiment, const char *metric)
{
    return strcmp(finding->experiment, experiment) == 0 && strcmp(finding->metric, metric) == 0;
}

const struct factor *finding_factor(const struct finding *finding, const char *name)
{
    for (unsigned i = 0; i < finding->factor_count; i++)
        if (strcmp(finding->factors[i].name, name) == 0)
            return &finding->factors[i];
    return NULL;
}

bool finding_has(const struct finding *finding, const char *factor, const char *level)
{
    const struct factor *found = finding_factor(finding, factor);
    return found && found->text && strcmp(found->text, level) == 0;
}

bool findings_match(const struct finding *a, const struct finding *b, const char *except)
{
    if (!finding_is(a, b->experiment, b->metric) || a->factor_count != b->factor_count)
        return false;
    for (const struct factor *own = a->factors; own < a->factors + a->factor_count; own++) {
        const struct factor *other = finding_factor(b, own->name);
        bool same = own->text ? finding_has(b, own->name, own->text)
                              : other && !other->text && other->number == own->number;
        if (!same && strcmp(own->name, except) != 0)
            return false;
    }
    return true;
}

void cite(struct citations *citations, const struct finding *finding)
{
    for (unsigned i = 0; finding && i < citations->count; i++)
        if (citations->records[i] == finding->record)
            return;
    if (finding && citations->count < MAX_CITATIONS)
        citations->records[citations->count++] = finding->record;
}

void citations_record(const struct citations *citations)
{
    record_array("evidence");
    for (unsigned i = 0; i < citations->count; i++)
        record_integer(NULL, citations->records[i]);
    record_close();
}
