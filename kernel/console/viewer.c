#include "kernel/console/viewer.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "kernel/append.h"
#include "kernel/console/console.h"
#include "kernel/console/history.h"
#include "kernel/console/keys/keyboard.h"
#include "kernel/console/keys/keys.h"
#include "kernel/console/qr/codes.h"
#include "kernel/console/screen.h"
#include "kernel/console/serial.h"
#include "kernel/log/summary.h"

#define ANSWER_S 12
#define CODE_S 4
/* A stray byte must not stop the codes for good on a machine that has no keyboard. */
#define HELD_S 600
#define QUESTION_S 30
#define TERMINAL_ROWS 23 /* and the status line */

/* Too long for noise to spell, and its letters are in the same places on most keyboards. */
#define CONSENT "sure"

static struct viewer_setup setup;
static struct codes codes;
static enum keyboard_state keyboard;

/* The views are numbered: the pages, then the answer, then the codes. */
static unsigned pages, view, rounds_done;
static bool is_held, is_cut, shows_code;
static unsigned polls_left; /* until the view moves on by itself */

/* Only the keyboard or port that asked to leave can consent, or call it off. */
static struct {
    struct key key; /* KEY_NONE while there is no question */
    unsigned typed;
} question;

static bool has_keys(void)
{
    return keyboard != KEYBOARD_NO_CONTROLLER || serial_count();
}

static unsigned page_height(void)
{
    return screen_rows() > 1 ? screen_rows() : TERMINAL_ROWS;
}

static void describe_view(char (*text)[2 * CONSOLE_COLUMNS])
{
    if (view < pages)
        APPEND(*text, "Page %u of %u.", view + 1, pages);
    else if (view > pages)
        APPEND(*text, "Code %u of %u for idlebench scan, run %08" PRIx32, view - pages, codes.count,
               codes.checksum);
    else if (codes.count)
        APPEND(*text, "Next: %u QR code%s%s", codes.count, codes.count == 1 ? "" : "s",
               codes.overflowed ? ", log cut short." : " to photograph.");
    else
        APPEND(*text, is_cut && has_keys() ? "[B]ack has the whole answer." : "The answer.");
}

static void name_keys(char (*text)[2 * CONSOLE_COLUMNS])
{
    const char *pace = !codes.count ? "" : is_held ? " [G]o on" : " [H]old";
    const char *to_codes = codes.count ? " [C]odes" : "";
    if (view > pages) {
        APPEND(*text, " [N]ext [B]ack%s [A]nswer", pace);
        return;
    }
    if (view < pages)
        APPEND(*text, " [N]ext [B]ack [A]nswer%s", to_codes);
    else
        APPEND(*text, " [T]ables%s%s", to_codes, pace);
    APPEND(*text, " [R]eboot%s", setup.can_power_off ? " [P]ower off" : "");
}

static void show_status(void)
{
    char text[2 * CONSOLE_COLUMNS] = "";
    if (question.key.letter) {
        APPEND(text, "%s? Unsaved results are lost. Type " CONSENT " and Enter, or Esc: %.*s",
               question.key.letter == KEY_REBOOT ? "Reboot" : "Power off", (int)question.typed,
               CONSENT);
    } else {
        describe_view(&text);
        if (has_keys())
            name_keys(&text);
    }
    console_status("%s", text);
}

static void show_answer(void)
{
    summary_show();
    if (screen_has_room() && keyboard != KEYBOARD_ANSWERS)
        screen_put_row(
            keyboard == KEYBOARD_SILENT
                ? "No PS/2 keyboard answers. A USB keyboard works only if firmware emulates one."
                : "No keyboard is read: this machine has no PS/2 controller, or safe=on is set.");
}

static void show_view(void)
{
    if (shows_code)
        codes_erase();
    shows_code = view > pages;
    screen_clear();
    if (view < pages)
        history_write_page(view, page_height(), screen_put_row);
    else if (view == pages)
        show_answer();
    else
        codes_draw(view - pages - 1, rounds_done);
}

static void send_view(void)
{
    if (view > pages)
        return;
    console_write_row("");
    if (view < pages)
        history_write_page(view, page_height(), console_write_row);
    else
        summary_write(console_write_row, SUMMARY_ROWS);
}

static void restart_timer(void)
{
    unsigned seconds = question.key.letter ? QUESTION_S
                       : is_held           ? HELD_S
                       : view == pages     ? ANSWER_S
                                           : CODE_S;
    polls_left = seconds * (NS_PER_S / KEYS_POLL_NS);
}

