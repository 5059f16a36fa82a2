#include "idle/dispatch/tsc_survey.h"

#include "idle/dispatch/dispatch.h"
#include "kernel/time/offset.h"

#define MOST_TRIES 4

struct survey {
    struct ping_pong exchange;
    struct tsc_offset offset;
};

static void lead(void *argument)
{
    struct survey *survey = argument;
    survey->offset = offset_lead(&survey->exchange);
}

static void follow(void *argument)
{
    struct survey *survey = argument;
    offset_follow(&survey->exchange);
}

void tsc_survey(struct machine *machine)
{
    machine->cpus[0].tsc_offset = (struct tsc_offset){.known = true};
    for (unsigned cpu = 1; cpu < machine->cpu_count; cpu++) {
        struct tsc_offset *offset = &machine->cpus[cpu].tsc_offset;
        for (unsigned tries = 0; tries < MOST_TRIES && !offset_is_tight(*offset); tries++) {
            struct survey survey = {0};
            const struct task tasks[] = {{0, lead, &survey, 0}, {cpu, follow, &survey, 0}};
            if (!machine->cpus[cpu].online || dispatch_run(tasks, COUNT_OF(tasks), 0))
                break;
            *offset = offset_narrowed(survey.offset, *offset);
            if (machine->is_emulated) /* it may never run two CPUs at once */
                break;
        }
    }
}
