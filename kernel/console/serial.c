#include "kernel/console/serial.h"

#include "kernel/hw.h"

#define DEFAULT_DIVISOR 1 /* 115200 baud */

#define BIOS_SERIAL_PORTS 0x400
#define BIOS_EQUIPMENT 0x410

static const uint16_t standard_ports[UART_STANDARD_PORTS] = {0x3F8, 0x2F8, 0x3E8, 0x2E8};

static struct uart ports[SERIAL_MAX_PORTS];
static unsigned port_count;

static bool is_standard(const struct uart *uart)
{
    for (unsigned i = 0; i < UART_STANDARD_PORTS; i++)
        if (uart->space == SPACE_PORT && uart->address == standard_ports[i])
            return true;
    return false;
}

static struct uart *find(uint8_t space, uint64_t address)
{
    for (unsigned i = 0; i < port_count; i++)
        if (ports[i].space == space && ports[i].address == address)
            return &ports[i];
    return NULL;
}

/* Only the standard ports have a known clock, so any other keeps the rate that firmware set. */
static struct uart *add(uint8_t space, uint64_t address, uint8_t access_bytes, bool named)
{
    struct uart *port = find(space, address);
    if (port || port_count == SERIAL_MAX_PORTS ||
        !uart_address_is_valid(space, address, access_bytes))
        return port;
    port = &ports[port_count];
    *port = (struct uart){.space = space, .address = address, .access_bytes = access_bytes};
    if (!uart_open(port, named))
        return NULL;
    port_count++;
    if (is_standard(port) || !port->found_divisor)
        uart_set_line(port, DEFAULT_DIVISOR, UART_8_BITS);
    return port;
}

/* Under UEFI this memory may hold anything, and probing a wrong port could reset the machine. */
static void add_bios_ports(void)
{
    uint16_t listed[UART_STANDARD_PORTS], equipment;
    if (!hw_memory_read(BIOS_SERIAL_PORTS, listed, sizeof listed) ||
        !hw_memory_read(BIOS_EQUIPMENT, &equipment, sizeof equipment))
        return;
    unsigned count = 0;
    for (unsigned i = 0; i < UART_STANDARD_PORTS; i++) {
        if (listed[i] && (listed[i] < 0x200 || listed[i] % 8 || listed[i] == 0xCF8))
            return;
        count += listed[i] != 0;
    }
    if (count != bits(equipment, 11, 9))
        return;
    for (unsigned i = 0; i < UART_STANDARD_PORTS; i++)
        add(SPACE_PORT, listed[i], 1, false);
}

static void add_all(const struct firmware_console *spcr)
{
    for (unsigned i = 0; i < UART_STANDARD_PORTS; i++)
        add(SPACE_PORT, standard_ports[i], 1, false);
    add_bios_ports();
    unsigned size = spcr->base.access_size; /* ACPI: 1 for bytes, 2 for words, 3 for dwords */
    add(spcr->base.space, spcr->base.address, size == 3 ? 4 : size == 2 ? 2 : 1, true);
}

static void follow_firmware_rate(const struct firmware_console *spcr)
{
    struct uart *port = find(spcr->base.space, spcr->base.address);
    if (!port || !is_standard(port))
        return;
    uint16_t divisor = uart_divisor(spcr->baud);
    if (divisor || port->found_divisor)
        uart_set_line(port, divisor ? divisor : port->found_divisor, UART_8_BITS);
}

static bool add_chosen(const struct uart_choice *chosen, const struct firmware_console *spcr)
{
    uint64_t address = chosen->com < 0 ? chosen->address : standard_ports[chosen->com];
    struct uart *port = add(chosen->space, address, chosen->access_bytes, true);
    if (port && chosen->baud)
        uart_set_line(port, uart_divisor(chosen->baud), chosen->line_control);
    else if (spcr->base.address == address)
        follow_firmware_rate(spcr);
    return port;
}

unsigned serial_start(const struct console_choice *choice, const struct firmware_console *spcr)
{
    unsigned missing = 0;
    for (unsigned i = 0; i < choice->uart_count; i++)
        missing += !add_chosen(&choice->uarts[i], spcr);
    if (!choice->uart_count && !choice->screen) {
        add_all(spcr);
        follow_firmware_rate(spcr);
    }
    return missing;
}

void serial_put(char byte)
{
    for (unsigned i = 0; i < port_count; i++) {
        if (byte == '\n')
            uart_put(&ports[i], '\r');
        uart_put(&ports[i], byte);
    }
}

void serial_flush(void)
{
    for (unsigned i = 0; i < port_count; i++)
        uart_flush(&ports[i]);
}

unsigned serial_count(void)
{
    return port_count;
}

int serial_get(unsigned port)
{
    return uart_get(&ports[port]);
}
