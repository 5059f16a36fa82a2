/* Figures as tables show them. */
#include <math.h>
#include <string.h>

#include "bench/output/figure.h"
#include "tests/host/support/cmocka.h"

static void figures_are_short_and_keep_three_digits(void **state)
{
    (void)state;
    char text[FIGURE_SIZE];
    assert_string_equal(figure_text(9999.4, text), "9999");
    assert_string_equal(figure_text(-12345, text), "-12.3k");
    assert_string_equal(figure_text(999600, text), "1M");
    assert_string_equal(figure_text(0.25, text), "0.25");
    assert_string_equal(figure_text(NAN, text), "-");
    for (unsigned step = 0; step < 500; step++)
        assert_in_range(strlen(figure_text(0.011 * pow(1.07, step), text)), 1, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(figures_are_short_and_keep_three_digits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
