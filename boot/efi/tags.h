/* Tells the kernel about the machine, as any Multiboot 2 loader would. */
#pragma once

#include "boot/efi/mailbox.h"
#include "boot/ram.h"

/* A little over the kernel's limit, so that it is the kernel that refuses a longer line. */
#define LINE_SIZE 4200
#define TAGS_SIZE (LINE_SIZE + 24 * MAX_RAM_RANGES + 512)

void tags_write(uint8_t *tags, const char *line, const struct ram_map *ram,
                const struct mailbox *mailbox);
