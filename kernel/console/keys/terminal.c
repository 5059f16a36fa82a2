#include "kernel/console/keys/terminal.h"

#include <string.h>

#include "kernel/console/keys/keys.h"

/* Longer than a byte takes at 300 baud. */
#define GAP_POLLS (40 * NS_PER_MS / KEYS_POLL_NS)
#define DEAF_POLLS (500 * NS_PER_MS / KEYS_POLL_NS)

#define ESCAPE '\033'
#define DELETE '\177'

/* What follows ESC [ or ESC O, from a VT100, a VT220, xterm and rxvt. */
static const struct {
    const char *ending;
    char letter;
} sequences[] = {
    {"A", KEY_BACK},   {"D", KEY_BACK},    {"5~", KEY_BACK},   /* up, left, page up */
    {"B", KEY_NEXT},   {"C", KEY_NEXT},    {"6~", KEY_NEXT},   /* down, right, page down */
    {"H", KEY_TABLES}, {"1~", KEY_TABLES}, {"7~", KEY_TABLES}, /* home */
    {"F", KEY_ANSWER}, {"4~", KEY_ANSWER}, {"8~", KEY_ANSWER}, /* end */
};

void terminal_receive(struct terminal *terminal, int byte)
{
    terminal->quiet_polls = 0;
    if (terminal->deaf_polls || terminal->length == TERMINAL_BURST || byte <= 0 || byte > DELETE) {
        terminal->deaf_polls = DEAF_POLLS;
        terminal->length = 0;
        terminal->has_noise = true;
    } else {
        terminal->burst[terminal->length++] = (char)byte;
    }
}

/* An unknown one takes the rest with it: a terminal's report of its cursor ends in R. */
static char take_sequence(const char **text)
{
    const char *at = *text;
    if (!*at)
        return KEY_ANSWER;
    for (unsigned i = 0; (*at == '[' || *at == 'O') && i < COUNT_OF(sequences); i++) {
        size_t length = strlen(sequences[i].ending);
        if (strncmp(at + 1, sequences[i].ending, length) == 0) {
            *text += 1 + length;
            return sequences[i].letter;
        }
    }
    *text += strlen(at);
    return KEY_OTHER;
}

static char take_key(const char **text)
{
    char byte = *(*text)++;
    switch (byte) {
    case ESCAPE:
        return take_sequence(text);
    case '\r':
    case '\n':
        return KEY_ENTER;
    case ' ':
        return KEY_NEXT;
    case '\b':
    case DELETE:
        return KEY_BACK;
    default:
        byte |= 'a' - 'A';
        return byte >= 'a' && byte <= 'z' ? byte : KEY_OTHER;
    }
}

void terminal_end_poll(struct terminal *terminal, char letters[TERMINAL_BURST + 1])
{
    if (terminal->has_noise) {
        *letters++ = KEY_OTHER;
    } else if (terminal->deaf_polls) {
        terminal->deaf_polls--;
    } else if (terminal->length && terminal->quiet_polls++ == GAP_POLLS) {
        terminal->burst[terminal->length] = '\0';
        terminal->length = 0;
        for (const char *at = terminal->burst; *at;)
            *letters++ = take_key(&at);
    }
    terminal->has_noise = false;
    *letters = '\0';
}
