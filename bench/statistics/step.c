#include "bench/statistics/step.h"

#include "bench/statistics/statistics.h"
#include "kernel/time/stamp.h"

#define DELAYS 1000
/* Rounds of the delay loop. They take a cycle or two each, and so span many steps. */
#define LONGEST_DELAY 256
#define LONGEST_SCATTER 1024

static double step = 1;

double step_ticks(void)
{
    return step;
}

/* The gap between neighbouring values at which half of their range is covered. */
static int32_t typical_gap(const int32_t *sorted, size_t count)
{
    int32_t gaps[DELAYS];
    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = sorted[i] - sorted[i - 1];
    samples_sort(gaps, count - 1);
    int32_t left = (sorted[count - 1] - sorted[0]) / 2, gap = 0;
    for (size_t i = 0; i < count - 1 && left >= 0; i++)
        left -= gap = gaps[i];
    return gap;
}

double step_of(const int32_t *sorted, size_t count)
{
    /* The ends are sparse, or were interrupted. */
    sorted += count / 10;
    count = MIN(count - 2 * (count / 10), DELAYS);
    int32_t gap = typical_gap(sorted, count);
    if (gap < 3)
        return MAX(gap, 1);
    /* A step need not be a whole number of ticks, so each may show as two neighbouring values. */
    unsigned steps = 0;
    for (size_t i = 1; i < count; i++)
        steps += (2 * (sorted[i] - sorted[i - 1]) + gap - 1) / (2 * gap);
    return (double)(sorted[count - 1] - sorted[0]) / steps;
}

void step_measure(struct random *random)
{
    int32_t ticks[DELAYS];
    for (unsigned i = 0; i < DELAYS; i++) {
        uint32_t instructions = random_between(random, 2, 2 * LONGEST_DELAY);
        uint64_t start = stamp();
        stamp_time_delay(instructions / 2);
        /* Where a tick is an instruction, rounds of two would make the step look like 2. */
        __asm__ volatile("test $1, %0; jz 1f; nop; 1:" : : "r"(instructions) : "cc");
        uint64_t elapsed = stamp() - start;
        ticks[i] = MIN(elapsed, INT32_MAX / 4);
    }
    samples_sort(ticks, DELAYS);
    step = step_of(ticks, DELAYS);
}

void step_scatter(struct random *random)
{
    if (step >= COARSE_STEP)
        stamp_time_delay(random_between(random, 1, LONGEST_SCATTER));
}
