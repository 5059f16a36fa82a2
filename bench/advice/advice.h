/* How this machine should idle, from what the run has found. docs/advice.md has the rules. */
#pragma once

#include "bench/advice/findings.h"

/* Prints each piece that has evidence, and writes its record. Touches no hardware. */
void advise(const struct context *context, const struct findings *findings);
