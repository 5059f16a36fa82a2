/* The way between firmware's 64-bit mode and the kernel's 32 bits without paging, in gate.asm. */
#pragma once

#include <efi.h>

#include "boot/efi/mailbox.h"

/* The mailbox that goes with the gate, below 4 GiB. NULL if there is no memory. */
struct mailbox *gate_prepare(uint32_t kernel_entry, uint32_t multiboot_information);

/* Starts the kernel, or lets it carry on. Returns when it has put a request in the mailbox. */
void gate_run_kernel(void);

/* Undoes what would keep the gate's memory from being freed. */
void gate_close(void);
