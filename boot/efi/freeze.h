/* Stops firmware for the kernel's turns, and sets it going again. */
#pragma once

#include "kernel/base.h"

/* Its watchdog, its timer and its events. Interrupts are off afterwards. */
void firmware_freeze(void);

/* The interrupt controllers must be as it left them. With 0, the watchdog stays off. */
void firmware_thaw(unsigned watchdog_s);

/* The vectors of IRQs 0 and 8, if firmware uses the 8259s. */
void firmware_read_pic_vectors(uint8_t vectors[2]);
