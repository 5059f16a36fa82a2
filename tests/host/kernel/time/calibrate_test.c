/* The TSC's calibration, on a model of a machine whose clocks misbehave. */
#include <math.h>

#include "kernel/random.h"
#include "kernel/time/calibrate.h"
#include "kernel/time/clock.h"
#include "kernel/time/offset.h"
#include "kernel/time/stamp.h"
#include "tests/host/support/cmocka.h"
#include "tests/host/support/notes.h"
#include "tests/host/support/topology.h"

static struct machine machine;

#define PM_TIMER_PORT 0x4008
#define HPET_ADDRESS 0xFED00000
#define HPET_PERIOD_FS 69841279

static struct model {
    double tsc_hz, seconds;
    struct random random;
    unsigned smi_one_in, garbage_one_in;
    double hpet_speed, pm_timer_speed, pit_speed; /* 1 is right; 0 reads as all ones */
    uint32_t crystal_hz;
    uint16_t latched;
    bool high_byte_next;
} model;

static bool one_in(unsigned count)
{
    return count && random_between(&model.random, 1, count) == 1;
}

static void spend(double seconds)
{
    model.seconds += seconds + (one_in(model.smi_one_in) ? 0.07 : 0);
}

static uint64_t count_at(double hz)
{
    spend(1e-6);
    return (uint64_t)(model.seconds * hz);
}

uint64_t stamp(void)
{
    spend(30 / model.tsc_hz);
    return (uint64_t)(model.seconds * model.tsc_hz);
}

uint32_t stamp_time_delay(uint32_t rounds)
{
    uint64_t before = stamp();
    spend(MAX(rounds / model.tsc_hz, 2e-5));
    return stamp() - before;
}

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    (void)bytes;
    if (port == PM_TIMER_PORT && one_in(model.garbage_one_in))
        return random_next(&model.random);
    if (port == PM_TIMER_PORT)
        return model.pm_timer_speed ? count_at(3579545 * model.pm_timer_speed) & 0xFFFFFF : ~0U;
    model.high_byte_next = !model.high_byte_next;
    return !model.pit_speed       ? 0xFF
           : model.high_byte_next ? model.latched & 0xFF
                                  : model.latched >> 8;
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    (void)bytes;
    if (port == 0x43 && value == 0)
        model.latched = -count_at(1193182 * model.pit_speed);
}

uint32_t hw_mmio_read(uint64_t address, unsigned bytes)
{
    (void)bytes;
    if (!model.hpet_speed)
        return ~0U;
    return address == HPET_ADDRESS + 4 ? HPET_PERIOD_FS
                                       : count_at(1e15 / HPET_PERIOD_FS * model.hpet_speed);
}

void hw_mmio_write(uint64_t address, unsigned bytes, uint32_t value)
{
    (void)bytes;
    (void)value;
    assert_int_equal(address, HPET_ADDRESS + 0x10);
}

struct cpuid_leaf hw_cpuid(uint32_t leaf, uint32_t subleaf)
{
    (void)subleaf;
    if (leaf == 0x15 && model.crystal_hz)
        return (struct cpuid_leaf){2, 250, model.crystal_hz, 0};
    return (struct cpuid_leaf){.eax = leaf == 0 ? 0x16 : 0};
}

static double calibrated(struct model machine_model)
{
    machine_make_up(&machine, 1, 1, 1);
    notes[0] = '\0';
    machine.firmware.hpet_address = HPET_ADDRESS;
    machine.firmware.fixed.pm_timer =
        (struct firmware_register){.space = SPACE_PORT, .address = PM_TIMER_PORT};
    model = machine_model;
    calibrate_tsc(&machine);
    return clock_rate_hz();
}

static void any_one_reference_survives_smis_garbage_and_wrapping(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random random = {seed};
        struct model each = {
            .tsc_hz = 1e6 * (double)random_between(&random, 200, 6000),
            .seconds = (double)random_between(&random, 0, 600000) / 1000,
            .random = random,
            .smi_one_in = 10000,
            .garbage_one_in = 50,
            .hpet_speed = seed % 3 == 0,
            .pm_timer_speed = seed % 3 == 1,
            .pit_speed = seed % 3 == 2,
        };
        assert_true(fabs(calibrated(each) / each.tsc_hz - 1) < 2e-4);
    }
}

static void two_references_outvote_a_more_precise_one(void **state)
{
    (void)state;
    struct model fast_hpet = {
        .tsc_hz = 3e9, .hpet_speed = 1.05, .pm_timer_speed = 1, .pit_speed = 1};
    assert_true(fabs(calibrated(fast_hpet) / 3e9 - 1) < 1e-4);
    assert_non_null(strstr(notes, "2857.1"));
}

static void cpuid_is_the_last_resort(void **state)
{
    (void)state;
    struct model bare = {.tsc_hz = 2.99e9, .crystal_hz = 24000000};
    assert_true(calibrated(bare) == 3e9);
    bare.pit_speed = 1;
    assert_true(fabs(calibrated(bare) / 2.99e9 - 1) < 1e-4);
    assert_false(is_known(calibrated((struct model){.tsc_hz = 3e9})));
    assert_string_equal(clock_unit(), "ticks");
}

static void an_offset_is_corrected_only_when_its_bounds_exclude_zero(void **state)
{
    (void)state;
    assert_int_equal(offset_correction((struct tsc_offset){true, -10, 900}), 0);
    assert_int_equal(offset_correction((struct tsc_offset){true, 0, 80}), 0);
    assert_int_equal(offset_correction((struct tsc_offset){true, 20, 80}), 50);
    assert_int_equal(offset_correction((struct tsc_offset){true, -80, -20}), -50);
    assert_int_equal(offset_correction((struct tsc_offset){false, 20, 80}), 0);

    struct tsc_offset before = {true, 20, 80};
    assert_true(offset_held(before, (struct tsc_offset){true, 80, 200}));
    assert_false(offset_held(before, (struct tsc_offset){true, 81, 200}));
    assert_false(offset_held(before, (struct tsc_offset){false, 20, 80}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_one_reference_survives_smis_garbage_and_wrapping),
        cmocka_unit_test(two_references_outvote_a_more_precise_one),
        cmocka_unit_test(cpuid_is_the_last_resort),
        cmocka_unit_test(an_offset_is_corrected_only_when_its_bounds_exclude_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
