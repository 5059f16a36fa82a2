#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernel/random.h"

static void matches_the_reference_stream(void **state)
{
    (void)state;
    struct random random = {0};
    assert_int_equal(random_next(&random), UINT64_C(0xE220A8397B1DCDAF));
    assert_int_equal(random_next(&random), UINT64_C(0x6E789E6AA1B965F4));
}

static void ranges_are_uniform_and_include_both_ends(void **state)
{
    (void)state;
    struct random random = {1};
    unsigned counts[5] = {0};
    for (unsigned i = 0; i < 50000; i++)
        counts[random_between(&random, 10, 14) - 10]++;
    for (unsigned i = 0; i < COUNT_OF(counts); i++)
        assert_in_range(counts[i], 9700, 10300);

    assert_int_equal(random_between(&random, 7, 7), 7);
    struct random twin = random;
    assert_int_equal(random_between(&random, 0, UINT64_MAX), random_next(&twin));
}

static void every_order_is_as_likely(void **state)
{
    (void)state;
    struct random random = {2};
    unsigned counts[3][3] = {0};
    for (unsigned i = 0; i < 60000; i++) {
        unsigned items[] = {0, 1, 2};
        random_shuffle(&random, items, COUNT_OF(items));
        assert_int_equal(BIT(items[0]) | BIT(items[1]) | BIT(items[2]), 7);
        counts[items[0]][items[1]]++;
    }
    for (unsigned first = 0; first < 3; first++)
        for (unsigned step = 1; step < 3; step++)
            assert_in_range(counts[first][(first + step) % 3], 9700, 10300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_reference_stream),
        cmocka_unit_test(ranges_are_uniform_and_include_both_ends),
        cmocka_unit_test(every_order_is_as_likely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
