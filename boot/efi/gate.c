#include "boot/efi/gate.h"

#include <efilib.h>

#include "boot/efi/memory.h"
#include "boot/multiboot2.h"

#define CR0_PG BIT(31)
#define CR4_MCE BIT(6)
#define DATA_SELECTOR 0x10
#define TABLE_ADDRESS_BITS (BIT(52) - EFI_PAGE_SIZE)
#define ATTRIBUTE_NO_EXECUTE 0x4000
#define ATTRIBUTE_READ_ONLY 0x20000

struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    uint64_t base;
};

/* What gate.asm takes off the kernel's stack on its way in. */
struct kernel_frame {
    uint16_t gdt_limit, gdt_base[3], idt[4];
    uint32_t fs, cr0, cr4;
    uint32_t edi, esi, ebp, esp, ebx, edx, ecx, eax, eip;
};

/* gate.asm has the offsets of the fields up to the mailbox. */
struct gate {
    /* CR3 takes only 32 bits on the way back, and firmware's top table may lie higher. */
    uint64_t top_page_table[EFI_PAGE_SIZE / sizeof(uint64_t)];
    uint64_t firmware_rsp;
    uint32_t kernel_esp, firmware_cr4, long_mode_entry;
    struct table_pointer gdt_pointer;
    _Alignas(32) struct mailbox mailbox;
    uint64_t gdt[4];
    uint8_t stack[64];
    struct kernel_frame first_frame;
};

_Static_assert(offsetof(struct gate, gdt_pointer) == 4116 && offsetof(struct gate, mailbox) == 4128,
               "gate.asm is out of step");

/* UEFI 2.10, 37.7. */
struct memory_attribute_protocol {
    void *get;
    EFI_STATUS(EFIAPI *set)(void *self, uint64_t start, uint64_t length, uint64_t attributes);
    EFI_STATUS(EFIAPI *clear)(void *self, uint64_t start, uint64_t length, uint64_t attributes);
};

extern const char gate_to_kernel[], gate_to_firmware[], gate_end[];

static struct gate *gate;
static char *code;

/* Firmware that has this protocol may refuse to run a page that can be written. */
static void swap_attributes(uint64_t set, uint64_t clear)
{
    EFI_GUID guid = {0xF4560CF6, 0x40EC, 0x4B4A, {0xA1, 0x92, 0xBF, 0x1D, 0x57, 0xD0, 0xB1, 0x89}};
    struct memory_attribute_protocol *protocol;
    if (EFI_ERROR(BS->LocateProtocol(&guid, NULL, (void **)&protocol)))
        return;
    if (set)
        protocol->set(protocol, (uintptr_t)code, EFI_PAGE_SIZE, set);
    protocol->clear(protocol, (uintptr_t)code, EFI_PAGE_SIZE, clear);
}

struct mailbox *gate_prepare(uint32_t kernel_entry, uint32_t multiboot_information)
{
    gate = memory_take(EfiLoaderData, sizeof *gate);
    code = gate ? memory_take(EfiLoaderCode, EFI_PAGE_SIZE) : NULL;
    if (!code)
        return NULL;
    memcpy(code, gate_to_kernel, (uintptr_t)gate_end - (uintptr_t)gate_to_kernel);
    swap_attributes(ATTRIBUTE_READ_ONLY, ATTRIBUTE_NO_EXECUTE);

    uint64_t cr0, cr4;
    __asm__("mov %%cr0, %0; mov %%cr4, %1" : "=r"(cr0), "=r"(cr4));
    uintptr_t gdt = (uintptr_t)gate->gdt;
    *gate = (struct gate){
        .kernel_esp = (uintptr_t)&gate->first_frame,
        .gdt_pointer = {sizeof gate->gdt - 1, gdt},
        .mailbox.call = (uintptr_t)code + ((uintptr_t)gate_to_firmware - (uintptr_t)gate_to_kernel),
        /* Flat 32-bit code and data, as the kernel has them, and 64-bit code. */
        .gdt = {0, 0x00CF9B000000FFFF, 0x00CF93000000FFFF, 0x00AF9B000000FFFF},
        .first_frame = {.gdt_limit = sizeof gate->gdt - 1,
                        .gdt_base = {bits(gdt, 15, 0), bits(gdt, 31, 16)},
                        .fs = DATA_SELECTOR,
                        .cr0 = cr0 & ~CR0_PG,
                        .cr4 = cr4 & CR4_MCE,
                        .ebx = multiboot_information,
                        .eax = MULTIBOOT2_MAGIC,
                        .eip = kernel_entry},
    };
    return &gate->mailbox;
}

void gate_run_kernel(void)
{
    uint64_t cr3;
    __asm__ volatile("mov %%cr3, %0" : "=r"(cr3));
    memcpy(gate->top_page_table, (void *)(cr3 & TABLE_ADDRESS_BITS), EFI_PAGE_SIZE);
    ((void (*)(struct gate *))(uintptr_t)code)(gate);
}

void gate_close(void)
{
    if (code)
        swap_attributes(0, ATTRIBUTE_READ_ONLY);
}
