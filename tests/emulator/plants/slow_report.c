/* A report of an exception that lasts until the test has had its turn: bank 2 then holds an error.
 */
#include "kernel/console/console.h"
#include "kernel/hw.h"
#include "kernel/log/summary.h"
#include "tests/emulator/plants/plant.h"

#define MSR_BANK_2_STATUS 0x409

WRAP(summary_print);

void __wrap_summary_print(void)
{
    console_printf("Awaiting an error in bank 2\n");
    for (uint64_t status = 0; hw_msr_read(MSR_BANK_2_STATUS, &status) && !status;)
        hw_relax();
    __real_summary_print();
}
