#include "bench/advice/findings.h"

#include <string.h>

#include "bench/meters/throughput.h"
#include "bench/meters/wake.h"
#include "bench/statistics/summarise.h"
#include "kernel/memory.h"

bool findings_start(struct findings *findings, const struct plan *plans, unsigned count)
{
    static struct finding nowhere;
    unsigned wanted = 1;
    for (const struct plan *plan = plans; plan < plans + count; plan++) {
        wanted += plan->context->catalog->count * CORE_TYPES; /* for derived figures */
        FOR_EACH_CELL (cell, plan)
            wanted += !cell->skipped && cell->idle;
    }
    struct finding *room = memory_allocate(wanted * sizeof *room);
    *findings = (struct findings){.capacity = room ? wanted : 0, .all = room ? room : &nowhere};
    return room;
}

/* A plan with a duration counts its losses as a metric of their own, the first fault. */
static unsigned record_of(const struct plan *plan, const struct cell *cell)
{
    for (unsigned i = 1; plan->duration_ns && cell->lost && i < MAX_METRICS; i++)
        if (cell->series[i].estimate.value > 0)
            return cell->records[i];
    return cell->records[0];
}

static struct finding finding_of(const struct plan *plan, const struct cell *cell)
{
    const struct series *series = &cell->series[0];
    const struct wake_setup *wake = cell->wake;
    struct distribution all =
        series->sample_count ? series_describe(series) : (struct distribution){.p99 = NO_ESTIMATE};
    return (struct finding){
        .use = cell->skipped ? USE_NONE : cell->use,
        .idle = cell->use == USE_POLL ? cell->idle->sleeps_in : cell->idle,
        .is_swept = cell->is_swept && !cell->skipped,
        .poll_ns = (double)cell->idle->poll_ns,
        .core_type = cell->core_type,
        .distance = cell->distance,
        .wake = wake ? wake->source : WAKE_SOURCES,
        .hz = wake ? wake->hz : 0,
        .workers = cell->work ? cell->work->workers : 0,
        .sleep_ns = wake ? (double)(wake->sleep_min_ns + wake->sleep_max_ns) / 2 : UNKNOWN,
        .record = record_of(plan, cell),
        .flags = cell->flags,
        .lost = cell->lost,
        .never_woke = cell->never_woke,
        .samples = cell->skipped ? 0 : series->sample_count,
        .estimate = series->estimate,
        .p99 = all.p99,
        .min = all.min,
        .mean = all.mean,
        .max = all.max,
        .core_reached = state_is_of_package(cell->idle->state)
                            ? evidence_reached(&cell->evidence, "C6")
                            : method_reached(cell->idle, &cell->evidence),
        .core_percent = method_residency(cell->idle, &cell->evidence),
        .package_percent = evidence_package_residency(&cell->evidence),
    };
}

static void add(struct findings *findings, struct finding finding)
{
    if (findings->count < findings->capacity)
        findings->all[findings->count++] = finding;
}

void findings_keep(struct findings *findings, const struct plan *plan,
                   const struct conclusions *conclusions)
{
    FOR_EACH_CELL (cell, plan)
        if (cell->idle && !cell->is_control && (!cell->skipped || cell->lost))
            add(findings, finding_of(plan, cell));

    for (unsigned i = 0; i < conclusions->state_count; i++) {
        const struct state_costs *costs = &conclusions->states[i];
        add(findings, (struct finding){.use = USE_COSTS,
                                       .idle = costs->idle,
                                       .core_type = costs->type,
                                       .wake = WAKE_SOURCES,
                                       .record = costs->record,
                                       .estimate = costs->break_even,
                                       .watts = costs->watts,
                                       .saves_nothing = costs->saves_nothing});
    }
}

bool is_wake_from(const struct finding *finding, const struct idle_method *method)
{
    /* A waker on the same core keeps it out of deep states. */
    return finding->idle == method && (finding->use == USE_WAKE || finding->use == USE_SWEEP) &&
           finding->wake != WAKE_TICK && !(idle_is_deep(method) && finding->distance == LEVEL_CORE);
}

bool is_fit_wake_from(const struct finding *finding, const struct idle_method *method)
{
    return is_wake_from(finding, method) && !(finding->flags & UNFIT_FLAGS);
}

bool is_lower_bound_for(const struct finding *finding, const struct idle_method *method)
{
    return is_wake_from(finding, method) && (finding->flags & UNFIT_FLAGS) == FLAG_NOT_REACHED;
}

bool slept_long(const struct context *context, const struct finding *finding)
{
    if (finding->use != USE_SWEEP && !context->options->sleep_max_ns)
        return true; /* the default is chosen to be */
    return finding->sleep_ns >= NS_PER_MS &&
           !(finding->sleep_ns <
             LATENCIES_PER_SLEEP * finding->idle->claimed_latency_us * NS_PER_US);
}

bool found_all_asleep(const struct finding *finding)
{
    /* Where the CPU's own timer would not do, the CPU that watches over the sleeper only halts. */
    return finding->wake == WAKE_PLATFORM ||
           (finding->wake == WAKE_TIMER && !(finding->flags & FLAG_PLATFORM_TIMER));
}

bool in_same_place(const struct finding *a, const struct finding *b)
{
    return a->use == b->use && a->core_type == b->core_type && a->distance == b->distance &&
           a->hz == b->hz && (a->use != USE_SWEEP || a->sleep_ns == b->sleep_ns);
}

const struct finding *polling_twin(const struct findings *findings, const struct finding *finding)
{
    FOR_EACH_FINDING (each, findings)
        if (idle_polls(each->idle) && !(each->flags & (UNFIT_FLAGS | FLAG_ROUND_TRIP)) &&
            each->wake == finding->wake && in_same_place(each, finding))
            return each;
    return NULL;
}

void cite(struct citations *citations, const struct finding *finding, const char *field)
{
    for (unsigned i = 0; finding && i < citations->count; i++)
        if (citations->records[i] == finding->record && strcmp(citations->fields[i], field) == 0)
            return;
    if (finding && citations->count < MAX_CITATIONS) {
        citations->fields[citations->count] = field;
        citations->records[citations->count++] = finding->record;
    }
}
