#include "kernel/console/keys/keys.h"

#include "kernel/console/keys/keyboard.h"
#include "kernel/console/keys/terminal.h"
#include "kernel/console/serial.h"

/* A BMC or an emulator hands over what it has held back once the UART has room. */
#define STALE_POLLS 5
/* The largest FIFO. A dead UART may claim to have more for ever. */
#define MOST_BYTES_PER_POLL 256

static struct terminal terminals[SERIAL_MAX_PORTS];
static struct key queue[32];
static unsigned added, taken;

static void add(char letter, int source)
{
    if (letter && added - taken < COUNT_OF(queue))
        queue[added++ % COUNT_OF(queue)] = (struct key){letter, source};
}

static void poll_serial(unsigned port)
{
    for (unsigned i = 0; i < MOST_BYTES_PER_POLL; i++) {
        int byte = serial_get(port);
        if (byte == UART_NOTHING)
            break;
        terminal_receive(&terminals[port], byte);
    }
    char letters[TERMINAL_BURST + 1];
    terminal_end_poll(&terminals[port], letters);
    for (const char *letter = letters; *letter; letter++)
        add(*letter, (int)port);
}

void keys_start(void (*wait)(uint64_t ns))
{
    for (unsigned port = 0; port < serial_count(); port++)
        terminals[port] = (struct terminal){.deaf_polls = STALE_POLLS};
    for (unsigned i = 0; i < STALE_POLLS; i++) {
        wait(KEYS_POLL_NS);
        keys_poll();
    }
    taken = added;
}

void keys_poll(void)
{
    for (unsigned i = 0; i < MOST_BYTES_PER_POLL && keyboard_has_byte(); i++)
        add(keyboard_read(), FROM_KEYBOARD);
    for (unsigned port = 0; port < serial_count(); port++)
        poll_serial(port);
}

struct key keys_take(void)
{
    return taken == added ? (struct key){.letter = KEY_NONE} : queue[taken++ % COUNT_OF(queue)];
}
