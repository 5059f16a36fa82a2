/*
 * Runs AML against a model machine, and prints one JSON list for each thing that happens. The
 * arguments are commands, carried out in order: see `commands`.
 */
#include <inttypes.h>
#include <stdarg.h>

#include "acpi/aml/aml.h"
#include "acpi/power_states.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"
#include "tests/host/acpi/aml/table_files.h"

#define RAM_BASE 0x7F000000u

static struct firmware firmware;
static uint8_t ram[0x10000], ports[0x10004];
static size_t pool_bytes = 80 << 20;
static void *pool;
static uint64_t ticks;

static uint64_t number(const char *text)
{
    return strtoull(text, NULL, 0);
}

static void print_hex(const void *data, size_t length)
{
    putchar('"');
    for (size_t i = 0; i < length; i++)
        printf("%02x", ((const uint8_t *)data)[i]);
    putchar('"');
}

static void print_log(const char *level, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    printf("[\"%s\", ", level);
    print_hex(text, strlen(text));
    puts("]");
}

#define DEFINE_LOG(level)                                                                          \
    void log_##level(const char *topic, const char *format, ...)                                   \
    {                                                                                              \
        (void)topic;                                                                               \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        print_log(#level, format, arguments);                                                      \
        va_end(arguments);                                                                         \
    }
DEFINE_LOG(note)
DEFINE_LOG(warning)

static uint32_t trace(const char *kind, uint64_t address, unsigned bytes, uint32_t value)
{
    printf("[\"access\", \"%s\", %" PRIu64 ", %u, %" PRIu32 "]\n", kind, address, bytes, value);
    return value;
}

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    uint32_t value = 0;
    memcpy(&value, &ports[port], bytes);
    return trace("in", port, bytes, value);
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    memcpy(&ports[port], &value, bytes);
    trace("out", port, bytes, value);
}

uint32_t hw_mmio_read(uint64_t address, unsigned bytes)
{
    uint32_t value = 0;
    if (address - RAM_BASE <= sizeof ram - bytes)
        memcpy(&value, &ram[address - RAM_BASE], bytes);
    return trace("read", address, bytes, value);
}

void hw_mmio_write(uint64_t address, unsigned bytes, uint32_t value)
{
    if (address - RAM_BASE <= sizeof ram - bytes)
        memcpy(&ram[address - RAM_BASE], &value, bytes);
    trace("write", address, bytes, value);
}

uint64_t hw_ticks(void)
{
    return ticks;
}

void hw_relax(void)
{
    ticks += NS_PER_US;
}

static void print_value(struct aml_value value)
{
    char path[AML_PATH_SIZE];
    if (value.type == AML_INTEGER) {
        printf("%" PRIu64, value.integer);
    } else if (value.type == AML_STRING || value.type == AML_BUFFER) {
        printf("{\"%s\": ", value.type == AML_STRING ? "string" : "buffer");
        print_hex(value.bytes->data, value.bytes->length);
        putchar('}');
    } else if (value.type == AML_PACKAGE) {
        putchar('[');
        for (uint32_t i = 0; i < value.package->count; i++) {
            fputs(i ? ", " : "", stdout);
            print_value(value.package->elements[i]);
        }
        putchar(']');
    } else if (value.type == AML_NODE_REFERENCE) {
        aml_format_path(value.node, path);
        printf("{\"reference\": \"%s\"}", &path[strlen(path) - 4]);
    } else {
        fputs("null", stdout);
    }
}

static void provide_memory(void)
{
    pool = malloc(pool_bytes);
    memory_add((uintptr_t)pool, pool_bytes);
}

