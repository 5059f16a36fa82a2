#include "kernel/log/setting.h"

#include "kernel/log/record.h"

void setting_record(const char *name, const char *value, const char *reason)
{
    record_begin("setting");
    record_text("name", name);
    record_text("value", value);
    if (!value)
        record_text("reason", reason);
    record_end();
}
