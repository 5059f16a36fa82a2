/* The scheduler's workloads give right answers on good memory, and notice bad. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "bench/workloads/compression.h"
#include "bench/workloads/lookups.h"
#include "bench/workloads/sequence.h"
#include "kernel/memory.h"
#include "kernel/random.h"

#define BYTES 8192

static _Alignas(128) uint8_t pool[1 << 20];

static int empty_memory(void **unused)
{
    (void)unused;
    memory_release(0);
    return 0;
}

static bool runs_right(const struct workload *workload, void *state, unsigned units)
{
    while (units--)
        workload->run(state);
    return workload->verify(state);
}

static void a_jump_equals_a_walk(void **unused)
{
    (void)unused;
    struct random random = {1};
    for (uint32_t steps = 0; steps < 100000; steps = 2 * steps + steps % 3 + 1) {
        uint32_t start = random_next(&random);
        assert_int_equal(sequence_jump(start, steps), sequence_walk(start, steps));
    }
    assert_int_equal(sequence_jump(7, BIT(32)), 7);
    assert_int_not_equal(sequence_jump(7, BIT(31)), 7);
}

static void every_size_and_seed_gives_right_answers(void **unused)
{
    (void)unused;
    for (size_t bytes = 1; bytes < sizeof pool / 2; bytes = 3 * bytes + 5) {
        memory_release(0);
        assert_true(runs_right(&lookups_workload, lookups_workload.prepare(bytes, bytes), 300));
        assert_true(
            runs_right(&compression_workload, compression_workload.prepare(bytes, bytes), 9));
    }
}

static void too_little_memory_gives_no_state(void **unused)
{
    (void)unused;
    assert_null(lookups_workload.prepare(sizeof pool, 1));
    memory_allocate(memory_largest() - 2 * BYTES);
    assert_null(compression_workload.prepare(BYTES, 1));
}

/* Both states end with their data, so the middle of `BYTES` from their start is inside it. */
static void assert_flips_are_noticed(const struct workload *workload, size_t from, size_t to,
                                     unsigned units)
{
    uint8_t *state = workload->prepare(BYTES, 1);
    for (size_t at = from; at < to; at++) {
        state[at] ^= 1 << at % 8;
        assert_false(runs_right(workload, state, units));
        state[at] ^= 1 << at % 8;
        assert_true(runs_right(workload, state, units));
    }
}

static void a_flipped_bit_is_a_wrong_answer(void **unused)
{
    (void)unused;
    /* One row's fields and checksum, after its pins and its part of the index. */
    assert_flips_are_noticed(&lookups_workload, BYTES / 2 + 12, BYTES / 2 + 64, 200);
    assert_flips_are_noticed(&compression_workload, BYTES / 2, BYTES / 2 + 16, 4);
}

/* What the bursts rely on: a replay writes exactly the lines that the burst wrote. */
static void a_seek_visits_the_same_rows_again(void **unused)
{
    (void)unused;
    static uint8_t before[BYTES], between[BYTES];
    uint8_t *state = lookups_workload.prepare(BYTES, 1);
    lookups_workload.run(state);
    uint32_t position = lookups_position(state);
    memcpy(before, state, BYTES);
    lookups_workload.run(state);
    memcpy(between, state, BYTES);
    lookups_seek(state, position);
    lookups_workload.run(state);

    unsigned written = 0;
    for (size_t line = 128; line < BYTES; line += 64) {
        bool by_burst = memcmp(before + line, between + line, 64) != 0;
        assert_int_equal(by_burst, memcmp(between + line, state + line, 64) != 0);
        written += by_burst;
    }
    assert_in_range(written, 16, 64);
}

int main(void)
{
    memory_add((uintptr_t)pool, sizeof pool);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_equals_a_walk),
        cmocka_unit_test_setup(every_size_and_seed_gives_right_answers, empty_memory),
        cmocka_unit_test_setup(too_little_memory_gives_no_state, empty_memory),
        cmocka_unit_test_setup(a_flipped_bit_is_a_wrong_answer, empty_memory),
        cmocka_unit_test_setup(a_seek_visits_the_same_rows_again, empty_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
