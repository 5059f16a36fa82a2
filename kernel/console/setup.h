/* Which consoles there are. boot/ describes them, and starts them before anything prints. */
#pragma once

#include "kernel/base.h"
#include "kernel/machine/firmware.h"

#define MAX_CHOSEN_UARTS 8

enum display_kind { DISPLAY_NONE, DISPLAY_TEXT, DISPLAY_FRAMEBUFFER };

/* The bits of a pixel that hold one colour. */
struct colour_field {
    uint8_t shift, width;
};

/*
 * What the loader says about the screen. A loader that says nothing on a BIOS machine has left
 * text: give DISPLAY_TEXT with the other fields 0, which stands for 80x25 at 0xB8000.
 */
struct display {
    enum display_kind kind;
    uint64_t address;
    uint32_t pitch;         /* bytes from one row to the next */
    uint32_t width, height; /* in pixels, or in characters for text */
    uint8_t depth;          /* bits per pixel */
    bool indexed;           /* pixels are palette entries, and the colour fields are unused */
    struct colour_field red, green, blue;
    uint8_t darkest, brightest; /* the palette entries for black and white */
};

/* A 16550 that the user named. */
struct uart_choice {
    int com;              /* 0 to 3 for ttyS0 to ttyS3; -1 when `address` is given */
    uint8_t space;        /* SPACE_PORT or SPACE_MEMORY */
    uint8_t access_bytes; /* 1, or 4 for mmio32; also the distance between registers */
    uint64_t address;
    uint32_t baud;        /* 0: not given */
    uint8_t line_control; /* data bits and parity, as the 16550 encodes them */
};

/* The console= options. All zero means that there were none: use every console found. */
struct console_choice {
    bool screen;
    unsigned uart_count;
    struct uart_choice uarts[MAX_CHOSEN_UARTS];
};

#define CONSOLE_CHOICES                                                                            \
    "tty0, ttyS0 to ttyS3 as in ttyS1,9600n8, or uart,io|mmio|mmio32,ADDRESS[,BAUD]"

/* Adds the value of one console= option, in any letter case. False, and no change, if it is bad. */
bool console_choice_parse(struct console_choice *choice, const char *value);

/* Call once. It allocates memory. `spcr` has address 0 where firmware names no console. */
void console_start(const struct console_choice *choice, const struct display *display,
                   const struct firmware_console *spcr);
