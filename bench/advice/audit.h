/* Sets what firmware says against what was measured. docs/audit.md has the rules. */
#pragma once

#include "bench/advice/findings.h"

enum grade { PASS, NOTE, WARN, FAIL, SKIPPED };

struct audit_item {
    const char *check;
    const struct idle_method *idle;
    const char *unit; /* NULL: there are no figures */
    double measured, expected;
    struct citations citations;
    enum grade grade;
    char text[200];
};

struct audit {
    unsigned count;
    struct audit_item items[2 * MAX_IDLE_METHODS + 3];
};

/* Touches no hardware. */
void audit_firmware(const struct context *context, const struct findings *findings,
                    struct audit *audit);
