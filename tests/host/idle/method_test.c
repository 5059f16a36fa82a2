/* Waiting for a deadline, on a clock that moves between any two readings. */
#include "tests/host/support/cmocka.h"

#include "idle/method.h"
#include "kernel/backend.h"
#include "kernel/hw.h"

#define TICKS_PER_READING 10

static uint64_t now, longest_timer;
static struct percpu self;

uint64_t hw_ticks(void)
{
    return now += TICKS_PER_READING;
}

struct percpu *percpu_self(void)
{
    return &self;
}

const struct backend_traits *backend_traits(void)
{
    static const struct backend_traits traits;
    return &traits;
}

void cpu_take_interrupts(void)
{
}

void backend_set_timer(enum timer_mode mode, uint64_t ticks)
{
    if (mode != TIMER_OFF && ticks > longest_timer)
        longest_timer = ticks;
}

static unsigned wake_by_timer(const struct idle_method *method)
{
    (void)method;
    self.doorbell = RING_TIMER;
    return IDLE_WOKE;
}

static void a_deadline_that_is_just_passing_sets_no_long_timer(void **state)
{
    (void)state;
    static idle_entries enter = {wake_by_timer, wake_by_timer, wake_by_timer};
    const struct idle_method method = {.enter = enter, .kind = IDLE_HALT};
    for (uint64_t wait = 1; wait < 10 * TICKS_PER_READING; wait++) {
        longest_timer = 0;
        idle_until(&method, now + wait, NULL, NULL);
        assert_in_range(longest_timer, wait > TICKS_PER_READING, wait);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadline_that_is_just_passing_sets_no_long_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
