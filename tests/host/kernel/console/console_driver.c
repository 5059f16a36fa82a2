/*
 * The consoles on a model of UARTs and video memory. Takes one command a line, and ends by
 * printing what the devices received. A driver that misuses a device aborts.
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/console/console.h"
#include "kernel/console/qr/encode.h"
#include "kernel/console/setup.h"
#include "kernel/console/viewer.h"
#include "kernel/hw.h"
#include "kernel/log/summary.h"
#include "kernel/memory.h"

static struct model_uart {
    uint64_t address;
    unsigned stride; /* 0 for a port */
    unsigned fifo_size, waiting, stuck_for;
    uint8_t registers[8], divisor[2];
    char sent[1 << 16], received[1 << 16];
    size_t sent_length, received_length, taken, echoed;
    unsigned echo_rate; /* bytes that come back in each wait */
    uint8_t errors;
} uarts[8];
static unsigned uart_count;

enum { ECHO = 256 };
static unsigned empty_bus = 0xFF; /* what a port without a device reads as */
static uint8_t last_written, bios_area[0x500];
static uint64_t now_ns, next_command_ns;
static uint64_t reads, stray_writes, video_bytes;

static struct console_choice choice;
static struct firmware_console spcr;
static struct display display;
static uint8_t *video;

static struct model_uart *find_uart(uint64_t address, unsigned stride, unsigned *index)
{
    for (struct model_uart *uart = uarts; uart < uarts + uart_count; uart++) {
        *index = (address - uart->address) / MAX(stride, 1);
        if (address - uart->address < 8 * MAX(uart->stride, 1)) {
            assert(uart->stride == stride);
            return uart;
        }
    }
    return NULL;
}

/* One byte leaves for each look at the line status. */
static uint8_t bus_read(uint64_t address, unsigned stride)
{
    unsigned index;
    struct model_uart *uart = find_uart(address, stride, &index);
    reads++;
    if (!uart)
        return empty_bus == ECHO ? last_written : empty_bus;
    if (index < 2 && uart->registers[3] & 0x80)
        return uart->divisor[index];
    if (index == 2)
        return uart->fifo_size > 1 && uart->registers[2] & 1 ? 0xC1 : 0x01;
    if (index == 0)
        return assert(uart->taken < uart->received_length), uart->received[uart->taken++];
    if (index != 5)
        return uart->registers[index];
    if (uart->stuck_for) {
        uart->stuck_for--;
        return 0;
    }
    uart->waiting -= uart->waiting > 0;
    uint8_t input = uart->errors | (uart->taken < uart->received_length);
    uart->errors = 0;
    return input | (uart->waiting > 1 ? 0 : uart->waiting ? 0x20 : 0x60);
}

static void bus_write(uint64_t address, unsigned stride, uint8_t value)
{
    unsigned index;
    struct model_uart *uart = find_uart(address, stride, &index);
    last_written = value;
    if (!uart) {
        stray_writes++;
    } else if (index < 2 && uart->registers[3] & 0x80) {
        assert(!uart->sent_length);
        uart->divisor[index] = value;
    } else if (index == 0) {
        assert(uart->waiting <= (uart->registers[2] & 1 ? uart->fifo_size : 1));
        assert(uart->sent_length < sizeof uart->sent);
        uart->waiting++;
        uart->sent[uart->sent_length++] = (char)value;
    } else {
        uart->registers[index] = value;
    }
}

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    assert(bytes == 1);
    return bus_read(port, 0);
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    if (bytes == 1)
        bus_write(port, 0, value);
}

uint32_t hw_mmio_read(uint64_t address, unsigned bytes)
{
    return bus_read(address, bytes);
}

void hw_mmio_write(uint64_t address, unsigned bytes, uint32_t value)
{
    bus_write(address, bytes, value);
}

bool hw_memory_read(uint64_t address, void *buffer, size_t length)
{
    assert(address + length <= sizeof bios_area);
    memcpy(buffer, bios_area + address, length);
    return true;
}

bool hw_memory_write(uint64_t address, const void *buffer, size_t length)
{
    memcpy(video + (address - display.address), buffer, length);
    video_bytes += length;
    return true;
}

static uint64_t number(void)
{
    return strtoull(strtok(NULL, " \n"), NULL, 0);
}

/* Text comes in hex after an 'x'. */
static const char *text(void)
{
    char *word = strtok(NULL, " \n"), *to = word;
    for (const char *at = word + 1; *at; at += 2)
        *to++ = (char)strtoul((char[]){at[0], at[1], 0}, NULL, 16);
    *to = 0;
    return word;
}

static void add_uart(void)
{
    struct model_uart *uart = &uarts[uart_count++];
    uart->address = number();
    uart->stride = number();
    uart->fifo_size = number();
    uart->divisor[0] = number();
    uart->registers[3] = number();
}

static void add_display(void)
{
    display.kind = number();
    display.address = number();
    display.pitch = number();
    display.width = number();
    display.height = number();
    display.depth = number();
    display.indexed = display.depth == 8;
    display.darkest = 16;
    display.brightest = 15;
    struct colour_field *fields[] = {&display.red, &display.green, &display.blue};
    for (unsigned i = 0; i < COUNT_OF(fields); i++) {
        fields[i]->shift = number();
        fields[i]->width = number();
    }
    video = malloc((size_t)display.pitch * display.height);
    memset(video, 0x55, (size_t)display.pitch * display.height);
}

