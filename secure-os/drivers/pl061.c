/*
 * Arm's PL061 GPIO bank. A read gives one byte: the levels of the eight pins. A write takes two:
 * which pins to drive, and their levels.
 */
#include "drivers/device.h"
#include "drivers/mmio.h"

#define ALL_PINS         0x3fc
#define DIRECTION        0x400
#define INTERRUPT_ENABLE 0x410

static void pl061_init(uintptr_t base)
{
    mmio_write(base + INTERRUPT_ENABLE, 0);
}

static size_t pl061_read(uintptr_t base, uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    bytes[0] = (uint8_t)mmio_read(base + ALL_PINS);
    return 1;
}

static size_t pl061_write(uintptr_t base, const uint8_t *bytes, size_t size)
{
    if (size < 2)
        return 0;
    /* The data register ignores pins that are not outputs yet. */
    mmio_write(base + DIRECTION, bytes[0]);
    mmio_write(base + ALL_PINS, bytes[1]);
    return 2;
}

const struct driver pl061_driver = {.init = pl061_init, .read = pl061_read, .write = pl061_write};
