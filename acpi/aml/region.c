/* Operation regions: where they lie, and single accesses to them. */
#include "acpi/aml/opcodes.h"
#include "acpi/tables.h"
#include "kernel/machine/firmware.h"

#define PCI_FUNCTION_BYTES 4096u

static bool define_region(struct aml_frame *frame, const struct aml_path *path,
                          const struct aml_region *description)
{
    struct aml_region *region = aml_allocate(frame->aml, sizeof *region);
    struct aml_node *node = region ? aml_define(frame, path, AML_REGION) : NULL;
    if (!node)
        return false;
    *region = *description;
    region->node = node;
    node->region = region;
    return true;
}

static bool evaluate_bounds(struct aml_frame *frame, struct aml_region *region)
{
    frame->code = region->pending;
    if (!aml_integer_term(frame, &region->address) || !aml_integer_term(frame, &region->length))
        return false;
    region->pending.at = NULL;
    return true;
}

/* A table's regions often get their addresses from hardware, so they wait until they are used. */
bool aml_op_region(struct aml_frame *frame, struct aml_operation *op)
{
    struct aml_region region = {
        .space = (uint8_t)op->operands[0].integer, .scope = frame->scope, .pending = op->code};
    return (!frame->in_method || evaluate_bounds(frame, &region)) &&
           define_region(frame, &op->paths[0], &region);
}

bool aml_op_data_region(struct aml_frame *frame, struct aml_operation *op)
{
    const struct acpi_header *table;
    if (!aml_find_table(frame->aml, op->operands, &table))
        return false;
    if (!table)
        return aml_fail(frame->aml, AML_NOT_FOUND);
    struct aml_region region = {.table = (const uint8_t *)table, .length = table->length};
    return define_region(frame, &op->paths[0], &region);
}

/* Not inlined, to keep a frame off the stack of every access. */
__attribute__((noinline)) static bool evaluate_late(struct aml *aml, struct aml_region *region)
{
    if (aml->call_depth == AML_MAX_CALL_DEPTH)
        return aml_fail(aml, AML_CALL_LIMIT);
    struct aml_frame frame = {.aml = aml, .scope = region->scope, .in_method = true};
    aml->call_depth++;
    bool ok = evaluate_bounds(&frame, region);
    aml->call_depth--;
    aml_remove_temporaries(&frame);
    return ok;
}

bool aml_prepare_region(struct aml *aml, struct aml_region *region)
{
    if (region->pending.at && !evaluate_late(aml, region))
        return false;
    if (region->space != SPACE_PCI || region->has_pci_function)
        return true;
    region->has_pci_function = aml_find_pci_function(aml, region->node, &region->pci_function);
    return region->has_pci_function;
}

bool aml_access_platform(struct aml *aml, const struct aml_access *access, uint32_t *value)
{
    enum aml_status status = aml->platform->access(access, value);
    return status == AML_OK ? aml_charge(aml, 1) : aml_fail(aml, status);
}

static bool access_table(struct aml *aml, const struct aml_region *region, uint64_t offset,
                         unsigned bytes, bool write, uint64_t *value)
{
    if (write)
        return aml_fail(aml, AML_PROTECTED);
    *value = aml_little_endian(region->table + offset, (size_t)MIN(bytes, region->length - offset));
    return true;
}

bool aml_access_region(struct aml *aml, struct aml_region *region, uint64_t offset, unsigned bytes,
                       bool write, uint64_t *value)
{
    if (!aml_prepare_region(aml, region))
        return false;
    /* As in Linux, the last access may overhang a region whose length is no multiple of it. */
    if (offset >= region->length)
        return aml_fail(aml, AML_OUT_OF_RANGE);
    if (region->table)
        return access_table(aml, region, offset, bytes, write, value);
    uint64_t address = region->address + offset;
    if (region->space == SPACE_PCI && address > PCI_FUNCTION_BYTES - bytes)
        return aml_fail(aml, AML_OUT_OF_RANGE);
    struct aml_access access = {region->space, (uint8_t)MIN(bytes, 4), write,
                                region->pci_function + address};
    uint64_t whole = 0;
    for (unsigned done = 0; done < MIN(bytes, sizeof whole); done += 4, access.address += 4) {
        uint32_t part = write ? (uint32_t)(*value >> 8 * done) : 0;
        if (!aml_access_platform(aml, &access, &part))
            return false;
        whole |= (uint64_t)part << 8 * done;
    }
    *value = whole;
    return true;
}
