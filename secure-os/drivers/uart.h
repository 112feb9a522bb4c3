/*
 * What UARTs with word-wide registers have in common. A driver that includes this defines `uart`,
 * so these operations are compiled for its own registers, and cost no look-up.
 */
#pragma once

#include "drivers/device.h"

/* It holds while those bits of that register have that value. */
struct condition {
    uint32_t offset, mask, value;
};

/* Its errors stay until it is written. Some UARTs want those bits back, and some want 0. */
struct error_register {
    uint32_t offset, mask, overrun, written_back;
};

static const struct uart {
    uint32_t received, to_send; /* the data registers */
    struct condition has_byte, has_room, is_idle;
    /* Only uart_read needs the rest. */
    struct error_register errors;
    uint32_t framing_error, parity_error, line_break; /* the bits above each byte */
} uart;

static inline bool holds(const struct device *device, struct condition condition)
{
    return (mmio_read(device->base + condition.offset) & condition.mask) == condition.value;
}

static inline bool uart_has_input(const struct device *device)
{
    return holds(device, uart.has_byte);
}

static inline bool uart_is_sending(const struct device *device)
{
    return !holds(device, uart.is_idle);
}

static inline unsigned damage_to(uint32_t word)
{
    /* A UART with no bit for a break shows one as a zero that has no stop bit. */
    if (!uart.line_break && word & uart.framing_error)
        return (uint8_t)word ? RM_LINE_FRAMING : RM_LINE_BREAK;
    return (word & uart.framing_error ? RM_LINE_FRAMING : 0) |
           (word & uart.parity_error ? RM_LINE_PARITY : 0) |
           (word & uart.line_break ? RM_LINE_BREAK : 0);
}

static inline size_t uart_read(const struct device *device, uint8_t *bytes, size_t size)
{
    uint32_t errors = mmio_read(device->base + uart.errors.offset) & uart.errors.mask;
    size_t count = 0;

    /* An LPUART receives nothing more until an overrun is cleared. */
    if (errors)
        mmio_write(device->base + uart.errors.offset, errors & uart.errors.written_back);
    if (errors & uart.errors.overrun)
        device->line->found |= RM_LINE_OVERRUN;
    for (size_t tries = 0; tries < size && uart_has_input(device); tries++) {
        uint32_t word = mmio_read(device->base + uart.received);

        if (word & (uart.framing_error | uart.parity_error | uart.line_break))
            device->line->found |= damage_to(word);
        else
            bytes[count++] = (uint8_t)word;
    }
    return count;
}

static inline size_t uart_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    size_t count = 0;

    while (count < size && holds(device, uart.has_room))
        mmio_write(device->base + uart.to_send, bytes[count++]);
    return count;
}

#define FEWEST_SAMPLES 8
#define MOST_SAMPLES   32

/* For a UART that divides its clock twice: into samples, and those into bits. */
struct divisors {
    uint32_t per_sample, samples;
};

/* The pair that comes nearest to the rate. It is all 0 if none is in range. */
static inline struct divisors nearest_divisors(uint32_t clock_hz, uint32_t bit_rate, uint32_t most)
{
    struct divisors best = {0};
    uint64_t least_error = UINT64_MAX;

    for (uint32_t samples = FEWEST_SAMPLES; samples <= MOST_SAMPLES; samples++) {
        uint64_t step = (uint64_t)bit_rate * samples, count = (clock_hz + step / 2) / step;
        uint64_t error =
            count * step > clock_hz ? count * step - clock_hz : clock_hz - count * step;

        if (step <= clock_hz && count <= most && error <= least_error) {
            best = (struct divisors){(uint32_t)count, samples};
            least_error = error;
        }
    }
    return best;
}
