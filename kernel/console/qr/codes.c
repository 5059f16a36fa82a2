/* docs/qr-codes.md describes what a code holds. */
#include "kernel/console/qr/codes.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernel/console/framebuffer.h"
#include "kernel/console/qr/archive.h"
#include "kernel/console/qr/encode.h"
#include "kernel/console/screen.h"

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

static struct packed_records packed;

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

struct codes codes_prepare(void)
{
    if (!packed.length)
        packed = archive_pack();
    struct screen_square area = screen_picture_area();
    bool has_room = area.side >= USUAL_SIDE + 2 * QUIET_MODULES;
    return (struct codes){.count = has_room ? codes_for(&packed, area) : 0,
                          .checksum = packed.checksum,
                          .overflowed = packed.overflowed};
}

void codes_draw(unsigned index, unsigned round)
{
    char digits[QR_MAX_DIGITS + 1];
    struct qr_code code;
    struct screen_square area = screen_picture_area();
    unsigned total = codes_for(&packed, area);
    if (index >= total)
        return;
    spell(&packed, index, total, digits);
    qr_encode(&code, digits, round % QR_MASKS);
    draw(&code, area);
}

void codes_erase(void)
{
    struct screen_square area = screen_picture_area();
    framebuffer_fill(area.x, area.y, area.side, area.side, false);
}
