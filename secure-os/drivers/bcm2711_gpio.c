/*
 * Pins 0 to 31 of the Raspberry Pi 4. A read gives four bytes: their levels. A write takes eight:
 * which pins to drive, and their levels. It has input when a pin has changed since the last read.
 */
#include <string.h>

#include "drivers/device.h"

#define FUNCTIONS  0x00
#define SET        0x1c
#define CLEAR      0x28
#define LEVELS     0x34
#define EVENTS     0x40
#define ON_RISING  0x4c
#define ON_FALLING 0x58

#define PINS          32
#define PINS_PER_WORD 10
#define FUNCTION_BITS 3
#define FUNCTION_MASK 7U

static void gpio_init(const struct device *device)
{
    uint32_t watched = device->wakes_owner ? ~device->reserved_pins : 0;

    mmio_write(device->base + ON_RISING, watched);
    mmio_write(device->base + ON_FALLING, watched);
    mmio_write(device->base + EVENTS, ~0U);
}

static bool gpio_has_input(const struct device *device)
{
    return mmio_read(device->base + EVENTS);
}

static size_t gpio_read(const struct device *device, uint8_t *bytes, size_t size)
{
    uint32_t levels;

    if (size < sizeof levels)
        return 0;
    /* First, so that no change after the reading is lost. */
    mmio_write(device->base + EVENTS, ~0U);
    /* The reserved pins carry others' traffic. */
    levels = mmio_read(device->base + LEVELS) & ~device->reserved_pins;
    memcpy(bytes, &levels, sizeof levels);
    return sizeof levels;
}

/* An input has function 0, and an output 1. */
static void set_functions(const struct device *device, unsigned first, uint32_t outputs)
{
    uintptr_t address = device->base + FUNCTIONS + first / PINS_PER_WORD * sizeof(uint32_t);
    uint32_t word = mmio_read(address);

    for (unsigned pin = first; pin < first + PINS_PER_WORD && pin < PINS; pin++) {
        unsigned shift = (pin - first) * FUNCTION_BITS;

        if (!(device->reserved_pins >> pin & 1))
            word = (word & ~(FUNCTION_MASK << shift)) | (outputs >> pin & 1) << shift;
    }
    mmio_write(address, word);
}

static size_t gpio_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    struct {
        uint32_t outputs, levels;
    } wanted;

    if (size < sizeof wanted)
        return 0;
    memcpy(&wanted, bytes, sizeof wanted);
    wanted.outputs &= ~device->reserved_pins;
    /* First, so that a new output never shows its old level. */
    mmio_write(device->base + SET, wanted.outputs & wanted.levels);
    mmio_write(device->base + CLEAR, wanted.outputs & ~wanted.levels);
    for (unsigned first = 0; first < PINS; first += PINS_PER_WORD)
        set_functions(device, first, wanted.outputs);
    return sizeof wanted;
}

const struct driver bcm2711_gpio_driver = {gpio_init,      gpio_read, gpio_write,
                                           gpio_has_input, NULL,      NULL};
