/* Figures as tables show them. */
#include <math.h>
#include <string.h>

#include "kernel/figure.h"
#include "tests/host/support/cmocka.h"

static void figures_are_short_and_keep_three_digits(void **state)
{
    (void)state;
    assert_string_equal(FIGURE(9999.4), "9999");
    assert_string_equal(FIGURE(-12345), "-12.3k");
    assert_string_equal(FIGURE(999600), "1M");
    assert_string_equal(FIGURE(0.25), "0.25");
    assert_string_equal(FIGURE(NAN), "-");
    for (unsigned step = 0; step < 500; step++)
        assert_in_range(strlen(FIGURE(0.011 * pow(1.07, step))), 1, 6);
}

static void a_gain_is_a_multiple_from_tenfold(void **state)
{
    (void)state;
    assert_string_equal(GAIN(-0.25), "-0.25%");
    assert_string_equal(GAIN(899), "899%");
    assert_string_equal(GAIN(900), "10x");
    assert_string_equal(GAIN(NAN), "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(figures_are_short_and_keep_three_digits),
                                       cmocka_unit_test(a_gain_is_a_multiple_from_tenfold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
