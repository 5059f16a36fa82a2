/* A measured plan as 80-column tables for people. */
#pragma once

#include "bench/plan/experiment.h"

void table_print(const struct plan *plan);
