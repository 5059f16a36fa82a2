/* Firmware leaves an interrupt pending, and every tenth timer interrupt comes too soon. */
#include "apic/interrupts.h"
#include "apic/lapic.h"
#include "tests/emulator/plants/plant.h"

#define FIRMWARE_VECTOR 0x68

WRAP(interrupts_silence);
WRAP(signal_send);

void __wrap_interrupts_silence(const struct firmware *firmware, bool has_apic)
{
    lapic_send(lapic_id(), FIRMWARE_VECTOR);
    __real_interrupts_silence(firmware, has_apic);
}

bool __wrap_signal_send(struct prepared_write write, struct signal *signal)
{
    static unsigned count;
    bool is_self_check = signal->delay_rounds;
    if (!is_self_check && ++count % 10 == 0)
        write.value /= 2;
    return __real_signal_send(write, signal);
}
