/*
 * The Raspberry Pi's SPI master. A write is a byte with the chip select and the mode, then up to 15
 * to send. The chip stays selected until a write of that byte alone. A read gives the bytes that
 * came back, once all are in. It has input then.
 */
#include "drivers/device.h"

#define CONTROL 0x00
#define FIFO    0x04
#define DIVISOR 0x08

#define GPIO_SET   0x1c
#define GPIO_CLEAR 0x28

#define SELECT          0x03U
#define SELECT_AND_MODE 0x0fU
#define EMPTY_FIFOS     (3U << 4)
#define ACTIVE          (1U << 7)
#define INTERRUPT_DONE  (1U << 9)
#define DONE            (1U << 16)
#define RECEIVED        (1U << 17)

/* The master's own chip selects can flap as its FIFO is filled. */
static void drive_select(const struct device *device, uint32_t setting, uintptr_t how)
{
    if (!device->selects[setting & SELECT])
        return;
    mmio_change_device();
    mmio_write(device->gpio_base + how, device->selects[setting & SELECT]);
    mmio_change_device();
}

/* The data sheet calls DONE read-only, but later transfers can break unless it is written. */
static void release_chip(const struct device *device, uint32_t control, uint32_t next_setting)
{
    drive_select(device, control, GPIO_SET);
    mmio_write(device->base + CONTROL, control & SELECT_AND_MODE);
    mmio_write(device->base + CONTROL, next_setting | DONE | EMPTY_FIFOS);
}

static void spi_init(const struct device *device)
{
    release_chip(device, 0, 0);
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
    bool stays_selected = size > 1 && (control & (ACTIVE | SELECT_AND_MODE)) == (ACTIVE | setting);

    /* Unread replies go. The clock must rest at its new level before a chip is selected. */
    for (int i = 0;
         stays_selected && i < RM_DEVICE_CHUNK && mmio_read(device->base + CONTROL) & RECEIVED; i++)
        mmio_read(device->base + FIFO);
    if (!stays_selected)
        release_chip(device, control, setting);
    if (size == 1)
        return size;
    if (!stays_selected)
        drive_select(device, setting, GPIO_CLEAR);
    mmio_write(device->base + CONTROL,
               setting | ACTIVE | (device->wakes_owner ? INTERRUPT_DONE : 0));
    for (size_t i = 1; i < size; i++)
        mmio_write(device->base + FIFO, bytes[i]);
    return size;
}

const struct driver bcm2835_spi_driver = {spi_init, spi_read, spi_write, spi_has_input, NULL, NULL};
