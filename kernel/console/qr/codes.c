/* docs/qr-codes.md describes what a code holds. */
#include "kernel/console/qr/codes.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernel/console/console.h"
#include "kernel/console/framebuffer.h"
#include "kernel/console/qr/archive.h"
#include "kernel/console/qr/encode.h"
#include "kernel/console/screen.h"
#include "kernel/log/summary.h"

#define SUMMARY_S 12
#define CODE_S 4

#define SIGNATURE "7366" /* "IB" in ASCII */
#define CODE_FORMAT 1
#define HEADER_DIGITS 24

/* Digits waste 1% of a code, and no reader tries to guess their character set. */
#define GROUP_BYTES 7
#define GROUP_DIGITS 17

#define QUIET_MODULES 4

/* Codes grow past version 30 only to stay few, and only where the screen can show them well. */
#define USUAL_DIGITS 4158
#define USUAL_SIDE 137
#define FEW_CODES 12
#define LEAST_PIXELS_PER_FINE_MODULE 3

static unsigned groups_in(const struct packed_records *records)
{
    return (records->length + GROUP_BYTES - 1) / GROUP_BYTES;
}

static unsigned codes_of(unsigned digits, const struct packed_records *records)
{
    unsigned groups = (digits - HEADER_DIGITS) / GROUP_DIGITS;
    return (groups_in(records) + groups - 1) / groups;
}

static unsigned codes_for(const struct packed_records *records, struct screen_square area)
{
    unsigned usual = codes_of(USUAL_DIGITS, records);
    if (area.side < LEAST_PIXELS_PER_FINE_MODULE * (QR_MAX_SIDE + 2 * QUIET_MODULES))
        return usual;
    return MIN(usual, MAX(FEW_CODES, codes_of(QR_MAX_DIGITS, records)));
}

/* The codes share the data evenly, which keeps them as coarse as they can be. */
static void spell(const struct packed_records *records, unsigned index, unsigned total,
                  char *digits)
{
    unsigned groups = groups_in(records);
    digits += snprintf(digits, HEADER_DIGITS + 1, SIGNATURE "%02d%010" PRIu32 "%04u%04u",
                       CODE_FORMAT, records->checksum, (index + 1) % 10000, total % 10000);
    for (unsigned group = groups * index / total; group < groups * (index + 1) / total; group++) {
        uint64_t value = 0;
        for (size_t i = group * GROUP_BYTES; i < (group + 1) * GROUP_BYTES; i++)
            value = value << 8 | (i < records->length ? records->bytes[i] : 0);
        digits += snprintf(digits, GROUP_DIGITS + 1, "%0*" PRIu64, GROUP_DIGITS, value);
    }
}

static bool is_dark(const struct qr_code *code, unsigned row, unsigned column)
{
    return row < code->side && column < code->side && code->dark[row][column];
}

/* Paints the light modules, in runs, on a black screen. */
static void draw(const struct qr_code *code, struct screen_square area)
{
    unsigned modules = code->side + 2 * QUIET_MODULES;
    unsigned scale = area.side / modules, margin = (area.side - scale * modules) / 2;
    for (unsigned row = 0; row < modules; row++) {
        for (unsigned start = 0, end = 0; start < modules; start = end) {
            bool dark = is_dark(code, row - QUIET_MODULES, start - QUIET_MODULES);
            while (end < modules && is_dark(code, row - QUIET_MODULES, end - QUIET_MODULES) == dark)
                end++;
            if (!dark)
                framebuffer_fill(area.x + margin + start * scale, area.y + margin + row * scale,
                                 (end - start) * scale, scale, true);
        }
    }
}

void console_show_codes(void (*wait)(uint64_t ns), unsigned rounds)
{
    static struct packed_records records;
    if (!records.length)
        records = archive_pack();
    struct screen_square area = screen_picture_area();
    unsigned total = codes_for(&records, area);
    if (!total || area.side < USUAL_SIDE + 2 * QUIET_MODULES)
        return;
    const char *caveat = records.overflowed ? " Later records did not fit." : "";
    /* Each round has another mask, so a pattern that troubles a camera or reader is not final. */
    for (unsigned round = 0; round < rounds; round++) {
        console_status("Next: %u QR code%s to photograph for idlebench scan.%s", total,
                       total == 1 ? "" : "s", caveat);
        summary_show();
        wait(SUMMARY_S * NS_PER_S);
        screen_clear();
        for (unsigned index = 0; index < total; index++) {
            char digits[QR_MAX_DIGITS + 1];
            struct qr_code code;
            spell(&records, index, total, digits);
            qr_encode(&code, digits, round % QR_MASKS);
            draw(&code, area);
            console_status("%32s %u of %u, run %08" PRIx32, "Code", index + 1, total,
                           records.checksum);
            wait(CODE_S * NS_PER_S);
            framebuffer_fill(area.x, area.y, area.side, area.side, false);
        }
    }
}
