/* The registers that the secure OS's bus server reaches. buses.c stands in for them. */
#ifndef MMIO_H
#define MMIO_H

#include <stdint.h>

uint32_t rm_host_read_register(uintptr_t address);
void rm_host_write_register(uintptr_t address, uint32_t value);

#define mmio_read  rm_host_read_register
#define mmio_write rm_host_write_register

#endif
