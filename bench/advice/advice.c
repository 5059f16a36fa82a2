#include "bench/advice/advice.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/advice/topic.h"
#include "kernel/console/console.h"
#include "kernel/log/record.h"
#include "kernel/log/summary.h"

/* With fewer, the 99th percentile is just the largest sample. */
#define ENOUGH_SAMPLES 100
#define TEXT_SIZE 1100

static const struct {
    const char *name;
    topic *consider;
} topics[] = {
    {"budget", advise_budget}, {"idle", advise_idle}, {"spin", advise_spin},
    {"wake", advise_wake},     {"kick", advise_kick}, {"sibling", advise_sibling},
};

void piece_say(struct piece *piece, const char *format, ...)
{
    size_t used = strlen(piece->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece->text + used, sizeof piece->text - used, format, arguments);
    va_end(arguments);
}

void piece_doubt(struct piece *piece, const char *weakness)
{
    if (!piece->weakness)
        piece->weakness = weakness;
}

void piece_rest_on(struct piece *piece, const struct finding *finding)
{
    cite(&piece->citations, finding);
    if (finding && finding->samples && finding->samples < ENOUGH_SAMPLES)
        piece_doubt(piece, "a result has fewer than 100 samples");
}

/* FreeBSD numbers the states in the order in which firmware lists them, from C1. */
static unsigned freebsd_state(const struct catalog *catalog, const struct idle_method *deepest)
{
    unsigned number = 1;
    for (const struct idle_method *method = catalog->methods; method <= deepest; method++)
        number += method->depth >= DEPTH_PORT && is_known(method->claimed_latency_us);
    return number;
}

void piece_limit_to(struct piece *piece, const struct catalog *catalog,
                    const struct idle_method *method)
{
    if (method->depth < DEPTH_C1) {
        WRITE(piece->on_linux, "idle=poll");
        WRITE(piece->on_freebsd, "machdep.idle=spin");
        return;
    }
    if (!method->is_mwait && method->depth == DEPTH_C1) {
        WRITE(piece->on_linux, "idle=halt");
        WRITE(piece->on_freebsd, "machdep.idle=hlt machdep.idle_mwait=0");
        return;
    }
    if (method == &catalog->methods[catalog->count - 1])
        WRITE(piece->on_linux, "the default");
    else
        WRITE(piece->on_linux,
              "write 1 to /sys/devices/system/cpu/cpu*/cpuidle/state*/disable for each state whose "
              "desc is deeper than %s 0x%02x",
              method->ports ? "IOPORT" : "MWAIT",
              (unsigned)(method->ports ? method->ports[0] : method->hint));
    if (method->depth < DEPTH_PORT)
        WRITE(piece->on_freebsd, "machdep.idle=mwait");
    else
        WRITE(piece->on_freebsd, "machdep.idle=acpi hw.acpi.cpu.cx_lowest=C%u",
              freebsd_state(catalog, method));
}

static void append(char *text, size_t size, const char *before, const char *words,
                   const char *after)
{
    size_t used = strlen(text);
    if (words && words[0])
        snprintf(text + used, size - used, "%s%s%s", before, words, after);
}

static void give(const struct context *context, const char *name, const struct piece *piece)
{
    char text[TEXT_SIZE] = "";
    append(text, sizeof text, "", piece->text, "");
    append(text, sizeof text, " The evidence is weak: ", piece->weakness, ".");
    if (context->flags & FLAG_VIRTUAL)
        append(text, sizeof text, " ", "This holds for this virtual machine only", ".");
    append(text, sizeof text, " Linux: ", piece->on_linux, ".");
    append(text, sizeof text, " FreeBSD: ", piece->on_freebsd, ".");
    console_printf("  %s: %s\n", name, text);

    record_begin("advice");
    record_text("topic", name);
    record_text("choice", piece->choice[0] ? piece->choice : NULL);
    record_bool("weak", piece->weakness);
    record_text("text", text);
    citations_record(&piece->citations);
    record_end();
}

void advise(const struct context *context, const struct findings *findings)
{
    char briefs[4 * CONSOLE_COLUMNS] = "";
    for (unsigned i = 0, given = 0; i < COUNT_OF(topics); i++) {
        struct piece piece = {0};
        topics[i].consider(context, findings, &piece);
        if (!piece.text[0])
            continue;
        if (given++ == 0)
            console_printf("\nAdvice\n");
        give(context, topics[i].name, &piece);
        append(briefs, sizeof briefs, briefs[0] ? "; " : "", piece.brief,
               piece.weakness ? " (weak)" : "");
    }
    if (briefs[0])
        summary_add(SUMMARY_VERDICTS, "Advice%s: %s.",
                    context->flags & FLAG_VIRTUAL ? " for this VM only" : "", briefs);
}
