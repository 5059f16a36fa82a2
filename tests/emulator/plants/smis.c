/* Raises a real SMI in each of the first seven blocks of the smi experiment. */
#include "bench/meters/gaps.h"
#include "kernel/hw.h"
#include "tests/emulator/plants/plant.h"

#define APM_CONTROL_PORT 0xB2
#define READINGS_BEFORE 300

WRAP(gaps_watch);
WRAP(hw_ticks);

static unsigned countdown;

void __wrap_gaps_watch(struct gap_watch *watch)
{
    static unsigned raised;
    countdown = raised++ < 7 ? READINGS_BEFORE : 0;
    __real_gaps_watch(watch);
}

/* Inline, so that the gap is firmware's handler and little else. */
uint64_t __wrap_hw_ticks(void)
{
    if (countdown && --countdown == 0)
        __asm__ volatile("outb %%al, %0; jmp 1f; 1:" : : "i"(APM_CONTROL_PORT), "a"(0));
    return __builtin_ia32_rdtsc();
}
