/*
 * The Raspberry Pi's I2C master. A write starts a transfer: the address byte as it goes on the
 * wire, then up to 15 to send, or how many to receive. A read gives an enum rm_i2c_status, then the
 * bytes received so far. It has input once a transfer has ended, or its FIFO is nearly full.
 */
#include <ringmaster/abi/i2c.h>

#include "drivers/device.h"

#define CONTROL 0x00
#define STATUS  0x04
#define LENGTH  0x08
#define ADDRESS 0x0c
#define FIFO    0x10
#define DIVISOR 0x14
#define DELAYS  0x18
#define STRETCH 0x1c

/* For which a device may hold the clock, as under SMBus. At reset it is 64 cycles. */
#define STRETCH_MS          35
#define MOST_STRETCH_CYCLES 0xffffU

#define READING        1U
#define EMPTY_FIFO     (3U << 4)
#define START          (1U << 7)
#define INTERRUPT_DONE (1U << 8)
#define INTERRUPT_FULL (1U << 10)
#define ENABLED        (1U << 15)

#define UNDER_WAY   1U
#define DONE        (1U << 1)
#define NEARLY_FULL (1U << 3)
#define RECEIVED    (1U << 5)
#define NO_ANSWER   (1U << 8)
#define CLOCK_HELD  (1U << 9)

static void i2c_init(const struct device *device)
{
    mmio_write(device->base + CONTROL, EMPTY_FIFO);
    mmio_write(device->base + STATUS, DONE | NO_ANSWER | CLOCK_HELD);
    uint32_t cycles = device->bit_rate / 1000 * STRETCH_MS;

    mmio_write(device->base + STRETCH,
               cycles && cycles < MOST_STRETCH_CYCLES ? cycles : MOST_STRETCH_CYCLES);
    if (!device->bit_rate)
        return;
    uint32_t divisor = device_even_divisor(device);

    mmio_write(device->base + DIVISOR, divisor);
    /* Data changes a little after the clock falls, and is sampled halfway through its high. */
    mmio_write(device->base + DELAYS, (divisor / 16 + 1) << 16 | divisor / 4);
}

static bool i2c_has_input(const struct device *device)
{
    return mmio_read(device->base + STATUS) & (DONE | NEARLY_FULL);
}

/* The master is enabled until a read has told of the end. Its own "active" bit lags the start. */
static enum rm_i2c_status status_of(uint32_t control, uint32_t status)
{
    /* After an error it still sends a stop, and must not be disabled before that. */
    if ((status & (UNDER_WAY | DONE)) == UNDER_WAY && control & ENABLED)
        return RM_I2C_BUSY;
    if (status & (NO_ANSWER | CLOCK_HELD))
        return status & NO_ANSWER ? RM_I2C_NO_ANSWER : RM_I2C_CLOCK_HELD;
    return control & ENABLED && !(status & DONE) ? RM_I2C_BUSY : RM_I2C_DONE;
}

static size_t i2c_read(const struct device *device, uint8_t *bytes, size_t size)
{
    uint32_t control = mmio_read(device->base + CONTROL);
    uint32_t status = mmio_read(device->base + STATUS);
    /* There is one FIFO, so while sending it holds what has yet to go. */
    uint32_t unread = control & READING ? RECEIVED : 0;
    size_t count = 1;

    if (size == 0)
        return 0;
    while (count < size && status & unread) {
        bytes[count++] = (uint8_t)mmio_read(device->base + FIFO);
        status = mmio_read(device->base + STATUS);
    }
    bytes[0] = (uint8_t)(status & unread ? RM_I2C_BUSY : status_of(control, status));
    if (bytes[0] != RM_I2C_BUSY) {
        mmio_write(device->base + CONTROL, 0);
        mmio_write(device->base + STATUS, DONE);
    }
    return count;
}

static size_t i2c_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    uint32_t control = mmio_read(device->base + CONTROL);

    if (size < 2 || status_of(control, mmio_read(device->base + STATUS)) == RM_I2C_BUSY)
        return 0;
    uint32_t reading = bytes[0] & READING;
    uint32_t interrupts = device->wakes_owner ? INTERRUPT_DONE | INTERRUPT_FULL : 0;

    mmio_write(device->base + CONTROL, EMPTY_FIFO);
    mmio_write(device->base + STATUS, DONE | NO_ANSWER | CLOCK_HELD);
    mmio_write(device->base + ADDRESS, bytes[0] >> 1);
    mmio_write(device->base + LENGTH, reading ? bytes[1] : (uint32_t)size - 1);
    mmio_write(device->base + CONTROL, ENABLED | START | reading | interrupts);
    for (size_t i = 1; !reading && i < size; i++)
        mmio_write(device->base + FIFO, bytes[i]);
    return reading ? 2 : size;
}

const struct driver bcm2835_i2c_driver = {i2c_init, i2c_read, i2c_write, i2c_has_input, NULL, NULL};
