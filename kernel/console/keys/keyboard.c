/* Registers, commands and scan codes are as in Linux's i8042.h, i8042.c and atkbd.c. */
#include "kernel/console/keys/keyboard.h"

#include "kernel/console/keys/keys.h"
#include "kernel/hw.h"
#include "kernel/time/clock.h"

enum { DATA_PORT = 0x60, STATUS_PORT = 0x64, COMMAND_PORT = 0x64 };
enum { HAS_BYTE = 0x01, BUSY = 0x02, FROM_MOUSE = 0x20, NO_DEVICE = 0xFF };
/* To the controller. */
enum { READ_SETTINGS = 0x20, DISABLE_KEYBOARD = 0xAD, ENABLE_KEYBOARD = 0xAE };
#define SETTING_TRANSLATE 0x40
/* To the keyboard, and from it. */
enum { CHOOSE_SET = 0xF0, START_SCANNING = 0xF4 };
enum { EXTENDED = 0xE0, SET_2_RELEASE = 0xF0, SET_1_RELEASE_BIT = 0x80, ACKNOWLEDGE = 0xFA };

#define NOTHING (-1)
#define STEP_NS (50 * NS_PER_US)
#define CONTROLLER_WAIT_NS (500 * NS_PER_MS)
/* A keyboard replies within 20 ms, and firmware hands over a USB keyboard's bytes on a timer. */
#define QUIET_NS (50 * NS_PER_MS)
#define MOST_STALE_BYTES 256

enum { SET_1, SET_2 };

/* Letters whose place is the same on QWERTY, QWERTZ and AZERTY, and A in both of its places. */
static const struct {
    uint8_t codes[2];
    char letter;
    bool may_be_extended; /* otherwise that is another key, such as one for the volume */
} keys[] = {
    {{0x1E, 0x1C}, 'a', false},        {{0x10, 0x15}, 'a', false},
    {{0x30, 0x32}, 'b', false},        {{0x2E, 0x21}, 'c', false},
    {{0x12, 0x24}, 'e', false},        {{0x22, 0x34}, 'g', false},
    {{0x23, 0x33}, 'h', false},        {{0x31, 0x31}, 'n', false},
    {{0x19, 0x4D}, 'p', false},        {{0x13, 0x2D}, 'r', false},
    {{0x1F, 0x1B}, 's', false},        {{0x14, 0x2C}, 't', false},
    {{0x16, 0x3C}, 'u', false},        {{0x1C, 0x5A}, KEY_ENTER, true},
    {{0x39, 0x29}, KEY_NEXT, false},   /* space */
    {{0x4D, 0x74}, KEY_NEXT, true},    /* right */
    {{0x50, 0x72}, KEY_NEXT, true},    /* down */
    {{0x51, 0x7A}, KEY_NEXT, true},    /* page down */
    {{0x0E, 0x66}, KEY_BACK, false},   /* backspace */
    {{0x4B, 0x6B}, KEY_BACK, true},    /* left */
    {{0x48, 0x75}, KEY_BACK, true},    /* up */
    {{0x49, 0x7D}, KEY_BACK, true},    /* page up */
    {{0x47, 0x6C}, KEY_TABLES, true},  /* home */
    {{0x4F, 0x69}, KEY_ANSWER, true},  /* end */
    {{0x01, 0x76}, KEY_ANSWER, false}, /* escape */
    {{0x2A, 0x12}, KEY_NONE, true},    /* left shift */
    {{0x36, 0x59}, KEY_NONE, true},    /* right shift */
    {{0x3A, 0x58}, KEY_NONE, false},   /* caps lock */
};

static bool is_started, is_extended, is_release;
static unsigned code_set;

static uint8_t status(void)
{
    return hw_port_read(STATUS_PORT, 1);
}

static bool send(uint16_t port, uint8_t byte)
{
    for (unsigned steps = CONTROLLER_WAIT_NS / STEP_NS; status() & BUSY; steps--) {
        if (!steps)
            return false;
        clock_delay(STEP_NS);
    }
    hw_port_write(port, 1, byte);
    return true;
}

/*
 * A mouse shares the one buffer, so its bytes must be taken too. As in Linux on x86, the flags for
 * parity and timeout are ignored: some controllers raise them falsely.
 */
static int take_byte(void)
{
    uint8_t flags = status();
    if (!(flags & HAS_BYTE))
        return NOTHING;
    clock_delay(STEP_NS); /* Old controllers raise the flag before the byte is there. */
    uint8_t byte = hw_port_read(DATA_PORT, 1);
    return flags & FROM_MOUSE ? NOTHING : byte;
}

static int receive(uint64_t ns)
{
    for (unsigned steps = ns / NS_PER_MS; steps; steps--) {
        int byte = take_byte();
        if (byte != NOTHING)
            return byte;
        clock_delay(NS_PER_MS);
    }
    return NOTHING;
}

/* Throws bytes away until none comes. KEYBOARD_NO_CONTROLLER if they never end. */
static enum keyboard_state drain(void)
{
    enum keyboard_state state = KEYBOARD_SILENT;
    for (unsigned i = 0; i < MOST_STALE_BYTES; i++) {
        int byte = receive(QUIET_NS);
        if (byte == NOTHING)
            return state;
        if (byte == ACKNOWLEDGE)
            state = KEYBOARD_ANSWERS;
    }
    return KEYBOARD_NO_CONTROLLER;
}

static enum keyboard_state send_and_drain(uint16_t port, uint8_t byte)
{
    return send(port, byte) ? drain() : KEYBOARD_NO_CONTROLLER;
}

/* It leaves translation as it is, as Linux does: some laptops' firmware depends on that. */
enum keyboard_state keyboard_start(void)
{
    /* With the keyboard held off, no key can pass for the settings. */
    if (status() == NO_DEVICE || !drain() || !send_and_drain(COMMAND_PORT, DISABLE_KEYBOARD) ||
        !send(COMMAND_PORT, READ_SETTINGS))
        return KEYBOARD_NO_CONTROLLER;
    int settings = receive(CONTROLLER_WAIT_NS);
    code_set = settings == NOTHING || settings & SETTING_TRANSLATE ? SET_1 : SET_2;
    if (!send_and_drain(COMMAND_PORT, ENABLE_KEYBOARD))
        return KEYBOARD_NO_CONTROLLER;
    if (code_set == SET_2 && send_and_drain(DATA_PORT, CHOOSE_SET) == KEYBOARD_ANSWERS)
        send_and_drain(DATA_PORT, 2);
    enum keyboard_state state = send_and_drain(DATA_PORT, START_SCANNING);
    is_started = state != KEYBOARD_NO_CONTROLLER;
    return state;
}

bool keyboard_has_byte(void)
{
    uint8_t flags = is_started ? status() : NO_DEVICE;
    return flags != NO_DEVICE && flags & HAS_BYTE;
}

static char letter_of(int code)
{
    for (unsigned i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].codes[code_set] == code && (keys[i].may_be_extended || !is_extended))
            return keys[i].letter;
    return KEY_OTHER;
}

char keyboard_read(void)
{
    int byte = take_byte();
    char letter = KEY_NONE;
    if (byte == EXTENDED) {
        is_extended = true;
    } else if (code_set == SET_2 && byte == SET_2_RELEASE) {
        is_release = true;
    } else if (byte != NOTHING) {
        /* In either set, what has this bit is no press of a key that means anything. */
        if (!is_release && !(byte & SET_1_RELEASE_BIT))
            letter = letter_of(byte);
        is_extended = is_release = false;
    }
    return letter;
}
