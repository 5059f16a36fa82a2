/*
 * The input is a byte of choices, the byte that fills all regions, the number of objects that
 * memory holds (two bytes; 0: no limit), then pieces that are whole tables. Lengths are put right.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "acpi/aml/internal.h"
#include "acpi/cst.h"
#include "acpi/dump.h"
#include "acpi/power_states.h"
#include "kernel/hw.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"
#include "tests/fuzz/input.h"

enum { HAS_MWAIT = 1, ON_HARDWARE = 2, EVERY_OBJECT = 4 };

#define MAX_TABLES 32
#define MAX_OBJECTS 100000
#define MAX_OBJECT_BYTES 0x10000
#define STEPS_IN_ALL 60000
#define STEPS_FOR_AN_OBJECT 1000
#define LISTED_CPUS 20

static struct acpi_header *tables[MAX_TABLES];
static void *objects[MAX_OBJECTS];
static unsigned table_count, object_count, object_limit;
static uint8_t fill;

/* In place of the heap, a block for each object, so that ASan sees overruns. */
void *aml_allocate(struct aml *aml, uint64_t bytes)
{
    if (bytes > MAX_OBJECT_BYTES || object_count == object_limit) {
        aml_fail(aml, bytes > MAX_OBJECT_BYTES ? AML_OBJECT_LIMIT : AML_OUT_OF_MEMORY);
        return NULL;
    }
    return objects[object_count++] = calloc(1, bytes);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
__typeof__(aml_open) __real_aml_open, __wrap_aml_open;
__typeof__(acpi_table) __wrap_acpi_table;

const struct acpi_header *__wrap_acpi_table(const char *signature, unsigned index)
{
    for (unsigned i = 0; i < table_count; i++)
        if (!memcmp(tables[i]->signature, signature, 4) && index-- == 0)
            return tables[i];
    return NULL;
}

/* A loop that never ends teaches nothing after its first steps. */
struct aml *__wrap_aml_open(const struct aml_platform *platform)
{
    struct aml *aml = __real_aml_open(platform);
    if (aml)
        aml->steps = AML_MAX_TOTAL_STEPS - STEPS_IN_ALL;
    return aml;
}
/* NOLINTEND(bugprone-reserved-identifier) */

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    assert(port + bytes <= 0x10000);
    return hw_mmio_read(port, bytes);
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    enum { CMOS_DATA = 0x71 };
    (void)value;
    assert(port + bytes <= 0x10000 && (port > CMOS_DATA || port + bytes <= CMOS_DATA));
}

uint32_t hw_mmio_read(uint64_t address, unsigned bytes)
{
    (void)address;
    assert(bytes == 1 || bytes == 2 || bytes == 4);
    return bits(fill * 0x01010101U, 8 * bytes - 1, 0);
}

void hw_mmio_write(uint64_t address, unsigned bytes, uint32_t value)
{
    uint64_t last = address + bytes - 1, flash = 0xFF000000;
    (void)value;
    assert(last < flash || address > UINT32_MAX);
}

uint64_t hw_ticks(void)
{
    static uint64_t ticks;
    return ticks += 100 * NS_PER_MS;
}

void hw_relax(void)
{
}

static void discover(unsigned choices)
{
    static struct firmware firmware = {.cpu_count = LISTED_CPUS};
    for (unsigned cpu = 0; cpu < LISTED_CPUS; cpu++)
        firmware.acpi_uids[cpu] = cpu;
    if (choices & ON_HARDWARE) {
        power_states_discover(&firmware, choices & HAS_MWAIT, firmware_dump_loaded);
        power_states_prepare_off();
    } else {
        power_states_simulate(&firmware, choices & HAS_MWAIT, fill);
    }
    const struct power_states *power = &firmware.power;
    assert(power->cst_count <= MAX_CST_ENTRIES && power->other_cst_count <= MAX_OTHER_CSTS);
    for (unsigned cpu = 0; cpu < LISTED_CPUS; cpu++)
        assert(power->cpus[cpu].cst < CST_OTHER + power->other_cst_count);
}

static void evaluate_every_object(unsigned choices)
{
    struct aml *aml = aml_open(choices & ON_HARDWARE ? &aml_hardware : aml_simulation(fill));
    if (!aml)
        return;
    aml_load_tables(aml);
    uint8_t data[12] = {1, 0, 0, 0, 1, 0, 0, 0, 0xFF, 0x0B};
    struct aml_bytes bytes = {sizeof data, data};
    struct aml_value arguments[] = {{AML_BUFFER, .bytes = &bytes}, aml_integer(1), aml_integer(2)};
    uint32_t spent = 0, start = AML_MAX_TOTAL_STEPS - STEPS_FOR_AN_OBJECT;
    for (struct aml_node *node = aml_root(aml); node && spent < STEPS_IN_ALL; node = node->next) {
        struct aml_value result;
        struct cst_list list;
        aml->steps = start;
        if (aml_evaluate(aml, node, arguments, COUNT_OF(arguments), &result))
            cst_parse(result, &list);
        else
            assert(aml_failure(aml)->status != AML_OK);
        assert(!aml->nesting && !aml->call_depth && !aml->loading);
        spent += aml->steps - start;
    }
    aml_close(aml);
}

void fuzz(struct input input)
{
    static uint8_t pool[2 * sizeof(struct aml)];
    if (!memory_largest()) {
        memory_add((uintptr_t)pool, sizeof pool);
        clock_set_rate(NS_PER_S);
    }
    unsigned choices = input_number(&input, 1);
    fill = input_number(&input, 1);
    unsigned room = input_number(&input, 2);
    object_limit = room ? room : MAX_OBJECTS;
    while (input.length && table_count < MAX_TABLES) {
        struct input piece = input_piece(&input);
        size_t length = MAX(piece.length, sizeof(struct acpi_header));
        tables[table_count] = input_copy(piece, length);
        tables[table_count++]->length = length;
    }

    (choices & EVERY_OBJECT ? evaluate_every_object : discover)(choices);

    assert(memory_mark() == 0);
    while (object_count)
        free(objects[--object_count]);
    while (table_count)
        free(tables[--table_count]);
}
