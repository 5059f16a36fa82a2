/* Firmware has switched AMD's C1E on, and only the second core shows it. */
#include "kernel/cpu/errata.h"
#include "tests/emulator/plants/plant.h"

WRAP(hw_msr_read);
WRAP(erratum_applies);

bool __wrap_hw_msr_read(uint32_t msr, uint64_t *value)
{
    if (msr != 0xC0010055)
        return __real_hw_msr_read(msr, value);
    *value = percpu_self()->index == 1 ? BIT(28) : 0;
    return true;
}

/* Errata are for hardware, so the machine passes for that while it is asked. */
bool __wrap_erratum_applies(enum erratum erratum, const struct machine *machine)
{
    ((struct machine *)machine)->fakes_idle = false;
    bool applies = __real_erratum_applies(erratum, machine);
    ((struct machine *)machine)->fakes_idle = true;
    return applies;
}
