/* The seam's single instructions. MSRs are in traps.asm, and memory in physical.c. */
#include "kernel/hw.h"

#include "kernel/percpu.h"
#include "kernel/x86/x86.h"

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    uint32_t value = 0;
    if (bytes == 1)
        __asm__ volatile("inb %1, %b0" : "+a"(value) : "d"(port) : "memory");
    else if (bytes == 2)
        __asm__ volatile("inw %1, %w0" : "+a"(value) : "d"(port) : "memory");
    else
        __asm__ volatile("inl %1, %0" : "+a"(value) : "d"(port) : "memory");
    return value;
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    if (bytes == 1)
        __asm__ volatile("outb %b0, %1" : : "a"(value), "d"(port) : "memory");
    else if (bytes == 2)
        __asm__ volatile("outw %w0, %1" : : "a"(value), "d"(port) : "memory");
    else
        __asm__ volatile("outl %0, %1" : : "a"(value), "d"(port) : "memory");
}

void hw_triple_fault(void)
{
    static const struct table_pointer no_idt;
    __asm__ volatile("lidt %0; int3" : : "m"(no_idt));
    cpu_stop();
}
