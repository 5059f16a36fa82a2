/* As in Linux 6.12, drivers/idle/intel_idle.c. */
#include "kernel/cpu/linux_hints.h"

static const struct row {
    bool has_c1;       /* hint 0 */
    const char *hints; /* the others */
    const char *models;
} rows[] = {
    {true, "\x01\x10\x20", "\x1A\x1E\x1F\x25\x2C\x2E\x2F\x3E"}, /* Nehalem, Westmere, Ivy Town */
    {true, "\x01\x10\x20\x30", "\x2A\x2D\x3A"},                 /* Sandy Bridge, Ivy Bridge */
    {true, "\x01\x10\x20\x32\x40\x50\x60", "\x3C\x3F\x45\x46\x3D\x47\x4F\x56"}, /* to Broadwell */
    {true, "\x01\x10\x20\x33\x40\x50\x60", "\x4E\x5E\x8E\x9E"}, /* Skylake, Kaby Lake */
    {false, "\x01\x20\x40\x60", "\x97\x9A\xBE"},                /* Alder Lake */
    {false, "\x01\x20\x60", "\xAA"},                            /* Meteor Lake */
    {true, "\x01\x20", "\x55\x6A\x6C\x8F\xCF\x5F\x86"},         /* Servers; Denverton, Snow Ridge */
    {true, "\x01\x20\x21", "\xAD"},                             /* Granite Rapids */
    {true, "\x01\x22\x23", "\xAF"},                             /* Sierra Forest */
    {true, "\x01\x22", "\xB6"},                                 /* Grand Ridge */
    {true, "\x10\x30\x52", "\x1C\x26\x36"},                     /* The first Atoms */
    {true, "\x58\x52\x60\x64", "\x37\x4C"},                     /* Bay Trail, Cherry Trail */
    {true, "\x30\x52\x60\x64", "\x4A"},                         /* Tangier */
    {true, "\x51", "\x4D"},                                     /* Avoton */
    {true, "\x01\x20\x31\x40\x50\x60", "\x5C\x7A"},             /* Goldmont */
    {true, "\x10", "\x57\x85"},                                 /* Xeon Phi */
};

static bool holds(const char *bytes, uint32_t value)
{
    while (*bytes && (uint8_t)*bytes != value)
        bytes++;
    return *bytes;
}

static const struct row *row_of(const struct cpu_identity *identity)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (identity->vendor == VENDOR_INTEL && identity->family == 6 &&
            holds(row->models, identity->model))
            return row;
    return NULL;
}

bool linux_has_hints(const struct cpu_identity *identity)
{
    return row_of(identity);
}

bool linux_uses_hint(const struct cpu_identity *identity, uint32_t hint)
{
    const struct row *row = row_of(identity);
    return row && (hint ? holds(row->hints, hint) : row->has_c1);
}
