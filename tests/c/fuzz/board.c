/* The GIC under the real driver, devices that know who is calling, and the firmware. */
#include <string.h>

#include "arch/aarch64/monitor.h"
#include "fuzz.h"

#define ROUTES      0x6000
#define SPURIOUS_ID 1023

/* Bits for the interrupts from 32, which are the devices' in order. */
static uint32_t enabled, raised;
static uint32_t routes[DEVICES];
static bool has_booted;

bool has_met_bus_error[ENCLAVES];

uint32_t mmio_read(uintptr_t address)
{
    /* The second core's affinity, in its redistributor. */
    return address == system_config.gic.cores + system_config.gic.redistributor_size + 0xc;
}

void mmio_write(uintptr_t address, uint32_t value)
{
    if (address == gic_word(GIC_BASE + GIC_SET_ENABLE, 32))
        enabled |= value;
    if (address == gic_word(GIC_BASE + GIC_CLEAR_ENABLE, 32))
        enabled &= ~value;
    for (size_t i = 0; i < DEVICES; i++)
        if (address == GIC_BASE + ROUTES + devices[i].interrupt * sizeof(uint64_t))
            routes[i] = value;
}

/* Only priorities are written so, and this model has none. */
void mmio_write_byte(uintptr_t address, uint8_t value)
{
    (void)address, (void)value;
}

void board_stir(void)
{
    if (one_in(10))
        raised |= 1U << below(DEVICES);
    if (one_in(5))
        raised &= ~(1U << below(DEVICES));
    if (one_in(300))
        routes[below(DEVICES)] = (uint32_t)below(CORES); /* some GICs let Linux do this */
    cpu->stray_interrupt |= one_in(50);
    cpu->bus_errors += one_in(20); /* a late one of Linux's */
}

uint32_t board_interrupt(void)
{
    for (uint32_t i = 0; (enabled & raised) >> i; i++)
        if ((enabled & raised) >> i & 1 && routes[i] == cpu->index)
            return devices[i].interrupt;
    return GIC_FIRST_SPECIAL_ID;
}

uint64_t fake_read_icc_iar1_el1(void)
{
    uint32_t id = board_interrupt();

    cpu->stray_interrupt = false;
    if (id == GIC_FIRST_SPECIAL_ID)
        return one_in(2) ? TIMER_ID : SPURIOUS_ID;
    const struct enclave *owner = devices[id - 32].owner;

    if (owner->core->mpidr == cpu->index) {
        REQUIRE(owner->task->state == TASK_BLOCKED && cpu->now >= owner->task->next_release,
                "a device interrupts only when its owner may be released");
        count_event(EVENT_DEVICE_INTERRUPT);
    }
    return id;
}

void fake_write_icc_eoir1_el1(uint64_t id)
{
    REQUIRE(id < GIC_FIRST_SPECIAL_ID, "only real interrupts are ended");
}

static size_t transfer(const struct device *device, size_t size)
{
    REQUIRE(device->owner ? device->owner == cpu->caller : cpu->work || !has_booted,
            "only its owner reaches a device");
    REQUIRE(size <= RM_DEVICE_CHUNK, "a transfer fits two registers");
    if (device->owner) {
        count_event(EVENT_DEVICE_USED);
        has_met_bus_error[enclave_index(device->owner)] = one_in(10);
        cpu->bus_errors += has_met_bus_error[enclave_index(device->owner)];
    }
    return below(size + 1);
}

static void init_device(const struct device *device)
{
    raised &= ~gic_bit(device->interrupt);
}

static size_t read_device(const struct device *device, uint8_t *bytes, size_t size)
{
    size_t count = transfer(device, size);

    memset(bytes, 'r', count);
    raised &= ~gic_bit(device->interrupt);
    return count;
}

static size_t write_device(const struct device *device, const uint8_t *bytes, size_t size)
{
    static volatile uint8_t data_register;
    size_t count = transfer(device, size);

    for (size_t i = 0; i < count; i++)
        data_register ^= bytes[i];
    return count;
}

static bool has_input(const struct device *device)
{
    return raised & gic_bit(device->interrupt);
}

const struct driver fake_driver = {
    .init = init_device, .read = read_device, .write = write_device, .has_input = has_input};

bool monitor_take_seed(uint64_t seed[5])
{
    for (int i = 0; i < RM_SEED_WORDS; i++)
        seed[i] = random_word();
    return !one_in(8);
}

/* The last call before other cores start. */
uint64_t monitor_allow(unsigned powers, uint64_t ram_base, uint64_t ram_size)
{
    REQUIRE(ram_base == NORMAL_BASE && ram_size == NORMAL_PAGES * RM_PAGE_SIZE,
            "Linux may enter a core in its own RAM");
    REQUIRE(powers == system_config.linux_may, "Linux gets the powers in the plan");
    has_booted = true;
    isolation_note_boot();
    return 1; /* so the system's second range of RAM is missing */
}
