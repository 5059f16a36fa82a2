#include "tests/host/simulation/simulation.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/advice/findings.h"
#include "bench/output/publish.h"
#include "bench/output/table.h"
#include "bench/run/runner.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#define POOL_BYTES ((size_t)256 << 20)
#define OUTLIER_ONE_IN 50
#define OUTLIER_DEVIATIONS 8

struct simulation simulation;

static struct random disturbances;
static simulated_trial *planted_trial;

void simulation_add_core(enum core_type type, unsigned threads)
{
    struct machine *machine = &simulation.machine;
    for (unsigned i = 0; i < threads; i++) {
        machine->cpus[machine->cpu_count] = (struct cpu){
            .apic_id = machine->cpu_count,
            .online = true,
            .identity = {.vendor = VENDOR_INTEL,
                         .has = {.tsc = true, .apic = true, .invariant_tsc = true, .arat = true},
                         .core_type = type,
                         .l1_bytes = 32 << 10,
                         .l2_bytes = 256 << 10,
                         .llc_bytes = 8 << 20},
            .package = machine->package_count - 1,
            .llc = machine->package_count - 1,
            .core = machine->core_count,
            .tsc_offset = {.known = true},
        };
        machine->online_count = ++machine->cpu_count;
    }
    machine->core_count++;
}

static struct idle_method *add_method(const char *name, const char *state, unsigned depth)
{
    struct idle_method *method = &simulation.catalog.methods[simulation.catalog.count++];
    *method = (struct idle_method){.state = state,
                                   .source = "builtin",
                                   .claimed_latency_us = UNKNOWN,
                                   .depth = depth,
                                   .wakes_on_store = depth == DEPTH_SPIN,
                                   .can_park = state != NULL};
    for (unsigned i = 0; name[i]; i++)
        method->name[i] = tolower(name[i]);
    simulation.context.parking = method;
    return method;
}

struct idle_method *simulation_add_mwait(uint32_t hint, const char *state)
{
    char name[MAX_NAME];
    snprintf(name, sizeof name, "mwait-%s", state);
    struct idle_method *method =
        add_method(name, state, (hint >= 0x10 ? DEPTH_DEEP_MWAIT : DEPTH_C1) + hint);
    method->hint = hint;
    method->source = "cpuid";
    method->is_mwait = method->wakes_on_store = true;
    return method;
}

void simulation_reset(unsigned packages, unsigned cores, unsigned threads)
{
    memset(&simulation, 0, sizeof simulation);
    simulation.context = (struct context){.machine = &simulation.machine,
                                          .options = &simulation.options,
                                          .catalog = &simulation.catalog,
                                          .length = LENGTH_NORMAL};
    simulation.memory_bytes = POOL_BYTES;
    simulation.noise = 0.005;
    simulation.drift = 0.03;
    simulation.machine.apic = APIC_XAPIC;
    while (simulation.machine.package_count < packages) {
        simulation.machine.package_count++;
        for (unsigned core = 0; core < cores; core++)
            simulation_add_core(CORE_UNIFORM, threads);
    }
    add_method("spin", NULL, DEPTH_SPIN);
    add_method("pause", NULL, DEPTH_SPIN);
    add_method("spin-hlt", NULL, DEPTH_C1);
    add_method("hlt", "C1", DEPTH_C1);
    clock_set_rate(SIMULATED_TSC_HZ);
}

void simulation_name(struct name_list *list, const char *name)
{
    snprintf(list->names[list->count++], MAX_NAME, "%s", name);
}

/* The allocator cannot forget a region, so less memory means that the rest is taken. */
static void reset_memory(void)
{
    static void *pool;
    if (!pool) {
        pool = malloc(POOL_BYTES);
        memory_add((uintptr_t)pool, POOL_BYTES);
    }
    memory_release(0);
    if (simulation.memory_bytes < memory_largest())
        memory_allocate(memory_largest() - simulation.memory_bytes);
}

