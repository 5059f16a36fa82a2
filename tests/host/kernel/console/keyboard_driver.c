/*
 * The keyboard's code on a model of an 8042. The arguments are the controller's quirk, its settings
 * as firmware left them, and in hex the bytes that come before the start and after it, each with
 * its status flags in front. Prints the state, the time that the start took, and the keys.
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/console/keys/keyboard.h"
#include "kernel/hw.h"
#include "kernel/time/clock.h"

enum { KEYBOARD_OFF = 0x10, TRANSLATES = 0x40, MOUSE = 0x2000, NO_REPLY = 0x40FE };

static const char *quirk;
static unsigned settings, code_set = 2, busy_reads, writes;
static bool is_scanning = true, is_choosing_set;
static int buffer = -1; /* flags and byte */
static uint64_t now_ns, next_byte_ns;
static unsigned line[512], queued, delivered; /* from the devices, a byte every 3 ms */

static bool is(const char *name)
{
    return strcmp(quirk, name) == 0;
}

void clock_delay(uint64_t ns)
{
    now_ns += ns;
}

static void queue(unsigned byte)
{
    assert(queued < COUNT_OF(line));
    line[queued++] = byte;
}

static void fill_buffer(void)
{
    if (buffer >= 0 || now_ns < next_byte_ns)
        return;
    if (delivered < queued && !(settings & KEYBOARD_OFF))
        buffer = (int)line[delivered++];
    else if (is("moving-mouse"))
        buffer = MOUSE | 0x13;
    next_byte_ns = now_ns + 3 * NS_PER_MS;
}

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    assert(bytes == 1 && (port == 0x60 || port == 0x64));
    if (is("absent") || is("zeros"))
        return is("absent") ? 0xFF : 0;
    if (is("busy") || is("full"))
        return is("busy") ? 0x16 : 0x15;
    if (port == 0x60) {
        int byte = buffer;
        assert(byte >= 0);
        buffer = -1;
        return byte & 0xFF;
    }
    fill_buffer();
    busy_reads -= busy_reads > 0;
    return 0x14 | (busy_reads ? 2 : 0) | (buffer < 0 ? 0 : buffer >> 8 | 1);
}

static void tell_keyboard(uint8_t byte)
{
    assert(is_choosing_set || byte == 0xF0 || byte == 0xF4);
    if (is_choosing_set)
        code_set = byte;
    is_choosing_set = byte == 0xF0 && !is("unplugged");
    is_scanning |= byte == 0xF4;
    queue(is("unplugged") ? NO_REPLY : 0xFA);
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    assert(bytes == 1 && !busy_reads && !is("busy"));
    writes++;
    if (is("zeros"))
        return;
    busy_reads = 3;
    if (port == 0x60) {
        tell_keyboard(value);
    } else if (value == 0x20) {
        buffer = is("emulated") ? buffer : (int)settings;
    } else {
        assert(port == 0x64 && (value == 0xAD || value == 0xAE));
        settings = value == 0xAD ? settings | KEYBOARD_OFF : settings & ~KEYBOARD_OFF;
    }
}

static void type(char *bytes)
{
    for (char *word = strtok(bytes, " "); word && is_scanning; word = strtok(NULL, " "))
        queue(strtoul(word, NULL, 16));
}

int main(int argc, char **argv)
{
    assert(argc == 5);
    quirk = argv[1];
    settings = strtoul(argv[2], NULL, 16);
    type(argv[3]);
    is_scanning = !is("asleep");
    code_set = is("set-1") ? 1 : 2;
    assert(!keyboard_has_byte() && buffer < 0);
    enum keyboard_state state = keyboard_start();
    printf("%d %u %" PRIu64 " ", state, writes, now_ns / NS_PER_MS);
    assert(code_set == 2);
    type(argv[4]);
    for (unsigned ms = 0; ms < 2000; ms++, now_ns += NS_PER_MS) {
        char letter = keyboard_has_byte() ? keyboard_read() : '\0';
        if (letter)
            putchar(letter);
    }
    return 0;
}
