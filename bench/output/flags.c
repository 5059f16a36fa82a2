#include "bench/output/flags.h"

#include "bench/plan/cell.h"
#include "kernel/append.h"
#include "kernel/console/console.h"
#include "kernel/log/record.h"

static const struct {
    enum flag flag;
    char letter;
    const char *name, *meaning;
} rows[] = {
    {FLAG_VIRTUAL, 'V', "virtual", "a figure of an emulator or hypervisor, not of hardware"},
    {FLAG_HOSTED, 'X', "hosted", "measured under Linux, whose own work is in the figure"},
    {FLAG_CHECK_FAILED, '!', "check-failed", "a self-check of the instrument failed in this boot"},
    {FLAG_NO_SLEEP, 'N', "no-sleep", "the idle instruction kept returning by itself"},
    {FLAG_NOT_REACHED, 'D', "not-reached", "the CPU stayed shallower than the state asked for"},
    {FLAG_LOST, 'L', "lost", "some wake-ups never arrived; they are counted, not timed"},
    {FLAG_SMI, 'S', "smi", "firmware took the CPU away during some blocks"},
    {FLAG_ROUND_TRIP, 'R', "round-trip", "there and back, as the sleeper's TSC may stop or drift"},
    {FLAG_TSC_OFFSET, 'O', "tsc-offset", "corrected for an offset between the two TSCs"},
    {FLAG_PLATFORM_TIMER, 'P', "platform-timer", "timed by the HPET or PIT, which adds up to 2 us"},
    {FLAG_UNSETTLED, 'U', "unsettled", "the temperature was still moving when a block ended"},
    {FLAG_HOT, 'H', "hot", "near the temperature limit, so the CPU may have throttled"},
};

unsigned flags_named(bool (*is_listed)(const char *field, const char *name))
{
    unsigned flags = 0;
    for (unsigned i = 0; i < COUNT_OF(rows); i++)
        flags |= is_listed("flags", rows[i].name) ? rows[i].flag : 0;
    return flags;
}

void flags_record(unsigned flags)
{
    record_array("flags");
    for (unsigned i = 0; i < COUNT_OF(rows); i++)
        if (flags & rows[i].flag)
            record_text(NULL, rows[i].name);
    record_close();
}

struct figure flags_letters(unsigned flags)
{
    struct figure letters = {""};
    for (unsigned i = 0; i < COUNT_OF(rows); i++)
        if (flags & rows[i].flag)
            APPEND(letters.text, "%c", rows[i].letter);
    return letters;
}

void flags_explain(unsigned flags)
{
    for (unsigned i = 0; i < COUNT_OF(rows); i++)
        if (flags & rows[i].flag)
            console_printf("  %c %s: %s\n", rows[i].letter, rows[i].name, rows[i].meaning);
}