static void timed_trial(const struct cell *cell, struct block *block)
{
    planted_trial(cell, block);
    simulation.elapsed_ns += cell->block_ns;
}

const struct plan *simulate(const struct experiment *experiment, simulated_trial *trial,
                            uint64_t seed)
{
    static struct experiment simulated;
    static struct plan plan;
    simulated = *experiment;
    simulated.trial = timed_trial;
    if (simulation.without_prepare)
        simulated.prepare = NULL;
    planted_trial = trial;
    simulation.options.seed = seed;
    simulation.elapsed_ns = 0;
    disturbances = (struct random){~seed};
    reset_memory();
    captured_clear();

    plan = (struct plan){.context = &simulation.context, .experiment = &simulated};
    simulated.plan(&plan);
    findings_start(&plan, 1);
    simulation.expected_ns = runner_expected_ns(&plan);
    runner_measure(&plan, &(struct random){seed});
    table_print(&plan);
    publish_records(&plan);
    findings_keep(&plan);
    if (simulated.judge)
        simulated.judge(&plan);
    return &plan;
}

struct verdict_counts simulate_seeds(const struct experiment *experiment, simulated_trial *trial,
                                     unsigned seeds, const char *claim, double planted)
{
    struct verdict_counts counts = {0};
    for (unsigned seed = 1; seed <= seeds; seed++) {
        simulate(experiment, trial, seed);
        struct captured_verdict verdict = captured_verdict(claim);
        counts.confirmed += strcmp(verdict.outcome, "confirmed") == 0;
        counts.refuted += strcmp(verdict.outcome, "refuted") == 0;
        counts.inconclusive += strcmp(verdict.outcome, "inconclusive") == 0;
        counts.not_applicable += strcmp(verdict.outcome, "not-applicable") == 0;
        counts.covered += verdict.effect.low <= planted && planted <= verdict.effect.high;
    }
    return counts;
}

static double uniform(void)
{
    return (double)random_between(&disturbances, 1, 1 << 30) / (1 << 30);
}

/* Box and Muller's transform. */
double simulated_normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

double simulated_noisy(double value)
{
    double progress = (double)simulation.elapsed_ns / (double)MAX(simulation.expected_ns, 1);
    double deviations = uniform() * OUTLIER_ONE_IN < 1 ? OUTLIER_DEVIATIONS : 1;
    return value * (1 + simulation.drift * progress) *
           (1 + deviations * simulation.noise * simulated_normal());
}

static void plant(struct evidence *evidence, enum counter counter, double figure)
{
    evidence->figures[counter].sum += figure;
    evidence->figures[counter].weight++;
    evidence->all_core_states = true;
}

void simulated_evidence(struct block *block, enum counter counter, double figure)
{
    plant(&block->evidence, counter, figure);
    if (block->cell_evidence)
        plant(block->cell_evidence, counter, figure);
}

void simulated_celsius(struct block *block, double celsius)
{
    struct slow_reading reading = {celsius, {UNKNOWN, UNKNOWN, UNKNOWN}, UNKNOWN};
    evidence_add_slow(&block->evidence, &reading);
    if (block->cell_evidence)
        evidence_add_slow(block->cell_evidence, &reading);
}

bool level_is(const struct cell *cell, const char *factor, const char *level)
{
    const struct factor *found = cell_factor(cell, factor);
    return found && found->text && strcmp(found->text, level) == 0;
}

int64_t level_number(const struct cell *cell, const char *factor)
{
    const struct factor *found = cell_factor(cell, factor);
    return found && !found->text ? found->number : -1;
}

const struct cell *cell_labelled(const struct plan *plan, const char *label)
{
    FOR_EACH_CELL (cell, plan) {
        char text[256];
        cell_label(cell, text, sizeof text);
        if (strcmp(text, label) == 0)
            return cell;
    }
    fail_msg("no cell is labelled %s in:\n%s", label, captured_text());
    return NULL;
}