static void step_on(void)
{
    if (view < pages + codes.count) {
        view++;
    } else {
        view = codes.count ? pages : 0;
        rounds_done++;
    }
}

static void time_out(void)
{
    if (question.key.letter) {
        question.key.letter = KEY_NONE;
    } else if (codes.count) {
        is_held = false;
        view = MAX(view, pages);
        step_on();
    }
}

/* False if the key means nothing now. */
static bool obey(struct key key)
{
    switch (key.letter) {
    case KEY_NEXT:
        step_on();
        break;
    case KEY_BACK:
        view = view ? view - 1 : pages;
        break;
    case KEY_TABLES:
        view = 0;
        break;
    case KEY_ANSWER:
        view = pages;
        break;
    case KEY_CODES:
        view = codes.count ? pages + 1 : view;
        break;
    case KEY_HOLD:
        break;
    case KEY_GO_ON:
        view = codes.count ? MAX(view, pages) : view;
        is_held = false;
        return true;
    case KEY_POWER_OFF:
    case KEY_REBOOT:
        if (key.letter == KEY_POWER_OFF && !setup.can_power_off)
            return false;
        question.key = key;
        question.typed = 0;
        return true;
    default:
        return false;
    }
    is_held = true;
    return true;
}

/* True once consent is complete. A terminal that sends whole lines puts an Enter before it. */
static bool hear_consent(char letter)
{
    if (letter == (CONSENT "\n")[question.typed])
        return ++question.typed > strlen(CONSENT);
    if (letter != KEY_ENTER || question.typed)
        question.key.letter = KEY_NONE;
    return false;
}

/* Takes every key that waits before it draws, which can be slow. True to leave. */
static bool take_keys(void)
{
    unsigned old_view = view;
    bool has_acted = false, is_wanted_on_serial = false;
    for (struct key key = keys_take(); key.letter; key = keys_take()) {
        if (!question.key.letter) {
            bool is_obeyed = obey(key);
            has_acted |= is_obeyed;
            /* Enter is what people press on connecting to a console that shows nothing. */
            is_wanted_on_serial |= key.source != FROM_KEYBOARD && !question.key.letter &&
                                   (is_obeyed || key.letter == KEY_ENTER);
        } else if (key.source == question.key.source) {
            has_acted = true;
            if (hear_consent(key.letter))
                return true;
        }
    }
    if (view != old_view)
        show_view();
    if (is_wanted_on_serial)
        send_view();
    if (has_acted)
        restart_timer();
    if (has_acted || is_wanted_on_serial)
        show_status();
    return false;
}

static void keep_row(const char *row)
{
    while (*row)
        history_put(*row++);
    history_put('\n');
}

static void drop_row(const char *row)
{
    (void)row;
}

/* Once only, so that a fault in it leaves the codes to be shown. */
static void prepare(void)
{
    static bool is_prepared;
    if (is_prepared)
        return;
    is_prepared = true;
    is_cut = !summary_write(drop_row, screen_rows() ? screen_rows() : SUMMARY_ROWS);
    if (is_cut) {
        keep_row("");
        summary_write(keep_row, UINT_MAX);
    }
    if (setup.may_read_keyboard)
        keyboard = keyboard_start();
}

enum done_action viewer_run(const struct viewer_setup *the_setup)
{
    setup = *the_setup;
    codes = codes_prepare();
    if (setup.rounds && !codes.count)
        return DONE_HALT;
    prepare();
    keys_start(setup.wait);
    view = pages = history_pages(page_height());
    rounds_done = 0;
    is_held = false;
    question.key.letter = KEY_NONE;
    show_view();
    show_status();
    restart_timer();
    while (codes.count || has_keys()) {
        setup.wait(KEYS_POLL_NS);
        keys_poll();
        polls_left--;
        if (take_keys()) {
            view = pages;
            show_view();
            console_status("%s", "");
            console_flush();
            return question.key.letter == KEY_REBOOT ? DONE_REBOOT : DONE_POWEROFF;
        }
        if (polls_left)
            continue;
        unsigned old_view = view;
        time_out();
        if (view != old_view)
            show_view();
        if (setup.rounds && rounds_done >= setup.rounds && view < old_view)
            break;
        show_status();
        restart_timer();
    }
    return DONE_HALT;
}
