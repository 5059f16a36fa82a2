; Multiboot 1 and 2 headers, and the way from the loader to boot_main().
bits 32

extern boot_main, refuse_old_cpu, boot_gdt_pointer, relocations_start, relocations_end
%include "kernel/x86/percpu.inc"

MULTIBOOT1_MAGIC equ 0x1BADB002
MULTIBOOT1_WANTS_MEMORY_MAP equ 1 << 1
MULTIBOOT2_MAGIC equ 0xE85250D6
MULTIBOOT2_LOADER_MAGIC equ 0x36D76289
MULTIBOOT2_TAG_FRAMEBUFFER equ 5
MULTIBOOT2_TAG_RELOCATABLE equ 10
MULTIBOOT2_OPTIONAL equ 1
MULTIBOOT2_PREFER_LOW equ 1
MIB equ 1 << 20
R_386_RELATIVE equ 8
EFLAGS_ID equ 1 << 21
CPUID_FPU_AND_CMOV equ 1 << 0 | 1 << 15
STACK_BYTES equ 256 * 1024

section .multiboot progbits alloc noexec nowrite align=8
    dd MULTIBOOT1_MAGIC, MULTIBOOT1_WANTS_MEMORY_MAP
    dd -(MULTIBOOT1_MAGIC + MULTIBOOT1_WANTS_MEMORY_MAP)
align 8, db 0
multiboot2:
    dd MULTIBOOT2_MAGIC, 0, .end - multiboot2
    dd 0x100000000 - (MULTIBOOT2_MAGIC + .end - multiboot2)
    dw MULTIBOOT2_TAG_FRAMEBUFFER, MULTIBOOT2_OPTIONAL
    dd 20, 0, 0, 0                      ; size; any width, height and depth
align 8, db 0
    ; Whole mebibytes, so that code and data fall into the same cache sets wherever they are.
    dw MULTIBOOT2_TAG_RELOCATABLE, MULTIBOOT2_OPTIONAL
    dd 24, MIB, 0xFFFFFFFF, MIB, MULTIBOOT2_PREFER_LOW  ; size; from, to, alignment
    dd 0, 8
.end:

section .text
global boot_entry
boot_entry:
    cli
    cmp eax, MULTIBOOT2_LOADER_MAGIC    ; Multiboot 1 cannot move an image
    jne .in_place
    lea esp, [ebx + 8]                  ; there is no stack yet, but the loader's second word is spare
    call .here
.here:
    pop ebp
    sub ebp, .here                      ; how far the loader has moved the image
    lea esi, [ebp + relocations_start]
    lea edi, [ebp + relocations_end]
.relocate:
    cmp dword [esi + 4], R_386_RELATIVE
    jne .next
    mov ecx, [esi]
    add [ebp + ecx], ebp
.next:
    add esi, 8
    cmp esi, edi
    jb .relocate
    mov [boot_moved_by], ebp
.in_place:
    lgdt [boot_gdt_pointer]             ; the loader's may already be overwritten
    jmp CODE_SELECTOR:.flat
.flat:
    LOAD_DATA_SEGMENTS cx
    mov esp, stack_top - 8
    push ebx
    push eax

    push EFLAGS_ID                      ; also clears DF
    popfd
    pushfd
    pop eax
    test eax, EFLAGS_ID
    jz refuse_old_cpu
    mov eax, 1
    cpuid
    not edx
    test edx, CPUID_FPU_AND_CMOV
    jnz refuse_old_cpu
    call boot_main

global call_on_boot_stack
call_on_boot_stack:
    mov eax, [esp + 4]
    mov esp, stack_top
    call eax

section .bss align=16
global boot_moved_by
boot_moved_by: resd 1
alignb 16
    resb STACK_BYTES
stack_top:
