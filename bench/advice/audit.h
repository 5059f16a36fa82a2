/* Sets what firmware says against what was measured. docs/audit.md has the rules. */
#pragma once

#include "bench/advice/findings.h"

/* Prints the audit and writes its records. Touches no hardware. */
void audit_firmware(const struct context *context, const struct findings *findings);