/* Evaluates each method in the root whose name starts with T. */
static void run_methods(const struct aml_platform *platform)
{
    provide_memory();
    struct aml *aml = aml_open(platform);
    if (!aml || !aml_load_tables(aml))
        abort();
    printf("[\"loaded\", %u, \"%s\"]\n", aml_skipped(aml)->count,
           aml_status_name(aml_skipped(aml)->first.status));
    for (struct aml_node *node = aml_root(aml); node; node = node->next) {
        struct aml_value value;
        if (node->kind != AML_METHOD || node->depth != 1 || node->name[0] != 'T')
            continue;
        bool ok = aml_evaluate(aml, node, NULL, 0, &value);
        printf("[\"result\", \"%.4s\", ", node->name);
        if (ok)
            print_value(value);
        else
            printf("{\"error\": \"%s\"}", aml_status_name(aml_failure(aml)->status));
        puts("]");
    }
    aml_close(aml);
    printf("[\"elapsed_ns\", %" PRIu64 "]\n", ticks);
}

static void print_cst(const struct cst_entry *entries, unsigned count)
{
    fputs("[\"cst\", [", stdout);
    for (const struct cst_entry *state = entries; state < entries + count; state++)
        printf("%s{\"type\": %u, \"latency\": %u, \"power\": %u, \"space\": %u, \"bit_width\": %u, "
               "\"bit_offset\": %u, \"access_size\": %u, \"address\": %" PRIu64 "}",
               state == entries ? "" : ", ", state->type, state->latency_us, state->power_mw,
               state->entry.space, state->entry.bit_width, state->entry.bit_offset,
               state->entry.access_size, state->entry.address);
    puts("]]");
}

static void print_power_states(void)
{
    const struct power_states *power = &firmware.power;
    print_cst(power->cst, power->cst_count);
    for (unsigned i = 0; i < power->other_cst_count; i++)
        print_cst(power->other_csts[i].entries, power->other_csts[i].count);
    for (const struct cpu_power *cpu = power->cpus; cpu < power->cpus + firmware.cpu_count; cpu++)
        printf("[\"cpu\", %u, %u, %u]\n", cpu->p_blk, cpu->p_blk_length, cpu->cst);
    if (power->has_s5)
        printf("[\"s5\", %u, %u]\n", power->s5[0], power->s5[1]);
}

static void command_table(char **arguments)
{
    add_table(arguments[0]);
}

static void command_cpu(char **arguments)
{
    firmware.acpi_uids[firmware.cpu_count++] = (uint32_t)number(arguments[0]);
}

static void command_plant(char **arguments)
{
    size_t size;
    void *data = read_file(arguments[1], &size);
    memcpy(&ram[number(arguments[0]) - RAM_BASE], data, size);
    free(data);
}

static void command_port(char **arguments)
{
    ports[number(arguments[0])] = (uint8_t)number(arguments[1]);
}

static void command_memory(char **arguments)
{
    pool_bytes = number(arguments[0]);
}

static void command_methods(char **arguments)
{
    run_methods(strcmp(arguments[0], "hardware") ? aml_simulation(0) : &aml_hardware);
}

static void print_loaded(const struct acpi_header *table)
{
    fputs("[\"table\", ", stdout);
    print_hex(table, table->length);
    puts("]");
}

static void command_discover(char **arguments)
{
    provide_memory();
    size_t largest = memory_largest();
    if (strcmp(arguments[1], "hardware") != 0)
        power_states_simulate(&firmware, number(arguments[0]), (uint8_t)number(arguments[1]));
    else
        power_states_discover(&firmware, number(arguments[0]), print_loaded);
    if (memory_largest() != largest)
        abort();
    print_power_states();
}

static const struct command {
    const char *name;
    int argument_count;
    void (*run)(char **arguments);
} commands[] = {
    {"table", 1, command_table},       /* FILE */
    {"cpu", 1, command_cpu},           /* UID */
    {"plant", 2, command_plant},       /* ADDRESS FILE */
    {"port", 2, command_port},         /* PORT BYTE */
    {"memory", 1, command_memory},     /* BYTES */
    {"methods", 1, command_methods},   /* hardware|simulated */
    {"discover", 2, command_discover}, /* MWAIT hardware|FILL */
};

int main(int argc, char **argv)
{
    clock_set_rate(NS_PER_S);
    for (int i = 1; i < argc;) {
        const struct command *command = commands;
        while (strcmp(command->name, argv[i]) != 0)
            command++;
        command->run(&argv[i + 1]);
        i += 1 + command->argument_count;
    }
    free(pool);
    return 0;
}
