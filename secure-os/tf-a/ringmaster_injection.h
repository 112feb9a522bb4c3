/* How EL1 takes an exception that was raised at EL3. It needs nothing of TF-A. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* EL1 in AArch64, with all masked. That is a legal return whatever Linux has set. */
#define INJECTED_PSTATE 0x3c5U

#define PSTATE_AARCH32   0x10U
#define PSTATE_LEVEL     0x0cU
#define PSTATE_AT_EL2    0x08U
#define PSTATE_OWN_STACK 0x01U

#define SYNDROME_CLASS_SHIFT 26
#define SYNDROME_UNDEFINED   (1U << 25)
#define SYNDROME_WRITE       (1U << 6)
#define SYNDROME_BUS_ERROR   0x10U
#define CLASS_FETCH_ABORT    0x20U
#define CLASS_DATA_ABORT     0x24U

struct injection {
    uint64_t vector; /* from VBAR_EL1 */
    uint32_t syndrome;
    bool has_address;
};

static inline bool is_at_el2(uint64_t pstate)
{
    return (pstate & (PSTATE_AARCH32 | PSTATE_LEVEL)) == PSTATE_AT_EL2;
}

/* A bus error stays one. Anything else becomes an undefined instruction. */
static inline struct injection injection_for(uint64_t pstate, uint64_t syndrome)
{
    uint32_t class = (uint32_t)syndrome >> SYNDROME_CLASS_SHIFT;
    bool is_at_el1 = !(pstate & PSTATE_AARCH32) && pstate & PSTATE_LEVEL;
    struct injection injection = {
        .vector = pstate & PSTATE_AARCH32 ? 0x600 : 0x400,
        .syndrome = SYNDROME_UNDEFINED,
        .has_address = class == CLASS_FETCH_ABORT || class == CLASS_DATA_ABORT,
    };

    if (is_at_el1)
        injection.vector = pstate & PSTATE_OWN_STACK ? 0x200 : 0;
    /* An abort from the level that takes it has the next class. */
    if (injection.has_address)
        injection.syndrome |= (class + is_at_el1) << SYNDROME_CLASS_SHIFT |
                              (syndrome & SYNDROME_WRITE) | SYNDROME_BUS_ERROR;
    return injection;
}
