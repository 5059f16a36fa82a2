/* What _CST returns: ACPI 6.5, 8.4.1.1. */
#pragma once

#include "acpi/aml/objects.h"
#include "kernel/machine/firmware.h"

/* Keeps every sound entry. Returns NULL, or what was wrong, as the rest of a sentence. */
const char *cst_parse(struct aml_value cst, struct cst_list *list);

bool cst_equals(const struct cst_list *list, const struct cst_entry *entries, unsigned count);
