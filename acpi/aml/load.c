/*
 * Loading tables, at the start and from running methods. A table is a program: a statement in it
 * that fails is skipped, and one that names something undefined is tried again after the other
 * tables, which makes their order irrelevant.
 */
#include <string.h>

#include "acpi/aml/opcodes.h"
#include "kernel/machine/firmware.h"

#define MAX_RETRY_PASSES 16

struct aml_postponed {
    struct aml_postponed *next;
    struct aml_node *scope;
    struct aml_code code;
    const uint8_t *statement_end;
};

const struct aml_skipped *aml_skipped(const struct aml *aml)
{
    return &aml->skipped;
}

static bool postpone(struct aml_frame *frame, struct aml_code statement)
{
    struct aml *aml = frame->aml;
    struct aml_postponed *entry = aml_allocate(aml, sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct aml_postponed){NULL, frame->scope, statement, frame->code.at};
    *aml->postponed_end = entry;
    aml->postponed_end = &entry->next;
    return true;
}

static bool is_exhaustion(enum aml_status status)
{
    return status == AML_OUT_OF_MEMORY || status == AML_MEMORY_LIMIT ||
           status == AML_TOTAL_STEP_LIMIT;
}

bool aml_load_statement(struct aml_frame *frame)
{
    struct aml *aml = frame->aml;
    bool at_start = !aml->call_depth && aml->loading == 1; /* not loaded by other AML */
    struct aml_code statement = frame->code;
    struct aml_value ignored;
    if (at_start)
        aml_renew_steps(aml);
    if (aml_term(frame, &ignored))
        return true;
    aml_locate_failure(aml, frame->scope);
    struct aml_failure failure = aml->failure;
    if (is_exhaustion(failure.status) || (failure.status == AML_STEP_LIMIT && !at_start))
        return false;
    if (at_start)
        aml_renew_steps(aml);
    frame->code = statement;
    if (!aml_skip_term(frame))
        frame->code.at = frame->code.end; /* the next statement cannot be found */
    if (failure.status == AML_NOT_FOUND && at_start && aml->postponed_end)
        return postpone(frame, statement);
    if (!aml->skipped.count++)
        aml->skipped.first = failure;
    return true;
}

static bool run_statements(struct aml *aml, struct aml_node *scope, struct aml_code code,
                           const uint8_t *stop)
{
    if (aml->loading + aml->call_depth >= AML_MAX_CALL_DEPTH)
        return aml_fail(aml, AML_CALL_LIMIT);
    struct aml_frame frame = {.aml = aml, .scope = scope, .code = code};
    bool ok = true;
    aml->loading++;
    while (ok && frame.code.at < stop && frame.flow == AML_NEXT)
        ok = aml_load_statement(&frame);
    aml->loading--;
    return ok;
}

static bool run_table(struct aml *aml, const struct acpi_header *table, struct aml_node *scope)
{
    struct aml_code code = {(const uint8_t *)(table + 1), (const uint8_t *)table + table->length};
    aml->tables_loaded++;
    return run_statements(aml, scope, code, code.end);
}

void aml_watch_loads(struct aml *aml, table_watcher *watcher)
{
    aml->watcher = watcher;
}

static bool run_late_table(struct aml *aml, const struct acpi_header *table, struct aml_node *scope)
{
    if (aml->watcher)
        aml->watcher(table);
    return run_table(aml, table, scope);
}

/* In the last pass nothing is postponed, so what still fails is counted as skipped. */
static bool retry(struct aml *aml, struct aml_postponed *list)
{
    bool progress = true;
    for (unsigned pass = 1; list; pass++) {
        struct aml_postponed *again = NULL;
        const struct aml_node *newest = aml->newest;
        bool ok = true;
        aml->postponed_end = progress && pass < MAX_RETRY_PASSES ? &again : NULL;
        for (; ok && list; list = list->next)
            ok = run_statements(aml, list->scope, list->code, list->statement_end);
        aml->postponed_end = NULL;
        if (!ok)
            return false;
        progress = aml->newest != newest;
        list = again;
    }
    return true;
}

bool aml_load_tables(struct aml *aml)
{
    const struct acpi_header *table = acpi_table("DSDT", 0);
    if (table && table->revision < 2) /* it decides for every table */
        aml->integer_bytes = 4;
    struct aml_postponed *postponed = NULL;
    aml->postponed_end = &postponed;
    bool ok = !table || run_table(aml, table, &aml->root);
    static const char *const signatures[] = {"SSDT", "PSDT"};
    for (size_t kind = 0; kind < COUNT_OF(signatures); kind++) {
        for (unsigned i = 0; ok && (table = acpi_table(signatures[kind], i)); i++)
            ok = run_table(aml, table, &aml->root);
    }
    aml->postponed_end = NULL;
    return ok && retry(aml, postponed);
}

