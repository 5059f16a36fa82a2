#include "bench/advice/wake_findings.h"

#include "bench/meters/wake.h"

bool is_wake_from(const struct finding *finding, const struct idle_method *method)
{
    /* A waker on the same core keeps it out of deep states. */
    return finding->idle == method &&
           (finding_is(finding, "wake", "latency") || finding_is(finding, "depth", "latency")) &&
           !finding_has(finding, "wake", "tick") &&
           !(method->depth >= DEPTH_PORT && finding_has(finding, "distance", "sibling"));
}

bool is_fit_wake_from(const struct finding *finding, const struct idle_method *method)
{
    return is_wake_from(finding, method) && !(finding->flags & UNFIT_FLAGS);
}

bool is_lower_bound_for(const struct finding *finding, const struct idle_method *method)
{
    return is_wake_from(finding, method) && (finding->flags & UNFIT_FLAGS) == FLAG_NOT_REACHED;
}

bool slept_long(const struct context *context, const struct finding *finding)
{
    const struct factor *sleep = finding_factor(finding, "sleep_ns");
    const struct options *options = context->options;
    if (!sleep && !options->sleep_max_ns)
        return true; /* the default is chosen to be */
    double ns =
        sleep ? (double)sleep->number : (double)(options->sleep_min_ns + options->sleep_max_ns) / 2;
    return ns >= NS_PER_MS &&
           !(ns < LATENCIES_PER_SLEEP * finding->idle->claimed_latency_us * NS_PER_US);
}

bool found_all_asleep(const struct finding *finding)
{
    /* Where the CPU's own timer would not do, the CPU that watches over the sleeper only halts. */
    return finding_has(finding, "wake", "platform") ||
           (finding_has(finding, "wake", "timer") && !(finding->flags & FLAG_PLATFORM_TIMER));
}

const struct finding *polling_twin(const struct findings *findings, const struct finding *finding)
{
    FOR_EACH_FINDING (each, findings)
        if (each->idle->depth == DEPTH_SPIN && !(each->flags & (UNFIT_FLAGS | FLAG_ROUND_TRIP)) &&
            findings_match(each, finding, "idle"))
            return each;
    return NULL;
}
