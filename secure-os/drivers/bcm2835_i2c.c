/*
 * The Raspberry Pi's I2C master. A write starts a transfer: the address byte as it goes on the
 * wire, then up to 15 to send, or how many to receive. A read gives an enum rm_i2c_status, then the
 * bytes received so far. It has input once a transfer has ended.
 */
#include <ringmaster/abi/i2c.h>

#include "drivers/device.h"
#include "drivers/mmio.h"

#define CONTROL 0x00
#define STATUS  0x04
#define LENGTH  0x08
#define ADDRESS 0x0c
#define FIFO    0x10
#define DIVISOR 0x14
#define DELAYS  0x18

#define READING        1U
#define EMPTY_FIFO     (3U << 4)
#define START          (1U << 7)
#define INTERRUPT_DONE (1U << 8)
#define ENABLED        (1U << 15)

#define ACTIVE     1U
#define DONE       (1U << 1)
#define RECEIVED   (1U << 5)
#define NO_ANSWER  (1U << 8)
#define CLOCK_HELD (1U << 9)

static void i2c_init(const struct device *device)
{
    mmio_write(device->base + CONTROL, EMPTY_FIFO);
    mmio_write(device->base + STATUS, DONE | NO_ANSWER | CLOCK_HELD);
    if (!device->bit_rate)
        return;
    uint32_t divisor = device_even_divisor(device);

    mmio_write(device->base + DIVISOR, divisor);
    /* Data changes a little after the clock falls, and is sampled halfway through its high. */
    mmio_write(device->base + DELAYS, (divisor / 16 + 1) << 16 | divisor / 4);
}

static bool i2c_has_input(const struct device *device)
{
    return mmio_read(device->base + STATUS) & DONE;
}

static enum rm_i2c_status status_of(uint32_t status, bool is_reading)
{
    if (status & (NO_ANSWER | CLOCK_HELD))
        return status & NO_ANSWER ? RM_I2C_NO_ANSWER : RM_I2C_CLOCK_HELD;
    return status & ACTIVE || (is_reading && status & RECEIVED) ? RM_I2C_BUSY : RM_I2C_DONE;
}

static size_t i2c_read(const struct device *device, uint8_t *bytes, size_t size)
{
    /* There is one FIFO, so while sending it holds what has yet to go. */
    bool is_reading = mmio_read(device->base + CONTROL) & READING;
    uint32_t status = mmio_read(device->base + STATUS);
    size_t count = 1;

    if (size == 0)
        return 0;
    while (is_reading && count < size && status & RECEIVED) {
        bytes[count++] = (uint8_t)mmio_read(device->base + FIFO);
        status = mmio_read(device->base + STATUS);
    }
    bytes[0] = status_of(status, is_reading);
    if (bytes[0] != RM_I2C_BUSY)
        mmio_write(device->base + STATUS, DONE);
    return count;
}

static size_t i2c_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    if (size < 2 || mmio_read(device->base + STATUS) & ACTIVE)
        return 0;
    uint32_t reading = bytes[0] & READING;

    mmio_write(device->base + CONTROL, EMPTY_FIFO);
    mmio_write(device->base + STATUS, DONE | NO_ANSWER | CLOCK_HELD);
    mmio_write(device->base + ADDRESS, bytes[0] >> 1);
    mmio_write(device->base + LENGTH, reading ? bytes[1] : (uint32_t)size - 1);
    mmio_write(device->base + CONTROL,
               ENABLED | START | reading | (device->wakes_owner ? INTERRUPT_DONE : 0));
    for (size_t i = 1; !reading && i < size; i++)
        mmio_write(device->base + FIFO, bytes[i]);
    return reading ? 2 : size;
}

const struct driver bcm2835_i2c_driver = {i2c_init, i2c_read, i2c_write, i2c_has_input};
