#pragma once

#include <stdint.h>

static inline uint32_t mmio_read(uintptr_t address)
{
    return *(volatile uint32_t *)address;
}

static inline void mmio_write(uintptr_t address, uint32_t value)
{
    *(volatile uint32_t *)address = value;
}

static inline uint8_t mmio_read_byte(uintptr_t address)
{
    return *(volatile uint8_t *)address;
}

static inline void mmio_write_byte(uintptr_t address, uint8_t value)
{
    *(volatile uint8_t *)address = value;
}

/* Between accesses to two devices. A BCM2711 can answer them out of order. */
static inline void mmio_change_device(void)
{
    __asm__ volatile("dmb osh" : : : "memory");
}
