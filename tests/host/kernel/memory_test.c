#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "kernel/memory.h"
#include "kernel/random.h"

/* Separate arrays, so that ASan sees a block that leaves its region. */
static _Alignas(128) char crumbs[100][256], small[4096], large[65536];

static int add_regions(void **state)
{
    (void)state;
    assert_null(memory_allocate(1));
    memory_add((uintptr_t)small + 1, 100);
    assert_int_equal(memory_largest(), 0);
    for (unsigned i = 0; i < COUNT_OF(crumbs); i++)
        memory_add((uintptr_t)crumbs[i], sizeof crumbs[i]);
    memory_add((uintptr_t)small + 1, sizeof small - 2);
    memory_add((uintptr_t)large, sizeof large);
    return 0;
}

static void the_largest_block_fits_and_spares_other_regions(void **state)
{
    (void)state;
    assert_int_equal(memory_largest(), sizeof large - 128);
    assert_null(memory_allocate(memory_largest() + 1));
    assert_null(memory_allocate(SIZE_MAX));
    assert_ptr_equal(memory_allocate(memory_largest()), large + 128);
    assert_int_equal(memory_largest(), sizeof small - 3 * (size_t)128);
    assert_ptr_equal(memory_allocate(1000), small + 256);
    memory_release(0);
    assert_int_equal(memory_largest(), sizeof large - 128);
}

struct block {
    unsigned char *bytes;
    size_t length, mark, largest_before;
};

static void assert_filled(const struct block *block, unsigned char value)
{
    size_t same = 0;
    while (same < block->length && block->bytes[same] == value)
        same++;
    assert_int_equal(same, block->length);
}

static void blocks_are_zeroed_aligned_and_apart_in_any_order_of_use(void **state)
{
    (void)state;
    struct block blocks[200];
    struct random random = {1};
    unsigned count = 0;
    for (unsigned step = 0; step < 3000; step++) {
        struct block block = {.length = random_between(&random, 1, step % 2 ? 128 : 5000),
                              .mark = memory_mark(),
                              .largest_before = memory_largest()};
        block.bytes = count < COUNT_OF(blocks) ? memory_allocate(block.length) : NULL;
        if (block.bytes) {
            assert_int_equal((uintptr_t)block.bytes % 128, 0);
            assert_filled(&block, 0);
            memset(block.bytes, (int)count + 1, block.length);
            blocks[count++] = block;
        } else if (count) {
            for (unsigned i = 0; i < count; i++)
                assert_filled(&blocks[i], i + 1);
            count = random_between(&random, 0, count - 1);
            memory_release(blocks[count].mark);
            assert_int_equal(memory_largest(), blocks[count].largest_before);
        }
    }
    memory_release(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_block_fits_and_spares_other_regions),
        cmocka_unit_test(blocks_are_zeroed_aligned_and_apart_in_any_order_of_use),
    };
    return cmocka_run_group_tests(tests, add_regions, NULL);
}
