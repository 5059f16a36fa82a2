#include "apic/lapic.h"

#include "kernel/hw.h"
#include "kernel/percpu.h"
#include "kernel/time/clock.h"

#define MSR_APIC_BASE 0x1B
#define BASE_BOOT_CPU BIT(8)
#define BASE_X2APIC BIT(10)
#define BASE_ENABLED BIT(11)
#define DEFAULT_ADDRESS 0xFEE00000
#define X2APIC_MSR(offset) (0x800 + (offset) / 16)

#define SOFTWARE_ENABLE (1U << 8)
#define DELIVERY_PENDING (1U << 12)
#define LVT_NMI (4U << 8)
#define FIRST_XAPIC_VERSION 0x14
#define SEND_PATIENCE_NS (10 * NS_PER_MS)

static enum apic_mode mode;
static uint32_t address;

enum apic_mode lapic_choose_mode(const struct cpu_features *has, bool wants_x2apic)
{
    uint64_t base;
    if (!has->apic || !hw_msr_read(MSR_APIC_BASE, &base) || !(base & BASE_ENABLED))
        return APIC_NONE;
    address = base >> 32 ? DEFAULT_ADDRESS : base & ~UINT32_C(0xFFF);
    mode = (base & BASE_X2APIC) || (wants_x2apic && has->x2apic) ? APIC_X2APIC : APIC_XAPIC;
    return mode;
}

uint32_t lapic_read(enum lapic_register offset)
{
    uint64_t value = 0;
    if (mode == APIC_XAPIC)
        return hw_mmio_read(address + offset, 4);
    hw_msr_read(X2APIC_MSR(offset), &value);
    return value;
}

struct prepared_write lapic_prepare_write(enum lapic_register offset, uint32_t value)
{
    bool is_msr = mode == APIC_X2APIC;
    return (struct prepared_write){is_msr, is_msr ? X2APIC_MSR(offset) : address + offset, value,
                                   NULL};
}

static void perform(struct prepared_write write)
{
    if (write.is_msr)
        hw_msr_write(write.target, write.value);
    else
        hw_mmio_write(write.target, 4, write.value);
}

void lapic_write(enum lapic_register offset, uint32_t value)
{
    perform(lapic_prepare_write(offset, value));
}

/* The only legal steps are disabled to xAPIC, xAPIC to x2APIC, and either to disabled. */
static bool enter_mode(void)
{
    uint64_t base;
    if (!hw_msr_read(MSR_APIC_BASE, &base))
        return false;
    uint64_t disabled = address | (base & BASE_BOOT_CPU), xapic = disabled | BASE_ENABLED;
    if (base & BASE_X2APIC)
        return mode == APIC_X2APIC ||
               (hw_msr_write(MSR_APIC_BASE, disabled) && hw_msr_write(MSR_APIC_BASE, xapic));
    if (base != xapic && !hw_msr_write(MSR_APIC_BASE, xapic))
        return false;
    return mode == APIC_XAPIC || hw_msr_write(MSR_APIC_BASE, xapic | BASE_X2APIC);
}

static uint32_t take_errors(void)
{
    lapic_write(LAPIC_ERROR_STATUS, 0); /* latches the errors since the last such write */
    return lapic_read(LAPIC_ERROR_STATUS) & 0xFF;
}

bool lapic_start(void)
{
    if (!enter_mode())
        return false;
    /* Vectors 16 to 31, as from a garbled message, would pass for exceptions. */
    lapic_write(LAPIC_TASK_PRIORITY, 0x10);
    lapic_write(LAPIC_SPURIOUS, SOFTWARE_ENABLE | VECTOR_SPURIOUS);
    lapic_write(LAPIC_LVT_TIMER, LVT_MASKED | VECTOR_TIMER);
    lapic_write(LAPIC_TIMER_INITIAL, 0);
    lapic_write(LAPIC_LVT_LINT0, LVT_MASKED | VECTOR_SPURIOUS);
    lapic_write(LAPIC_LVT_LINT1, LVT_NMI | (percpu_self()->index ? LVT_MASKED : 0));
    lapic_write(LAPIC_LVT_ERROR, LVT_MASKED | VECTOR_SPURIOUS);
    lapic_clear_in_service();
    take_errors();
    return true;
}

uint32_t lapic_id(void)
{
    return mode == APIC_X2APIC ? lapic_read(LAPIC_ID) : lapic_read(LAPIC_ID) >> 24;
}

bool lapic_can_address(uint32_t apic_id)
{
    if (mode == APIC_X2APIC)
        return apic_id != UINT32_MAX;
    /* AMD's K8 and later take eight bits although their APIC's version is 0x10. */
    bool has_four_bits = bits(lapic_read(LAPIC_VERSION), 7, 0) < FIRST_XAPIC_VERSION &&
                         bits(hw_cpuid(1, 0).eax, 11, 8) < 0xF;
    return apic_id < (has_four_bits ? 0xF : 0xFF);
}

struct prepared_write lapic_prepare_send(uint32_t apic_id, uint32_t command)
{
    struct prepared_write write = lapic_prepare_write(LAPIC_COMMAND, command);
    if (mode == APIC_X2APIC) {
        write.value |= (uint64_t)apic_id << 32;
        cpu_fence(); /* this WRMSR does not wait for earlier stores */
        return write;
    }
    if (lapic_read(LAPIC_COMMAND) & DELIVERY_PENDING) {
        uint64_t deadline = clock_deadline(SEND_PATIENCE_NS);
        while ((lapic_read(LAPIC_COMMAND) & DELIVERY_PENDING) && !clock_passed(deadline))
            hw_relax();
    }
    lapic_write(LAPIC_COMMAND_HIGH, apic_id << 24);
    return write;
}

void lapic_send(uint32_t apic_id, uint32_t command)
{
    perform(lapic_prepare_send(apic_id, command));
}

void lapic_end_of_interrupt(void)
{
    lapic_write(LAPIC_EOI, 0);
}

bool lapic_in_service(unsigned vector)
{
    return mode != APIC_NONE &&
           (lapic_read(LAPIC_IN_SERVICE + vector / 32 * 16) >> vector % 32 & 1);
}

void lapic_clear_in_service(void)
{
    for (unsigned word = 0; word < 8; word++)
        for (uint32_t set = lapic_read(LAPIC_IN_SERVICE + word * 16); set; set &= set - 1)
            lapic_end_of_interrupt();
}

void lapic_count_errors(void)
{
    if (mode != APIC_NONE && take_errors())
        percpu_self()->counts.apic_errors++;
}
