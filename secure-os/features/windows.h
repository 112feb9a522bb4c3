/* The regions and the devices that are mapped into an enclave. They stay there from boot on. */
#pragma once

#include "arch/aarch64/mmu.h"
#include "features/names.h"

struct enclave;

#define WINDOW_ALLOWANCE 128
_Static_assert(sizeof(struct window) + NAME_BYTES <= WINDOW_ALLOWANCE, "raise the allowance");

/* Serves RM_SYS_WINDOW. */
int64_t windows_describe(struct enclave *enclave);
