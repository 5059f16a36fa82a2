/*
 * Usage: mutation_driver SEED ROUNDS TABLE...
 * Damages the last table afresh in each round, evaluates every object, and prints how often each
 * status came up. It replaces the heap with one block for each object, so that ASan sees overruns.
 */
#include "acpi/aml/internal.h"
#include "acpi/cst.h"
#include "kernel/memory.h"
#include "kernel/random.h"
#include "tests/host/acpi/aml/table_files.h"

#define MAX_OBJECTS 200000
#define MAX_BYTES 0x10000

static void *objects[MAX_OBJECTS];
static size_t object_count;
static unsigned long outcomes[AML_OUT_OF_MEMORY + 1];

void *aml_allocate(struct aml *aml, uint64_t bytes)
{
    if (bytes > MAX_BYTES || object_count == MAX_OBJECTS) {
        aml_fail(aml, bytes > MAX_BYTES ? AML_OBJECT_LIMIT : AML_OUT_OF_MEMORY);
        return NULL;
    }
    return objects[object_count++] = calloc(1, bytes);
}

static void damage(struct random *random, struct acpi_header *table)
{
    uint8_t *code = (uint8_t *)(table + 1);
    size_t last = table->length - sizeof *table - 1;
    uint64_t most = last / 32 >> random_between(random, 0, 6);
    for (uint64_t left = random_between(random, 1, 1 + most); left; left--) {
        uint8_t *byte = &code[random_between(random, 0, last)];
        uint64_t choice = random_next(random);
        *byte = choice % 3 == 0   ? (uint8_t)(choice >> 8)
                : choice % 3 == 1 ? *byte ^ 1 << (choice >> 8) % 8
                                  : code[random_between(random, 0, last)];
    }
    table->revision = (uint8_t)random_between(random, 1, 2);
}

/* A loop that never ends teaches nothing after its first steps. */
static void leave_steps(struct aml *aml, uint32_t steps)
{
    aml->steps = AML_MAX_TOTAL_STEPS - steps;
}

static void evaluate_everything(uint8_t fill)
{
    struct aml *aml = aml_open(aml_simulation(fill));
    if (!aml)
        abort();
    leave_steps(aml, 100000);
    if (!aml_load_tables(aml))
        outcomes[aml_failure(aml)->status]++;
    uint8_t data[12] = {1, 0, 0, 0, 1, 0, 0, 0, 0xFF, 0x0B};
    struct aml_bytes bytes = {sizeof data, data};
    struct aml_value arguments[] = {{AML_BUFFER, .bytes = &bytes}, aml_integer(1), aml_integer(2)};
    for (struct aml_node *node = aml_root(aml); node; node = node->next) {
        struct aml_value result;
        struct cst_list list;
        leave_steps(aml, 2000);
        bool ok = aml_evaluate(aml, node, arguments, COUNT_OF(arguments), &result);
        outcomes[ok ? AML_OK : aml_failure(aml)->status]++;
        if (ok)
            cst_parse(result, &list);
        if (aml->nesting || aml->call_depth || aml->loading)
            abort();
    }
    aml_close(aml);
    while (object_count)
        free(objects[--object_count]);
}

int main(int argc, char **argv)
{
    static uint8_t pool[1 << 17];
    memory_add((uintptr_t)pool, sizeof pool);
    struct random random = {strtoull(argv[1], NULL, 0)};
    for (int i = 3; i < argc; i++)
        add_table(argv[i]);
    size_t size;
    void *original = read_file(argv[argc - 1], &size);
    for (unsigned long round = strtoul(argv[2], NULL, 0); round; round--) {
        memcpy(tables[table_count - 1], original, size);
        damage(&random, tables[table_count - 1]);
        evaluate_everything(round % 2 ? 0x00 : 0xFF);
    }
    free(original);
    for (enum aml_status status = 0; status < COUNT_OF(outcomes); status++)
        printf("%s %lu\n", aml_status_name(status), outcomes[status]);
    return 0;
}
