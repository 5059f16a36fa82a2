/* Text that grows in an array, and is cut where that ends. */
#pragma once

#include "kernel/base.h"

/* Puts `separator` first, unless the text is empty. */
void append_text(char *text, size_t size, const char *separator, const char *format, ...)
    PRINTF_LIKE(4);

#define APPEND(array, ...) append_text(array, sizeof(array), "", __VA_ARGS__)
#define APPEND_ITEM(array, separator, ...) append_text(array, sizeof(array), separator, __VA_ARGS__)
