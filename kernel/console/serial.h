/* The serial consoles, which all carry the same bytes. */
#pragma once

#include "kernel/console/setup.h"
#include "kernel/console/uart.h"

#define SERIAL_MAX_PORTS (MAX_CHOSEN_UARTS + 2 * UART_STANDARD_PORTS + 1)

/* As console_start(). Returns how many of the UARTs in `choice` do not exist. */
unsigned serial_start(const struct console_choice *choice, const struct firmware_console *spcr);

/* Sends '\n' as CR LF. */
void serial_put(char byte);
void serial_flush(void);

unsigned serial_count(void);

/* As uart_get(), from one of them. */
int serial_get(unsigned port);
