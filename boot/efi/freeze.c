/*
 * Firmware ticks by the APIC timer, the PIT or the HPET, and the kernel uses all three. Its own
 * timer driver knows which, and how to program it.
 */
#include "boot/efi/freeze.h"

#include <efi.h>
#include <efilib.h>

#define FIRST_OWN_WATCHDOG_CODE 0x10000

/* Platform Initialization specification, volume 2, "Timer Architectural Protocol". */
struct timer_protocol {
    void *register_handler;
    EFI_STATUS(EFIAPI *set_period)(void *self, uint64_t period);
    EFI_STATUS(EFIAPI *get_period)(void *self, uint64_t *period);
};

/* Compatibility Support Module specification 0.97, "Legacy 8259 Protocol". */
struct pic_protocol {
    void *set_vector_base, *get_mask, *set_mask, *set_mode;
    EFI_STATUS(EFIAPI *get_vector)(void *self, unsigned irq, uint8_t *vector);
};

static struct timer_protocol *timer;
static uint64_t period;
static EFI_TPL priority;

void firmware_freeze(void)
{
    EFI_GUID guid = {0x26BACCB3, 0x6F42, 0x11D4, {0xBC, 0xE7, 0x00, 0x80, 0xC7, 0x3C, 0x88, 0x81}};
    BS->SetWatchdogTimer(0, 0, 0, NULL);
    if (EFI_ERROR(BS->LocateProtocol(&guid, NULL, (void **)&timer)) ||
        EFI_ERROR(timer->get_period(timer, &period)))
        timer = NULL;
    if (timer)
        timer->set_period(timer, 0);
    priority = BS->RaiseTPL(TPL_HIGH_LEVEL);
}

void firmware_thaw(unsigned watchdog_s)
{
    BS->RestoreTPL(priority);
    if (timer)
        timer->set_period(timer, period);
    if (!watchdog_s)
        return;
    /* The first tick may make up for the whole run, which must not count against the watchdog. */
    BS->Stall(MIN(period / 10 * 2, 200000));
    BS->SetWatchdogTimer(watchdog_s, FIRST_OWN_WATCHDOG_CODE, 0, NULL);
}

void firmware_read_pic_vectors(uint8_t vectors[2])
{
    EFI_GUID guid = {0x38321DBA, 0x4FE0, 0x4E17, {0x8A, 0xEC, 0x41, 0x30, 0x55, 0xEA, 0xED, 0xC1}};
    struct pic_protocol *pic;
    if (EFI_ERROR(BS->LocateProtocol(&guid, NULL, (void **)&pic)) ||
        EFI_ERROR(pic->get_vector(pic, 0, &vectors[0])) ||
        EFI_ERROR(pic->get_vector(pic, 8, &vectors[1])))
        vectors[0] = 0;
}
