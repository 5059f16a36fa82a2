/*
 * The hardware and the assembly, for a test whose module is linked with more than it runs. A test
 * defines those that it does need. The real headers stay out, so that one trap serves for all.
 */
#include <stdio.h>
#include <stdlib.h>

static void refuse(void)
{
    fputs("The test has reached hardware that it does not stand in for.\n", stderr);
    abort();
}

#define FUNCTION(name) __attribute__((weak, alias("refuse"))) void name(void)
/* Each has an address of its own, and an entry for each kind of timestamp. */
#define TABLE(name) __attribute__((weak)) void (*const name[])(void) = {refuse, refuse, refuse}

FUNCTION(backend_set_timer);
FUNCTION(backend_traits);
FUNCTION(cpu_fence);
FUNCTION(cpu_flush_caches);
FUNCTION(cpu_take_interrupts);
FUNCTION(hw_cpuid);
FUNCTION(hw_memory_read);
FUNCTION(hw_memory_view);
FUNCTION(hw_memory_write);
FUNCTION(hw_mmio_read);
FUNCTION(hw_mmio_write);
FUNCTION(hw_msr_read);
FUNCTION(hw_msr_write);
FUNCTION(hw_port_read);
FUNCTION(hw_port_write);
FUNCTION(hw_relax);
FUNCTION(hw_ticks);
FUNCTION(percpu_self);

TABLE(idle_enter_hlt);
TABLE(idle_enter_mwait);
TABLE(idle_enter_mwait_clflush);
TABLE(idle_enter_mwait_in_bochs);
TABLE(idle_enter_mwaitx);
TABLE(idle_enter_mwaitx_in_bochs);
TABLE(idle_enter_pause);
TABLE(idle_enter_spin);
TABLE(idle_enter_tpause);
TABLE(idle_enter_umwait);
TABLE(idle_poll_until);
TABLE(stamp_delay_timers);
TABLE(stamp_readers);
