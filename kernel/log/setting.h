/* The `setting` record. */
#pragma once

/* `reason` is written only when `value` is NULL. */
void setting_record(const char *name, const char *value, const char *reason);