static bool read_region(struct aml *aml, struct aml_region *region, const struct aml_bytes *into)
{
    for (uint32_t offset = 0; offset < into->length; offset++) {
        uint64_t byte;
        if (!aml_access_region(aml, region, offset, 1, false, &byte))
            return false;
        into->data[offset] = (uint8_t)byte;
    }
    return true;
}

/* As in Linux, the checksum may be wrong and the signature blank: firmware patches these tables. */
static bool check_header(struct aml *aml, const struct acpi_header *header, uint64_t room)
{
    bool known = !memcmp(header->signature, "SSDT", 4) || !memcmp(header->signature, "PSDT", 4) ||
                 !memcmp(header->signature, "OEM", 3) || !memcmp(header->signature, "\0\0\0", 4);
    return (known && header->length >= sizeof *header && header->length <= room) ||
           aml_fail(aml, AML_BAD_TABLE);
}

static bool copy_from_region(struct aml *aml, struct aml_region *region, struct aml_value *copy)
{
    struct acpi_header header = {0};
    if (!aml_prepare_region(aml, region))
        return false;
    /* Linux believes the table's length rather than the region's, so firmware may misstate that. */
    struct aml_region source = *region;
    if (source.space == SPACE_MEMORY && !source.table)
        source.length = AML_MAX_OBJECT_BYTES;
    if (source.length < sizeof header)
        return aml_fail(aml, AML_BAD_TABLE);
    return read_region(aml, &source, &(struct aml_bytes){sizeof header, (uint8_t *)&header}) &&
           check_header(aml, &header, source.length) &&
           aml_new_bytes(aml, AML_BUFFER, NULL, header.length, copy) &&
           read_region(aml, &source, copy->bytes);
}

/* Methods run from the table's bytes, so those must be a copy that AML cannot reach. */
bool aml_op_load(struct aml_frame *frame, struct aml_operation *op)
{
    struct aml *aml = frame->aml;
    struct aml_node *source = aml_require(aml, frame->scope, &op->paths[0]);
    struct aml_value copy;
    if (!source)
        return false;
    if (!(source->kind == AML_REGION
              ? copy_from_region(aml, source->region, &copy)
              : aml_call(aml, source, NULL, 0, &copy) && aml_convert(aml, &copy, AML_BUFFER) &&
                    aml_copy(aml, copy, &copy)))
        return false;
    const struct acpi_header *table = (const struct acpi_header *)copy.bytes->data;
    if (copy.bytes->length < sizeof *table)
        return aml_fail(aml, AML_BAD_TABLE);
    if (!check_header(aml, table, copy.bytes->length) || !run_late_table(aml, table, &aml->root))
        return false;
    op->result = aml_integer(UINT64_MAX);
    return aml_store(frame, aml_integer(aml->tables_loaded), op->operands[0], AML_CONVERT_SOURCE);
}

/* An empty ID matches any. */
static bool id_matches(const struct aml_bytes *wanted, const char *id, size_t size)
{
    return !wanted->length ||
           (wanted->length <= size && !memcmp(wanted->data, id, wanted->length) &&
            (wanted->length == size || !id[wanted->length] || id[wanted->length] == ' '));
}

bool aml_find_table(struct aml *aml, struct aml_value ids[3], const struct acpi_header **table)
{
    for (unsigned i = 0; i < 3; i++) {
        if (!aml_convert(aml, &ids[i], AML_STRING))
            return false;
    }
    char signature[5] = {0};
    memcpy(signature, ids[0].bytes->data, MIN(ids[0].bytes->length, 4));
    for (unsigned i = 0; (*table = acpi_table(signature, i)); i++) {
        if (id_matches(ids[1].bytes, (*table)->oem_id, sizeof(*table)->oem_id) &&
            id_matches(ids[2].bytes, (*table)->oem_table_id, sizeof(*table)->oem_table_id))
            break;
    }
    return true;
}

bool aml_op_load_table(struct aml_frame *frame, struct aml_operation *op)
{
    struct aml *aml = frame->aml;
    struct aml_value *root_path = &op->operands[3], *parameter_path = &op->operands[4];
    const struct acpi_header *table;
    if (!aml_find_table(aml, op->operands, &table) || !aml_convert(aml, root_path, AML_STRING) ||
        !aml_convert(aml, parameter_path, AML_STRING))
        return false;
    op->result = aml_integer(0);
    if (!table)
        return true;
    struct aml_node *scope = root_path->bytes->length
                                 ? aml_require_text(aml, frame->scope, root_path->bytes)
                                 : &aml->root;
    if (!scope || !run_late_table(aml, table, scope))
        return false;
    op->result = aml_integer(aml->tables_loaded);
    if (!parameter_path->bytes->length)
        return true;
    struct aml_value target = {.type = AML_NODE_REFERENCE,
                               .node = aml_require_text(aml, scope, parameter_path->bytes)};
    return target.node && aml_store(frame, op->operands[5], target, AML_CONVERT_SOURCE);
}
