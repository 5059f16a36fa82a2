/*
 * A CPU exception while turbo is off. Emulators have no turbo, so each CPU keeps the state of its
 * switch in CR2, where the monitor can see it.
 */
#include "bench/meters/throughput.h"
#include "kernel/settings/settings.h"
#include "tests/emulator/plants/plant.h"

enum { ON = 0x600D, OFF = 0xBAD };

WRAP(settings_turbo_obstacle);
WRAP(settings_switch_turbo);
WRAP(settings_restore);
WRAP(throughput_measure);

const char *__wrap_settings_turbo_obstacle(void)
{
    return NULL;
}

bool __wrap_settings_switch_turbo(bool on)
{
    __asm__ volatile("mov %0, %%cr2" : : "r"(on ? ON : OFF));
    return true;
}

void __wrap_settings_restore(struct cpu_settings *settings)
{
    __wrap_settings_switch_turbo(true);
    __real_settings_restore(settings);
}

double __wrap_throughput_measure(const struct cell *cell, struct block *block)
{
    if (cell_level(cell, "turbo").text[0])
        __asm__ volatile("ud2");
    return __real_throughput_measure(cell, block);
}
