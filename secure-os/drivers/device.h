/* Secure devices, as polled character devices. A transfer moves what it can and never waits. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/syscalls.h>

struct driver {
    void (*init)(uintptr_t base);
    size_t (*read)(uintptr_t base, uint8_t *bytes, size_t size);
    size_t (*write)(uintptr_t base, const uint8_t *bytes, size_t size);
};

struct device {
    char name[RM_DEVICE_CHUNK];
    const struct driver *driver;
    uintptr_t base;
    const struct enclave *owner; /* NULL for the kernel's console */
};

extern const struct driver pl011_driver, pl061_driver;

#endif
