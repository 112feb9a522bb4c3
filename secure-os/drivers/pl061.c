/*
 * Arm's PL061 GPIO bank. A read gives one byte: the levels of the eight pins. A write takes two:
 * which pins to drive, and their levels. It has input when a pin has changed since the last read.
 */
#include "drivers/device.h"

#define ALL_PINS         0x3fc
#define DIRECTION        0x400
#define ON_LEVEL         0x404
#define ON_BOTH_EDGES    0x408
#define INTERRUPT_ENABLE 0x410
#define INTERRUPT_STATUS 0x418
#define INTERRUPT_CLEAR  0x41c

static void pl061_init(const struct device *device)
{
    uint32_t watched = device->wakes_owner ? 0xff & ~device->reserved_pins : 0;

    mmio_write(device->base + ON_LEVEL, 0);
    mmio_write(device->base + ON_BOTH_EDGES, watched);
    mmio_write(device->base + INTERRUPT_CLEAR, 0xff);
    mmio_write(device->base + INTERRUPT_ENABLE, watched);
}

static bool pl061_has_input(const struct device *device)
{
    return mmio_read(device->base + INTERRUPT_STATUS);
}

static size_t pl061_read(const struct device *device, uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    /* First, so that no change after the reading is lost. */
    mmio_write(device->base + INTERRUPT_CLEAR, 0xff);
    bytes[0] = (uint8_t)mmio_read(device->base + ALL_PINS);
    return 1;
}

static size_t pl061_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    if (size < 2)
        return 0;
    uint32_t allowed = 0xff & ~device->reserved_pins;
    uint32_t kept = mmio_read(device->base + DIRECTION) & device->reserved_pins;

    /* The data register ignores pins that are not outputs yet, or not set in its address. */
    mmio_write(device->base + DIRECTION, kept | (bytes[0] & allowed));
    mmio_write(device->base + (allowed << 2), bytes[1]);
    return 2;
}

const struct driver pl061_driver = {pl061_init,      pl061_read, pl061_write,
                                    pl061_has_input, NULL,       NULL};
