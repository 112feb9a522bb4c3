/* Secure devices, as character devices. A transfer moves what it can and never waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/syscalls.h>
#include <ringmaster/abi/uart.h>

#include "drivers/mmio.h"

struct line {
    unsigned found;   /* RM_LINE_ errors, by the driver's last read */
    unsigned ahead;   /* of the next byte, for a driver whose UART says them once */
    unsigned untaken; /* by the owner */
    uint64_t incidents;
    uint32_t bit_rate, format; /* 0 until the owner sets them */
};

struct device {
    char name[RM_DEVICE_CHUNK];
    const struct driver *driver;     /* NULL if its owner drives it, */
    struct own_registers *registers; /* through these */
    uintptr_t base;
    uint32_t interrupt;          /* or 0 */
    uint32_t clock_hz, bit_rate; /* 0 to keep the speed that the firmware left */
    uint32_t reserved_pins;      /* a bit for each pin that not even the owner may drive */
    uintptr_t gpio_base;
    uint32_t selects[4];   /* of an SPI master: each one's pin in that block, as a bit, or 0 */
    struct enclave *owner; /* NULL for the kernel's console */
    bool wakes_owner, is_edge_triggered, has_flow_control;
    struct line *line;         /* of an owned UART */
    struct receiver *receiver; /* if the kernel buffers its input */
    const struct device *next; /* of the same owner */
};

struct driver {
    void (*init)(const struct device *device);
    size_t (*read)(const struct device *device, uint8_t *bytes, size_t size);
    size_t (*write)(const struct device *device, const uint8_t *bytes, size_t size);
    /* Whether a device that wakes its owner has raised its interrupt. Reading lowers it. */
    bool (*has_input)(const struct device *device);
    /* Only for a UART. A rate of 0 keeps the speed. False if the clock can't give that rate. */
    bool (*set_line)(const struct device *device, uint32_t bit_rate, unsigned format);
    bool (*is_sending)(const struct device *device);
};

/* Whether its level is high, or it has had an edge since the last call. It may be masked. */
bool interrupts_take_pending(uint32_t id);

/* Broadcom's dividers are even. This one gives no more than the bit rate. */
static inline uint32_t device_even_divisor(const struct device *device)
{
    return (device->clock_hz - 1) / (2 * device->bit_rate) * 2 + 2;
}
