/* Stands in for the log's notes and warnings, in the one test program that includes it. */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "kernel/log/log.h"

/* The texts so far, one after another. */
static char notes[4096];

#define KEEP_TEXT(function)                                                                        \
    void function(const char *topic, const char *format, ...)                                      \
    {                                                                                              \
        (void)topic;                                                                               \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(notes + strlen(notes), sizeof notes - strlen(notes), format, arguments);         \
        va_end(arguments);                                                                         \
    }

KEEP_TEXT(log_note)
KEEP_TEXT(log_warning)
