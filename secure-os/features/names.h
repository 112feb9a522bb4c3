/* The handles of what the description gives to an enclave, or to Linux, by name. */
#pragma once

#include <stdint.h>

#include <ringmaster/abi/smc.h>

struct name {
    const char *text;
    uint32_t length;
    uint16_t kind; /* enum rm_name */
    uint16_t handle;
};

struct names {
    const struct name *all;
    uint64_t count;
};

/* Serves RM_SYS_NAME. */
int64_t names_tell(const struct names *names, uint64_t *x);
