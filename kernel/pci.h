/* Configuration space of bus 0, through ports. On one CPU at a time. */
#pragma once

#include "kernel/base.h"

#define PCI_FUNCTION(device, function) ((device) << 3 | (function))
#define PCI_HOST_BRIDGE PCI_FUNCTION(0, 0)
#define PCI_IDS 0x00 /* the device in bits 31:16, the vendor in 15:0 */

uint32_t pci_read(uint8_t function, uint8_t offset);
void pci_write(uint8_t function, uint8_t offset, uint32_t value);