static void receive(struct model_uart *uart, const char *bytes, size_t length)
{
    assert(uart->received_length + length <= sizeof uart->received);
    memcpy(uart->received + uart->received_length, bytes, length);
    uart->received_length += length;
}

static bool build_machine(const char *command)
{
    if (!strcmp(command, "uart")) {
        add_uart();
    } else if (!strcmp(command, "display")) {
        add_display();
    } else if (!strcmp(command, "memory")) {
        static uint8_t ram[32 << 20];
        memory_add((uintptr_t)ram, number());
    } else if (!strcmp(command, "bus")) {
        empty_bus = number();
    } else if (!strcmp(command, "stick")) {
        uarts[0].stuck_for = number();
    } else if (!strcmp(command, "receive")) {
        struct model_uart *uart = &uarts[number()];
        const char *bytes = text();
        receive(uart, bytes, strlen(bytes));
    } else if (!strcmp(command, "errors")) {
        uarts[0].errors = number();
    } else if (!strcmp(command, "echo")) {
        uarts[0].echo_rate = number();
    } else if (!strcmp(command, "bios")) {
        uint16_t address = number(), value = number();
        memcpy(bios_area + address, &value, sizeof value);
    } else if (!strcmp(command, "spcr")) {
        spcr.base.space = number();
        spcr.base.address = number();
        spcr.base.access_size = number();
        spcr.baud = number();
    } else {
        return false;
    }
    return true;
}

static void print_code(void)
{
    struct qr_code code;
    unsigned mask = number();
    qr_encode(&code, text(), mask);
    printf("code ");
    for (unsigned i = 0; i < code.side * code.side; i++)
        putchar('0' + code.dark[i / code.side][i % code.side]);
    printf("\n");
}

static void print_hex(const void *bytes, size_t length)
{
    putchar('x');
    for (const uint8_t *at = bytes; length--; at++) {
        putchar_unlocked("0123456789abcdef"[*at >> 4]);
        putchar_unlocked("0123456789abcdef"[*at & 15]);
    }
    putchar('\n');
}

static void report(void)
{
    console_flush();
    for (const struct model_uart *uart = uarts; uart < uarts + uart_count; uart++) {
        assert(!uart->waiting || uart->stuck_for);
        printf("uart %" PRIu64 " %d %d ", uart->address, uart->divisor[0] | uart->divisor[1] << 8,
               uart->registers[3]);
        print_hex(uart->sent, uart->sent_length);
    }
    printf("reads %" PRIu64 "\nstray_writes %" PRIu64 "\nvideo_bytes %" PRIu64 "\nvideo\n", reads,
           stray_writes, video_bytes);
    if (video)
        fwrite(video, display.pitch, display.height, stdout);
}

static _Noreturn void finish(void)
{
    report();
    exit(0);
}

/* Adds a frame to the report every four seconds, until the answer comes round again. */
static void take_frame(uint64_t ns)
{
    static uint8_t *answer;
    size_t size = (size_t)display.pitch * display.height;
    now_ns += ns;
    if (now_ns == 10 * NS_PER_S) {
        report();
        answer = memcpy(malloc(size), video, size);
    } else if (answer && now_ns % (4 * NS_PER_S) == 2 * NS_PER_S) {
        fwrite(video, 1, size, stdout);
        if (!memcmp(answer, video, size))
            exit(0);
    }
}

static void take_command(void);

/* Time passes only here, and the commands after "view" are taken as it does. */
static void follow_script(uint64_t ns)
{
    now_ns += ns;
    size_t length = MIN(uarts[0].echo_rate, uarts[0].sent_length - uarts[0].echoed);
    receive(&uarts[0], uarts[0].sent + uarts[0].echoed, length);
    uarts[0].echoed += length;
    while (now_ns >= next_command_ns)
        take_command();
}

static void use_console(const char *command)
{
    if (!strcmp(command, "option")) {
        printf("accepted %d\n", console_choice_parse(&choice, text()));
    } else if (!strcmp(command, "start")) {
        console_start(&choice, &display, &spcr);
    } else if (!strcmp(command, "print")) {
        console_printf("%s", text());
    } else if (!strcmp(command, "status")) {
        console_status("%s", text());
    } else if (!strcmp(command, "data")) {
        const char *data = text();
        console_write_data(data, strlen(data));
    } else if (!strcmp(command, "encode")) {
        print_code();
    } else if (!strcmp(command, "codes")) {
        viewer_run(&(struct viewer_setup){.wait = take_frame});
    } else if (!strcmp(command, "view")) {
        struct viewer_setup setup = {.wait = follow_script, .rounds = number()};
        setup.can_power_off = number();
        enum done_action asked = viewer_run(&setup);
        printf("asked %d\nelapsed_ms %" PRIu64 "\n", asked, now_ns / NS_PER_MS);
        finish();
    } else if (!strcmp(command, "sleep")) {
        next_command_ns = now_ns + number() * NS_PER_MS;
    } else if (!strcmp(command, "look")) {
        printf("look ");
        print_hex(video, (size_t)display.pitch * display.height);
    } else if (!strcmp(command, "add")) {
        enum summary_section section = number();
        summary_add(section, "%s", text());
    } else {
        assert(!strcmp(command, "summary"));
        summary_print();
    }
}

static void take_command(void)
{
    static char line[1 << 16];
    if (!fgets(line, sizeof line, stdin))
        finish();
    const char *command = strtok(line, " \n");
    if (!build_machine(command))
        use_console(command);
}

int main(void)
{
    for (;;)
        take_command();
}
