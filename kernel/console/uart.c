#include "kernel/console/uart.h"

#include "kernel/hw.h"
#include "kernel/machine/firmware.h"

enum { DATA, INTERRUPT_ENABLE, FIFO_CONTROL, LINE_CONTROL, MODEM_CONTROL, LINE_STATUS };
enum { DIVISOR_LOW = DATA, DIVISOR_HIGH = INTERRUPT_ENABLE, INTERRUPT_ID = FIFO_CONTROL };

#define ALL_INTERRUPTS 0x0F
#define FIFO_ENABLE_AND_CLEAR 0x07
#define FIFO_WORKS 0xC0
#define DIVISOR_LATCH 0x80
#define DTR_AND_RTS 0x03
#define HAS_BYTE 0x01
#define RECEIVE_ERRORS 0x1E /* overrun, parity, framing and break */
#define FIFO_EMPTY 0x20
#define ALL_SENT 0x40
#define NO_DEVICE 0xFF

#define FASTEST_BAUD 115200
#define SLOWEST_BAUD 300
#define FIFO_SIZE 16

/*
 * Waits are counted in reads, so that they work before any clock does. A port read takes about a
 * microsecond, and a full FIFO at the slowest rate 0.6 s.
 */
#define MAX_POLLS 2000000
#define MAX_STALLS 8

static uint8_t get(const struct uart *uart, unsigned index)
{
    if (uart->space == SPACE_PORT)
        return hw_port_read(uart->address + index, 1);
    return hw_mmio_read(uart->address + index * uart->access_bytes, uart->access_bytes);
}

static void set(const struct uart *uart, unsigned index, uint8_t value)
{
    if (uart->space == SPACE_PORT)
        hw_port_write(uart->address + index, 1, value);
    else
        hw_mmio_write(uart->address + index * uart->access_bytes, uart->access_bytes, value);
}

/* Reading it clears the errors, also when it is read in order to send. */
static uint8_t line_status(struct uart *uart)
{
    uint8_t status = get(uart, LINE_STATUS);
    uart->has_damage |= (status & RECEIVE_ERRORS) != 0;
    return status;
}

static bool wait_for(struct uart *uart, uint8_t status)
{
    if (uart->stalls == MAX_STALLS)
        return false;
    for (unsigned polls = uart->stalled ? 1 : MAX_POLLS; polls; polls--) {
        if (line_status(uart) & status) {
            uart->stalled = false;
            return true;
        }
    }
    uart->stalls += !uart->stalled;
    uart->stalled = true;
    return false;
}

uint16_t uart_divisor(uint64_t baud)
{
    return baud >= SLOWEST_BAUD && FASTEST_BAUD % baud == 0 ? FASTEST_BAUD / baud : 0;
}

bool uart_address_is_valid(uint8_t space, uint64_t address, unsigned access_bytes)
{
    if (space == SPACE_PORT)
        return address && address <= UINT16_MAX - 7;
    return space == SPACE_MEMORY && address && address % access_bytes == 0;
}

/* An empty ISA bus can echo the last value written, so another write comes before the read. */
static bool holds_interrupt_mask(const struct uart *uart, uint8_t mask, uint8_t line_control)
{
    set(uart, INTERRUPT_ENABLE, mask);
    set(uart, LINE_CONTROL, line_control);
    return (get(uart, INTERRUPT_ENABLE) & ALL_INTERRUPTS) == mask;
}

bool uart_open(struct uart *uart, bool named)
{
    uint8_t line_control = get(uart, LINE_CONTROL);
    if (line_control == NO_DEVICE || (!line_control && !get(uart, LINE_STATUS)))
        return false;
    line_control &= ~DIVISOR_LATCH;
    set(uart, LINE_CONTROL, line_control);
    bool responds = named || (holds_interrupt_mask(uart, ALL_INTERRUPTS, line_control) &&
                              holds_interrupt_mask(uart, 0, line_control));
    set(uart, INTERRUPT_ENABLE, 0);
    if (!responds)
        return false;

    /* This also ends loopback and automatic flow control, which could hold the loader's bytes. */
    set(uart, MODEM_CONTROL, DTR_AND_RTS);
    uart_flush(uart);
    set(uart, FIFO_CONTROL, FIFO_ENABLE_AND_CLEAR);
    uart->fifo_size = (get(uart, INTERRUPT_ID) & FIFO_WORKS) == FIFO_WORKS ? FIFO_SIZE : 1;

    set(uart, LINE_CONTROL, line_control | DIVISOR_LATCH);
    uart->found_divisor = get(uart, DIVISOR_LOW) | get(uart, DIVISOR_HIGH) << 8;
    set(uart, LINE_CONTROL, line_control);
    return true;
}

void uart_set_line(struct uart *uart, uint16_t divisor, uint8_t line_control)
{
    uart_flush(uart);
    set(uart, LINE_CONTROL, line_control | DIVISOR_LATCH);
    set(uart, DIVISOR_LOW, divisor);
    set(uart, DIVISOR_HIGH, divisor >> 8);
    set(uart, LINE_CONTROL, line_control);
}

void uart_put(struct uart *uart, char byte)
{
    if (!uart->room) {
        if (!wait_for(uart, FIFO_EMPTY))
            return;
        uart->room = uart->fifo_size;
    }
    uart->room--;
    set(uart, DATA, byte);
}

void uart_flush(struct uart *uart)
{
    wait_for(uart, ALL_SENT);
}

int uart_get(struct uart *uart)
{
    int byte = line_status(uart) & HAS_BYTE ? get(uart, DATA) : UART_NOTHING;
    bool is_damaged = uart->has_damage;
    uart->has_damage = false;
    return is_damaged ? UART_DAMAGED : byte;
}
