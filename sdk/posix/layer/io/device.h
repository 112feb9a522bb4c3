/* The secure OS serves the enclave's own devices, and random bytes, as files in /dev. */
#ifndef POSIX_DEVICE_H
#define POSIX_DEVICE_H

#include "local.h"

/* These pass bytes unchanged, and a read waits for the first. */
extern const struct local_operations raw_device;

/* Returns a descriptor, or fails with ENOENT if the path is Linux's to open. */
int device_open(const char *path, int flags);

bool is_owned_device(const char *path);

/* Reads what an owned device has now, and returns the count. */
long device_take(struct file *file, void *bytes, size_t size);

struct line_settings {
    uint32_t bit_rate, format;
};

/* Makes RM_SYS_DEVICE_LINE, and leaves the true settings. Fails with ENOTTY for all but a UART. */
int device_control_line(const struct file *file, struct line_settings *line);

#endif
