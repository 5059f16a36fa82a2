/* Firmware that leaves the keyboard controller with translation off and the keyboard disabled. */
#include "kernel/console/keys/keyboard.h"
#include "kernel/hw.h"
#include "tests/emulator/plants/plant.h"

enum { WRITE_SETTINGS = 0x60, SYSTEM_FLAG_AND_KEYBOARD_OFF = 0x14 };

WRAP(keyboard_start);

enum keyboard_state __wrap_keyboard_start(void)
{
    hw_port_write(0x64, 1, WRITE_SETTINGS);
    hw_port_write(0x60, 1, SYSTEM_FLAG_AND_KEYBOARD_OFF);
    return __real_keyboard_start();
}
