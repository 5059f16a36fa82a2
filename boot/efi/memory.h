/* Memory below 4 GiB. The kernel gets only what firmware has handed out, so firmware can live on.
 */
#pragma once

#include <efi.h>
#include <string.h>

#include "boot/ram.h"

/* Zeroed pages; NULL if there are none. */
void *memory_take(EFI_MEMORY_TYPE type, size_t length);

/* Lays an ELF file out, and adds its place to `ram`. Returns its entry point, or 0. */
uint32_t memory_load_kernel(const void *file, struct ram_map *ram);

/* Adds most of the free memory to `ram`, and a page below 1 MiB from which CPUs can start. */
void memory_take_heap(struct ram_map *ram);

/* That page may be only borrowed. Call this whenever the kernel's turn begins or ends. */
void memory_swap_borrowed_page(void);

void memory_give_back(void);
