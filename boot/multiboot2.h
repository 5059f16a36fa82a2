/* Multiboot 2's numbers, for the kernel that reads them and the UEFI application that writes them.
 */
#pragma once

#define MULTIBOOT2_MAGIC 0x36D76289
#define RAM_AVAILABLE 1
#define RSDP1_BYTES 20
#define RSDP_BYTES 36

enum { SCREEN_INDEXED, SCREEN_RGB, SCREEN_TEXT };

enum tag_type {
    TAG_END = 0,
    TAG_LINE = 1,
    TAG_LOADER_NAME = 2,
    TAG_MEMORY_SIZES = 4,
    TAG_MAP = 6,
    TAG_FRAMEBUFFER = 8,
    TAG_EFI32 = 11,
    TAG_EFI64 = 12,
    TAG_RSDP1 = 14,
    TAG_RSDP2 = 15,
    TAG_MAILBOX = 0x49420001, /* our own: the address of boot/efi/mailbox.h's structure */
};
