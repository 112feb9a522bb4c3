#ifndef FAKE_MMIO_H
#define FAKE_MMIO_H

#include <stdint.h>

uint32_t mmio_read(uintptr_t address);
void mmio_write(uintptr_t address, uint32_t value);
uint8_t mmio_read_byte(uintptr_t address);
void mmio_write_byte(uintptr_t address, uint8_t value);

static inline void mmio_change_device(void)
{
}

#endif
