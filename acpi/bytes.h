/* What ACPI and MP structures have in common. */
#pragma once

#include "kernel/machine/firmware.h"

/* Every structure is meant to sum to zero. */
uint8_t byte_sum(const void *bytes, size_t length);

/* Copies a name padded with spaces into a string; `name` has room for `width` + 1. */
void copy_name(char *name, const char *padded, size_t width);

bool is_printable(const char *text, size_t length);

/* Where the extended BIOS data area starts, or 0 if the BIOS names no likely place. */
uint32_t ebda_address(void);

/* An ACPI generic address as tables store it. */
struct __attribute__((packed)) generic_address {
    uint8_t space, bit_width, bit_offset, access_size;
    uint64_t address;
};

/* Absent unless it is a port or memory that could exist. */
struct firmware_register register_from(struct generic_address stored);
