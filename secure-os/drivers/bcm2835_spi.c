/*
 * The Raspberry Pi's SPI master. A write is a byte with the chip select and the mode, then up to 15
 * to send. The chip stays selected until a write of that byte alone. A read gives the bytes that
 * came back, once all are in. It has input then.
 */
#include "drivers/device.h"
#include "drivers/mmio.h"

#define CONTROL 0x00
#define FIFO    0x04
#define DIVISOR 0x08

#define SELECT_AND_MODE 0x0fU
#define EMPTY_FIFOS     (3U << 4)
#define ACTIVE          (1U << 7)
#define INTERRUPT_DONE  (1U << 9)
#define DONE            (1U << 16)
#define RECEIVED        (1U << 17)

static void spi_init(const struct device *device)
{
    mmio_write(device->base + CONTROL, EMPTY_FIFOS);
    if (device->bit_rate)
        mmio_write(device->base + DIVISOR, device_even_divisor(device));
}

static bool spi_has_input(const struct device *device)
{
    return (mmio_read(device->base + CONTROL) & (DONE | RECEIVED)) == (DONE | RECEIVED);
}

static size_t spi_read(const struct device *device, uint8_t *bytes, size_t size)
{
    uint32_t control = mmio_read(device->base + CONTROL);
    size_t count = 0;

    if (!(control & DONE))
        return 0;
    while (count < size && mmio_read(device->base + CONTROL) & RECEIVED)
        bytes[count++] = (uint8_t)mmio_read(device->base + FIFO);
    if (!spi_has_input(device))
        mmio_write(device->base + CONTROL, control & (SELECT_AND_MODE | ACTIVE));
    return count;
}

static size_t spi_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    uint32_t control = mmio_read(device->base + CONTROL);

    if (size == 0 || (control & (ACTIVE | DONE)) == ACTIVE)
        return 0;
    uint32_t setting = bytes[0] & SELECT_AND_MODE;

    /* The clock must rest at its new level before a chip is selected. Unread replies go. */
    if (size == 1 || setting != (control & SELECT_AND_MODE))
        mmio_write(device->base + CONTROL, setting | EMPTY_FIFOS);
    if (size == 1)
        return size;
    setting |= ACTIVE | (device->wakes_owner ? INTERRUPT_DONE : 0);
    mmio_write(device->base + CONTROL, setting | EMPTY_FIFOS);
    for (size_t i = 1; i < size; i++)
        mmio_write(device->base + FIFO, bytes[i]);
    return size;
}

const struct driver bcm2835_spi_driver = {spi_init, spi_read, spi_write, spi_has_input};
