/* How an APIC ID divides into package, core and thread (Intel SDM 3A 10.9, AMD APM 3 E.5). */
#include "kernel/cpu/geometry.h"

#define MAX_LEVELS 8
#define LEVEL_THREAD 1

static void read_intel_counts(struct cpu_position *position)
{
    /* Both counts are room in the ID, not CPUs that exist. Before leaf 4 a package is one core. */
    struct cpuid_leaf basic = cpu_leaf(1, 0), cache = cpu_leaf(4, 0);
    unsigned all = basic.edx & BIT(28) ? id_bits(bits(basic.ebx, 23, 16)) : 0;
    unsigned cores = bits(cache.eax, 4, 0) ? id_bits(bits(cache.eax, 31, 26) + 1) : 0;
    position->package_bits = MAX(all, cores);
    position->core_bits = position->package_bits - cores;
}

static void read_amd_counts(struct cpu_identity *identity)
{
    struct cpu_position *position = &identity->position;
    uint32_t sizes = cpu_leaf(0x80000008, 0).ecx;
    position->package_bits = bits(sizes, 15, 12);
    if (!position->package_bits)
        position->package_bits = id_bits(bits(sizes, 7, 0) + 1);
    if (!has_topology_extensions(identity))
        return;

    struct cpuid_leaf leaf = cpu_leaf(0x8000001E, 0);
    position->apic_id = leaf.eax;
    /* Before Zen this field counts the halves of a compute unit, which are cores. */
    if (identity->family >= 0x17)
        position->core_bits = id_bits(bits(leaf.ebx, 15, 8) + 1);
    /* The first Hygon parts misstate their width; Linux commit e0ceeae708ce. */
    if (identity->family == 0x18 && identity->model <= 3 && !identity->has.hypervisor)
        position->package_bits = 6;
}

/* Takes what a leaf of levels offers. True if that includes a level above threads. */
static bool read_levels(struct cpu_position *position, uint32_t number)
{
    bool complete = false;
    for (uint32_t level = 0; level < MAX_LEVELS; level++) {
        struct cpuid_leaf leaf = cpu_leaf(number, level);
        uint32_t width = bits(leaf.eax, 4, 0), count = bits(leaf.ebx, 15, 0);
        uint32_t type = bits(leaf.ecx, 15, 8);
        if (!count || !type)
            break;
        if (level == 0) {
            position->has_apic_id = true;
            position->apic_id = leaf.edx;
            position->core_bits = 0;
        }
        if (type == LEVEL_THREAD) {
            /* Some machines give two threads and no bit to tell them apart. */
            position->core_bits = width ? width : id_bits(count);
        } else {
            /* And some give a count of CPUs with no bits for them. */
            position->package_bits = width ? width : id_bits(count);
            complete = true;
        }
    }
    return complete;
}

void cpu_read_position(struct cpu_identity *identity)
{
    struct cpu_position *position = &identity->position;
    uint32_t ebx = cpu_leaf(1, 0).ebx;
    position->has_apic_id = bits(ebx, 31, 8);
    position->apic_id = bits(ebx, 31, 24);

    bool is_amd = identity->vendor == VENDOR_AMD;
    if (is_amd)
        read_amd_counts(identity);
    else
        read_intel_counts(position);
    if (!read_levels(position, is_amd ? 0x80000026 : 0x1F))
        read_levels(position, 0xB);
    position->package_bits = MAX(position->package_bits, position->core_bits);
}
