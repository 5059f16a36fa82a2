/* Stands in for acpi/tables.c with tables read from files. Include it in one program's one file. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acpi/tables.h"

static struct acpi_header *tables[128];
static unsigned table_count;

/* In a block of exactly the file's size, so that ASan sees any read past it. */
static void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END))
        abort();
    *size = (size_t)ftell(file);
    void *data = malloc(*size);
    if (fseek(file, 0, SEEK_SET) || fread(data, 1, *size, file) != *size || fclose(file))
        abort();
    return data;
}

static void add_table(const char *path)
{
    size_t size;
    tables[table_count++] = read_file(path, &size);
}

const struct acpi_header *acpi_table(const char *signature, unsigned index)
{
    for (unsigned i = 0; i < table_count; i++) {
        if (!memcmp(tables[i]->signature, signature, 4) && !index--)
            return tables[i];
    }
    return NULL;
}
