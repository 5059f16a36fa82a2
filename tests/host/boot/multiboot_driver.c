/*
 * Each line is "MAGIC ADDRESS IMAGE_START IMAGE_END MEMORY", in hex, where MEMORY is the content of
 * physical memory from address 0. The answer is a record of what was read and claimed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boot/multiboot.h"
#include "kernel/console/console.h"
#include "kernel/log/record.h"
#include "kernel/memory.h"

static const char *memory_hex;
static size_t memory_size;

void console_write_data(const char *bytes, size_t length)
{
    fwrite(bytes, 1, length, stdout);
}

bool hw_memory_read(uint64_t address, void *buffer, size_t length)
{
    if (address + length > memory_size)
        return false;
    for (size_t i = 0; i < length; i++) {
        const char *digits = memory_hex + 2 * (address + i);
        ((uint8_t *)buffer)[i] = strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return true;
}

static void record_list(const char *name, const int64_t *values, unsigned count)
{
    record_array(name);
    for (unsigned i = 0; i < count; i++)
        record_integer(NULL, values[i]);
    record_close();
}

void memory_add(uintptr_t start, size_t length)
{
    record_list(NULL, (int64_t[]){(int64_t)start, (int64_t)(start + length)}, 2);
}

static void record_display(const struct display *is)
{
    record_text("display", (const char *[]){"none", "text", "framebuffer"}[is->kind]);
    record_list("mode",
                (int64_t[]){(int64_t)is->address, is->pitch, is->width, is->height, is->depth}, 5);
    record_list("colours",
                (int64_t[]){is->red.shift, is->red.width, is->green.shift, is->green.width,
                            is->blue.shift, is->blue.width},
                6);
    record_list("palette", (int64_t[]){is->darkest, is->brightest}, is->indexed ? 2 : 0);
}

int main(void)
{
    static struct boot_info info;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0; fflush(stdout)) {
        char *rest = line;
        uint32_t numbers[4];
        for (unsigned i = 0; i < COUNT_OF(numbers); i++)
            numbers[i] = strtoul(rest, &rest, 16);
        memory_hex = rest + 1;
        memory_size = strlen(memory_hex) / 2;

        record_begin("boot");
        record_bool("good", multiboot_read(numbers[0], numbers[1], &info));
        record_text("line", info.command_line);
        record_bool("too_long", info.command_line_too_long);
        record_array("rsdp");
        for (unsigned i = 0; i < info.rsdp_length; i++)
            record_integer(NULL, info.rsdp[i]);
        record_close();
        record_display(&info.display);
        record_array("free");
        uint32_t page = boot_memory_claim(&info, numbers[2], numbers[3]);
        record_close();
        record_integer("page", page);
        record_end();
    }
    free(line);
    return 0;
}
