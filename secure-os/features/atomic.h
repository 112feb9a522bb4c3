/* Atomic sections: an enclave keeps its core, and takes no signal, for a declared time at most. */
#pragma once

#include <stdint.h>

struct enclave;

enum section_state {
    SECTION_NONE,
    SECTION_OPEN,
    SECTION_CUT,
};

struct section {
    uint64_t longest;

    enum section_state state;
    uint64_t end;
};

int64_t atomic_begin(struct enclave *enclave);
int64_t atomic_end(struct enclave *enclave);

static inline void atomic_cut(struct section *section)
{
    if (section->state == SECTION_OPEN)
        section->state = SECTION_CUT;
}
