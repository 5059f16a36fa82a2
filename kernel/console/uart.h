/* One 16550, or an older UART without a FIFO, polled. */
#pragma once

#include "kernel/base.h"

#define UART_STANDARD_PORTS 4

/* Bits of the line control register. */
enum { UART_7_BITS = 0x02, UART_8_BITS = 0x03, UART_ODD_PARITY = 0x08, UART_EVEN_PARITY = 0x18 };

/* The owner sets the first three fields and zeroes the rest. */
struct uart {
    uint64_t address;
    uint8_t space, access_bytes;
    uint16_t found_divisor; /* as the loader left it */
    unsigned fifo_size, room;
    bool stalled, has_damage;
    unsigned stalls;
};

/* 0 if the PC's UART clock cannot make the rate. */
uint16_t uart_divisor(uint64_t baud);
bool uart_address_is_valid(uint8_t space, uint64_t address, unsigned access_bytes);

/* False if nothing is there. `named` spares a port that someone vouches for the strict test. */
bool uart_open(struct uart *uart, bool named);
void uart_set_line(struct uart *uart, uint16_t divisor, uint8_t line_control);

/* A UART that stops sending is waited for once, and loses its bytes until it moves again. */
void uart_put(struct uart *uart, char byte);
void uart_flush(struct uart *uart);

/* A byte that has come, or one of these. UART_DAMAGED also stands for bytes that were lost. */
enum { UART_NOTHING = -1, UART_DAMAGED = -2 };
int uart_get(struct uart *uart);
