#include "bench/meters/block.h"

#include <string.h>

#include "kernel/memory.h"
#include "kernel/percpu.h"

/* Laptops reach their limit by design, and leave it within seconds. */
#define COOLING_STEPS 60
#define COOLING_STEP_NS (500 * NS_PER_MS)

static const struct machine *machine;
static const struct role *cast;
static struct role *watched;
static struct sensor_span *spans; /* by CPU index */
static bool was_near_limit;

bool play_start(const struct machine *the_machine)
{
    machine = the_machine;
    watched = memory_allocate(machine->cpu_count * sizeof *watched);
    spans = memory_allocate(machine->cpu_count * sizeof *spans);
    return watched && spans;
}

static void play_watched(void *argument)
{
    const struct role *role = &cast[(struct role *)argument - watched];
    sensors_start(&spans[role->cpu], &machine->cpus[role->cpu], role->evidence);
    role->play(role->argument);
    play_update_sensors();
}

void play_update_sensors(void)
{
    sensors_update(&spans[percpu_self()->index]);
}

static bool cools_down(void)
{
    static const bool never = false;
    for (unsigned step = 0; step < COOLING_STEPS; step++) {
        if (!was_near_limit && !sensors_near_limit())
            return true;
        was_near_limit = false;
        team_park_until(&never, COOLING_STEP_NS);
    }
    return false;
}

static void add_evidence(struct evidence *evidence, const struct slow_reading *slow)
{
    evidence_add(evidence, spans, machine->cpu_count);
    evidence_add_slow(evidence, slow);
}

bool block_play(struct block *block, const struct role *roles, unsigned count, uint64_t expected_ns)
{
    block->too_hot = !cools_down();
    if (block->too_hot)
        return false;

    cast = roles;
    for (unsigned i = 0; i < count; i++)
        watched[i] =
            (struct role){.cpu = roles[i].cpu, .play = play_watched, .argument = &watched[i]};
    const char *stall = team_run(watched, count, expected_ns);
    if (!block->failure)
        block->failure = stall;

    struct slow_reading slow = sensors_read_slow();
    add_evidence(&block->evidence, &slow);
    if (block->cell_evidence)
        add_evidence(block->cell_evidence, &slow);
    was_near_limit = evidence_near_limit(&block->evidence);
    for (unsigned i = 0; i < count; i++)
        memset(&spans[roles[i].cpu], 0, sizeof *spans);
    return !block->failure;
}
