/* Above 1 MiB, because firmware may leave the fixed MTRRs below it different on each CPU. */
OUTPUT_FORMAT(elf32-i386)
ENTRY(boot_entry)

PHDRS
{
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
}

SECTIONS
{
    . = 1M;
    image_start = .;
    .text : { KEEP(*(.multiboot)) *(.text .text.*) } :code
    /* GRUB refuses a file that has a section of relocations, so they pass for constants. */
    .rodata : {
        *(.rodata .rodata.*)
        . = ALIGN(4);
        relocations_start = .;
        *(.rel.*)
        relocations_end = .;
    } :code

    . = ALIGN(4K);
    .data : { *(.data .data.*) *(.got .got.*) } :data
    .bss : { *(.bss .bss.*) *(COMMON) } :data
    image_end = .;

    /DISCARD/ : { *(.eh_frame .note.* .comment .interp .dynamic .dynsym .dynstr *.hash) }
}
