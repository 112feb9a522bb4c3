/* Arm's PL011 UART, as 8N1 at the speed that the firmware left. */
#include "drivers/device.h"
#include "drivers/mmio.h"

#define DATA         0x00
#define FLAGS        0x18
#define LINE_CONTROL 0x2c
#define CONTROL      0x30

#define RECEIVE_EMPTY        (1U << 4)
#define TRANSMIT_FULL        (1U << 5)
#define EIGHT_BITS_WITH_FIFO 0x70
#define ENABLE_BOTH_WAYS     0x301

static void pl011_init(const struct device *device)
{
    mmio_write(device->base + CONTROL, 0);
    mmio_write(device->base + LINE_CONTROL, EIGHT_BITS_WITH_FIFO);
    mmio_write(device->base + CONTROL, ENABLE_BOTH_WAYS);
}

static size_t pl011_read(const struct device *device, uint8_t *bytes, size_t size)
{
    size_t count = 0;

    while (count < size && !(mmio_read(device->base + FLAGS) & RECEIVE_EMPTY))
        bytes[count++] = (uint8_t)mmio_read(device->base + DATA);
    return count;
}

static size_t pl011_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    size_t count = 0;

    while (count < size && !(mmio_read(device->base + FLAGS) & TRANSMIT_FULL))
        mmio_write(device->base + DATA, bytes[count++]);
    return count;
}

const struct driver pl011_driver = {.init = pl011_init, .read = pl011_read, .write = pl011_write};
