#include "bench/workloads/workload.h"

#include "kernel/time/clock.h"
#include "kernel/time/stamp.h"

double workload_throughput(const struct workload *workload, void *state, uint64_t ns)
{
    uint64_t deadline = clock_deadline(ns), start = stamp();
    uint32_t units = 0;
    do {
        workload->run(state);
        units++;
    } while (!clock_passed(deadline));
    return units * clock_rate_hz() / (double)(stamp() - start);
}
