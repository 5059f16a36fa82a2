/*
 * Video memory is uncached, and a 4K panel has 33 MB of it. So the screen remembers what it shows,
 * paints only the pixels that change, and scrolls a framebuffer by half its height at a time.
 */
#include "kernel/console/screen.h"

#include <string.h>

#include "kernel/console/console.h"
#include "kernel/console/font.h"
#include "kernel/console/framebuffer.h"
#include "kernel/hw.h"
#include "kernel/log/summary.h"

#define TEXT_ROWS 25
#define COLOUR_TEXT_ADDRESS 0xB8000
#define GREY_ON_BLACK 0x07
#define CRTC_INDEX_PORT 0x3D4
#define CRTC_CURSOR_OFF 0x200A /* bit 5 of register 0x0A */

static struct display text; /* kind is DISPLAY_TEXT if that is what there is */
static const struct font *font = fonts;
static unsigned scale = 1, left_margin;
static unsigned rows, row, column;
static char shown[SCREEN_MAX_ROWS + 1][CONSOLE_COLUMNS];

static void paint_changes(unsigned x, unsigned y, unsigned old, unsigned new)
{
    for (unsigned start = 0; start < font->width;) {
        unsigned end = start + 1;
        if ((old ^ new) & FONT_LEFTMOST >> start) {
            bool white = new &FONT_LEFTMOST >> start;
            while ((white ? new & ~old : old & ~new) & FONT_LEFTMOST >> end)
                end++;
            framebuffer_fill(x + start * scale, y, (end - start) * scale, scale, white);
        }
        start = end;
    }
}

static void show(unsigned y, unsigned x, char letter)
{
    char old = shown[y][x];
    if (old == letter)
        return;
    shown[y][x] = letter;
    if (text.kind == DISPLAY_TEXT) {
        uint8_t cell[] = {letter, GREY_ON_BLACK};
        if (x < text.width)
            hw_memory_write(text.address + (uint64_t)y * text.pitch + x * 2, cell, sizeof cell);
        return;
    }
    const uint16_t *from = &font->rows[(old - ' ') * font->height],
                   *to = &font->rows[(letter - ' ') * font->height];
    for (unsigned line = 0; line < font->height; line++)
        paint_changes(left_margin + x * font->width * scale, (y * font->height + line) * scale,
                      from[line], to[line]);
}

static void scroll(unsigned by)
{
    for (unsigned y = 0; y < rows; y++)
        for (unsigned x = 0; x < CONSOLE_COLUMNS; x++)
            show(y, x, y + by < rows ? shown[y + by][x] : ' ');
}

static void start_text(const struct display *display)
{
    text = *display;
    if (!text.address || !text.width || text.height < 2 || text.pitch / 2 < text.width)
        text = (struct display){.kind = DISPLAY_TEXT,
                                .address = COLOUR_TEXT_ADDRESS,
                                .pitch = CONSOLE_COLUMNS * 2,
                                .width = CONSOLE_COLUMNS,
                                .height = TEXT_ROWS};
    if (text.address == COLOUR_TEXT_ADDRESS)
        hw_port_write(CRTC_INDEX_PORT, 2, CRTC_CURSOR_OFF);
    rows = MIN(text.height - 1, SCREEN_MAX_ROWS);
    memset(shown, 0, sizeof shown); /* No character, so that every cell is written. */
    screen_clear();
    screen_status("");
}

/* The largest letters that leave room for the answer and the status line, or else the smallest. */
static void choose_font(const struct display *display)
{
    for (const struct font *each = fonts; each->rows; each++) {
        unsigned times = MIN(display->width / (CONSOLE_COLUMNS * each->width),
                             display->height / ((SUMMARY_ROWS + 1) * each->height));
        if (each->height * times >= font->height * scale) {
            font = each;
            scale = times;
        }
    }
}

static void start_framebuffer(const struct display *display)
{
    if (display->height < 2 * font->height || !framebuffer_start(display))
        return;
    choose_font(display);
    unsigned line_width = CONSOLE_COLUMNS * font->width * scale;
    left_margin = display->width > line_width ? (display->width - line_width) / 2 : 0;
    rows = MIN(display->height / (font->height * scale) - 1, SCREEN_MAX_ROWS);
    memset(shown, ' ', sizeof shown);
    framebuffer_fill(0, 0, display->width, display->height, false);
}

void screen_start(const struct display *display)
{
    if (!rows && display->kind == DISPLAY_TEXT)
        start_text(display);
    if (!rows && display->kind == DISPLAY_FRAMEBUFFER)
        start_framebuffer(display);
}

unsigned screen_rows(void)
{
    return rows;
}

bool screen_has_room(void)
{
    return row < rows;
}

void screen_put(char letter)
{
    if (!rows)
        return;
    /* Only when there is more to show, so that a full screen keeps its first line. */
    if (row == rows) {
        unsigned by = text.kind == DISPLAY_TEXT ? 1 : (rows + 1) / 2;
        scroll(by);
        row -= by;
    }
    if (letter == '\n') {
        row++;
        column = 0;
    } else if (column < CONSOLE_COLUMNS) {
        show(row, column++, letter);
    }
}

void screen_put_row(const char *letters)
{
    while (*letters)
        screen_put(*letters++);
    screen_put('\n');
}

void screen_status(const char *status)
{
    for (unsigned x = 0; rows && x < CONSOLE_COLUMNS; x++)
        show(rows, x, *status && *status != '\n' ? *status++ : ' ');
}

void screen_clear(void)
{
    scroll(rows);
    row = column = 0;
}

struct screen_square screen_picture_area(void)
{
    unsigned side = MIN(framebuffer_width(), rows * font->height * scale);
    unsigned margin = side / 40;
    return (struct screen_square){
        .x = (framebuffer_width() - side) / 2 + margin, .y = margin, .side = side - 2 * margin};
}
